"""What the processes that started this one say about whose it is."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path, PurePath

import psutil

from peerturn.machines.errors import Busy

_SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh", "fish"})
_LAUNCHERS = frozenset({"uv", "uvx", "pipx", "timeout", "time", "sudo", "xargs", "peerturn.exe"})
_ADOPTERS = frozenset({"init", "systemd", "launchd", "tini", "docker-init"})
"""These take in every orphan, and so tell none apart."""
_COMMAND_FLAG = re.compile(r"-[a-z]*c[a-z]*")
_INTERACTIVE_FLAGS = frozenset({"-i", "--init-file", "--rcfile", "-C", "--init-command"})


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
    """A mark for the nearest ancestor that outlasts one command: a shell or an agent.

    A shell script between them is known by its command line, so that a rerun is the same asker.
    """
    scripts: list[list[str]] = []
    mark = None
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name() in _ADOPTERS:
                break
            if _is_for_one_command(process):
                continue
            mark = f"{process.pid}@{process.create_time()}{scripts or ''}"
            if not _is_script(arguments := process.cmdline()):
                break
            scripts.append(arguments)
    return mark


def _is_for_one_command(process: psutil.Process) -> bool:
    if process.name() in _LAUNCHERS:
        return True
    try:
        arguments, parent = process.cmdline(), process.parent()
        return _is_shell(arguments) and (
            any(map(_COMMAND_FLAG.fullmatch, arguments[1:]))
            or (parent is not None and parent.cmdline() == arguments)  # A subshell.
        )
    except psutil.AccessDenied:
        return False


def _is_script(arguments: list[str]) -> bool:
    names_a_file = any(not each.startswith("-") for each in arguments[1:])
    return _is_shell(arguments) and names_a_file and _INTERACTIVE_FLAGS.isdisjoint(arguments)


def _is_shell(arguments: list[str]) -> bool:
    """Its name would not tell: a script that is run by its `#!` line has the script's."""
    return bool(arguments) and PurePath(arguments[0]).name.lstrip("-") in _SHELLS
