"""The person's arguments, shared out between the UI, the server and each thread.

Plain Codex gives them all to one process. A UI that talks to another process passes on only some,
and refuses those that set permissions.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from peerturn.executors.codex.protocol import Json
from peerturn.relay.codex import config

_SHORT = {
    "-a": "--ask-for-approval",
    "-c": "--config",
    "-C": "--cd",
    "-i": "--image",
    "-m": "--model",
    "-p": "--profile",
    "-s": "--sandbox",
}
_TAKE_A_VALUE = {*_SHORT.values(), "--add-dir", "--disable", "--enable", "--local-provider"}
_FOR_BOTH = {"--config", "--disable", "--enable", "--strict-config"}
_NO_CONVERSATION = {
    *("a", "agents", "app", "app-server", "apply", "archive", "cloud", "completion", "debug"),
    *("delete", "doctor", "e", "exec", "exec-server", "features", "help", "login", "logout"),
    *("mcp", "migrate-nfs-db", "migrate-rollouts", "plugin", "queue", "remote-control", "review"),
    *("sandbox", "unarchive", "update"),
}
_REFUSED = {
    "--remote": "peerturn starts the server itself. For another server, run plain codex.",
    "--worktree": "Codex makes no worktree behind a relay. Use git worktree add, and then -C.",
}

_FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
_PRESETS = {
    "--dangerously-bypass-approvals-and-sandbox": _FULL_ACCESS,
    "--yolo": _FULL_ACCESS,
    "--approve-for-me": {
        "approvalPolicy": "on-request",
        "approvalsReviewer": "auto_review",
        "sandbox": "workspace-write",
    },
}
_PERMISSION_FLAGS = {"--ask-for-approval": "approvalPolicy", "--sandbox": "sandbox"}
_PERMISSION_TABLES = {"approval_policy", "network", "permissions", "sandbox_workspace_write"}


class CannotStart(Exception):
    """It says why, and what to do."""


class Arguments(NamedTuple):
    ui: list[str]
    server: list[str]
    permissions: Json
    """Parameters for each thread."""
    folder: str | None
    more_folders: list[str]
    profile: Json

    @property
    def may_change_tools(self) -> bool:
        return bool(self.server or self.profile or "--search" in self.ui)

    @property
    def cwd(self) -> str:
        return self.folder or os.getcwd()


class _Word(NamedTuple):
    """An option by its long name, or a word that is no option and so has none."""

    name: str | None
    value: str | None

    def __str__(self) -> str:
        return "=".join(part for part in self if part is not None)


def opens_a_conversation(typed: Sequence[str]) -> bool:
    for word in _words(typed):
        if word.name in ("--version", "-V"):
            return False
        if word.name in (None, "--"):
            return word.value not in _NO_CONVERSATION
    return True


def share_out(typed: Sequence[str]) -> Arguments:
    ui, server, more_folders = [], [], []
    configured: Json = {}
    flagged: Json = {}
    folder, profile = None, {}
    for word in _words(typed):
        name, value = word.name or "", word.value or ""
        key, _, setting = (each.strip() for each in value.partition("="))
        if name in _REFUSED:
            raise CannotStart(f"{name} cannot be used here: {_REFUSED[name]}")
        if name in _FOR_BOTH:
            server.append(str(word))
        if name == "--profile":
            profile = config.read_profile(value)
        if name == "--cd":
            folder = os.path.abspath(value)
        elif name == "--add-dir":
            more_folders.append(value)
        elif name in _PERMISSION_FLAGS:
            flagged[_PERMISSION_FLAGS[name]] = value
        elif name in _PRESETS:
            flagged |= _PRESETS[name]
        elif name == "--config" and key in config.PERMISSION_KEYS:
            configured[config.PERMISSION_KEYS[key]] = config.parse_value(setting)
        elif name == "--config" and key.partition(".")[0] in _PERMISSION_TABLES:
            continue
        elif name != "--no-daemon":
            ui.append(str(word))
    if folder and not os.path.isdir(folder):
        raise CannotStart(f"{folder} is not a folder. Give -C one that exists.")
    if "sandbox" in flagged:
        configured.pop("permissions", None)  # A thread has one or the other.
    server[:0] = config.for_the_server(profile)
    return Arguments(ui, server, configured | flagged, folder, more_folders, profile)


def _words(typed: Sequence[str]) -> Iterator[_Word]:
    rest = iter(typed)
    more_images = False
    for word in rest:
        if word == "--":
            yield _Word(word, None)
            yield from (_Word(None, each) for each in rest)
        elif not word.startswith("-"):
            yield _Word("--image" if more_images else None, word)
        else:
            name, value = _split(word)
            more_images = name == "--image" and value is None
            if name in _TAKE_A_VALUE and value is None and (value := next(rest, None)) is None:
                raise CannotStart(f"{word} needs a value.")
            yield _Word(name, value)


def _split(option: str) -> tuple[str, str | None]:
    if option[:2] in _SHORT:
        return _SHORT[option[:2]], option[2:].removeprefix("=") if option[2:] else None
    name, equals, value = option.partition("=")
    return name, value if equals else None
