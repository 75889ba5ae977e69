"""What Codex keeps on disk, and tells through no call. Nothing here writes."""

import fcntl
import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from attrs import field, frozen

from peerturn.executors.codex.errors import ThreadBusy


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


def login_stamp(home: Path) -> int | None:
    """Differs after someone has logged in or out. A running Codex does not notice that."""
    with suppress(FileNotFoundError):
        return (home / "auth.json").stat().st_mtime_ns
    return None


def features_off(home: Path) -> list[str]:
    """Those that the person turned off for the shared server, and so for all its threads."""
    path = home / "app-server-daemon" / "settings.json"
    try:
        features = json.loads(path.read_bytes()).get("featureOverrides", {})
        return [name for name, is_on in features.items() if not is_on]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, AttributeError) as error:
        raise ThreadBusy(
            f"{path} cannot be read, so it is not known which tools are off. Mend it. ({error})"
        ) from None


@frozen
class Sandbox:
    """A sandbox, reduced to what it allows."""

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
            if "missing_path_behavior" not in entry and not _is_for_a_helper(entry)
        )
        return cls(profile["type"], profile.get("network") == "enabled", rules)


_PLAIN_MODES = {
    Sandbox("managed", False, frozenset({("read", "root")})): "read-only",
    Sandbox("disabled", False, frozenset()): "danger-full-access",
}


def _is_for_a_helper(entry: dict[str, Any]) -> bool:
    """Each Codex lets a sandbox read its own helper programs, wherever it has put them."""
    is_helper = re.search("/codex-(arg0|resources/)", _place(entry["path"]))
    return entry["access"] == "read" and bool(is_helper)


def _place(path: dict[str, Any]) -> str:
    return str(path.get("path") or path.get("value", {}).get("kind") or path)


@frozen
class Permissions:
    """A thread's approvals and sandbox, as they were last recorded."""

    approval_policy: object
    reviewer: object
    sandbox: Sandbox
    is_named: bool = field(eq=False)
    """A name proves nothing, since config.toml can give it another meaning."""
    folders: list[str] | None = field(eq=False)
    """The workspace's roots, which a named profile may be relative to."""

    @classmethod
    def read(cls, rollout: Path) -> Self | None:
        with suppress(FileNotFoundError, KeyError, ValueError):
            for settings in _settings_newest_first(rollout):
                folders = settings.get("runtime_workspace_roots", settings.get("workspace_roots"))
                return cls(
                    settings["approval_policy"],
                    settings["approvals_reviewer"],
                    Sandbox.of(settings["permission_profile"]),
                    is_named=bool(settings.get("active_permission_profile")),
                    folders=folders,
                )
        return None

    def to_keep(self, cwd: str) -> dict[str, Any]:
        """What `thread/resume` must be told for them to stay as they are.

        For a sandbox that has no name, Codex may take whatever config.toml now says, full access
        included, and record it as the thread's own.
        """
        if self.is_named:
            return {"runtimeWorkspaceRoots": self.folders}
        if mode := _PLAIN_MODES.get(self.sandbox):
            return {"sandbox": mode}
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
