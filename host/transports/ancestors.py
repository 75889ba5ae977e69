"""What the processes that started this one say about whose it is."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from peerturn.machines.errors import Busy

_SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh", "fish"})
_LAUNCHERS = frozenset({"uv", "uvx", "pipx", "timeout", "time", "sudo", "xargs", "peerturn.exe"})
_ADOPTERS = frozenset({"init", "systemd", "launchd", "tini", "docker-init"})
"""These take in every orphan, and so tell none apart."""
_COMMAND_FLAG = re.compile(r"-[a-z]*c[a-z]*")


def claude_code_session() -> str | None:
    """The session that the nearest Claude Code has open now.

    `/clear` changes it, while an MCP server lives on with the first in its environment.
    """
    folder = Path(os.getenv("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "sessions")
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            try:
                return str(json.loads((folder / f"{process.pid}.json").read_bytes())["sessionId"])
            except (OSError, KeyError):
                continue
            except ValueError:
                raise Busy("Claude Code is saving its session. Repeat the call.") from None
    return None


def starter() -> str | None:
    """A mark for the nearest ancestor that outlasts one command: a shell, a script or an agent."""
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name() in _ADOPTERS:
                break
            if not _is_for_one_command(process):
                return f"{process.pid}@{process.create_time()}"
    return None


def _is_for_one_command(process: psutil.Process) -> bool:
    if process.name() not in _SHELLS:
        return process.name() in _LAUNCHERS
    arguments, parent = process.cmdline(), process.parent()
    if any(map(_COMMAND_FLAG.fullmatch, arguments[1:])):
        return True
    with suppress(psutil.AccessDenied):
        return parent is not None and parent.cmdline() == arguments  # A subshell.
    return False
