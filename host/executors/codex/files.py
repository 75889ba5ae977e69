"""What Codex keeps on disk about a thread, and tells through no call. Nothing here writes."""

import fcntl
import json
import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from attrs import frozen


def has_writer(rollout: Path, thread_id: str) -> bool:
    """Whether some Codex has the thread open. The only call that tells would open it, too."""
    for home in (folder.parent for folder in rollout.parents if folder.name == "sessions"):
        lock = home / "thread-writer-locks" / f"{thread_id}.lock"
        with suppress(FileNotFoundError), lock.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


@frozen
class Sandbox:
    """A sandbox that has no profile's name, reduced to what it allows."""

    kind: str
    network: bool
    rules: frozenset[tuple[str, str]]
    """Each an access, and an absolute path or one of Codex's words such as `tmpdir`."""

    @classmethod
    def of(cls, profile: dict[str, Any]) -> Self:
        entries = profile.get("file_system", {}).get("entries", [])
        rules = frozenset(
            (entry["access"], _place(entry["path"]))
            for entry in entries
            # Codex derives these, such as a read-only `.git`, from the others.
            if "missing_path_behavior" not in entry
        )
        return cls(profile["type"], profile.get("network") == "enabled", rules)


def _place(path: dict[str, Any]) -> str:
    return str(path.get("path") or path.get("value", {}).get("kind") or path)


@frozen
class Permissions:
    """A thread's approvals and sandbox, as they were last recorded."""

    approval_policy: object
    reviewer: object
    sandbox: str | Sandbox
    """A profile's name, if it has one."""

    @classmethod
    def read(cls, rollout: Path) -> Self | None:
        with suppress(FileNotFoundError, KeyError, ValueError):
            for settings in _settings_newest_first(rollout):
                named = settings.get("active_permission_profile")
                sandbox = named["id"] if named else Sandbox.of(settings["permission_profile"])
                return cls(settings["approval_policy"], settings["approvals_reviewer"], sandbox)
        return None

    def to_keep(self, cwd: str) -> dict[str, Any]:
        """What `thread/resume` must be told for them to stay as they are.

        Codex restores all but an unnamed sandbox that can write. For that it takes whatever
        config.toml now says, full access included, and records it as the thread's own.
        """
        if isinstance(self.sandbox, str):
            return {}
        writable = {place for access, place in self.sandbox.rules if access == "write"}
        if not writable:
            return {}
        workspace = {
            "writable_roots": sorted(writable - {cwd, "project_roots", "slash_tmp", "tmpdir"}),
            "network_access": self.sandbox.network,
            "exclude_slash_tmp": "slash_tmp" not in writable,
            "exclude_tmpdir_env_var": "tmpdir" not in writable,
        }
        return {"sandbox": "workspace-write", "config": {"sandbox_workspace_write": workspace}}


def _settings_newest_first(rollout: Path) -> Iterator[dict[str, Any]]:
    """Read from the end, so that the cost is that of the last turn and not of the history."""
    with rollout.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n")
        while end > 0:
            start = data.rfind(b"\n", 0, end)
            line, end = data[start + 1 : end], start
            if b'"approval_policy"' in line:
                record = json.loads(line)
                if record["type"] == "turn_context":
                    yield record["payload"]
                elif record["payload"].get("type") == "thread_settings_applied":
                    yield record["payload"]["thread_settings"]
