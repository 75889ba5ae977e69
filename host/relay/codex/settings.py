"""Gives each thread the settings that plain Codex would, where the UI cannot pass them on."""

import os
from functools import reduce
from pathlib import Path

from peerturn.executors.codex.protocol import Json
from peerturn.executors.codex.tools import OWN_SETTINGS
from peerturn.relay.codex.arguments import Arguments
from peerturn.relay.codex.config import PERMISSION_KEYS, merged
from peerturn.relay.codex.wire import Wire

_CHOICES = ("approvalPolicy", "approvalsReviewer", "permissions", "sandboxPolicy")
_ABOVE_A_PROFILE = ("project", "sessionFlags")


class Settings:
    """It outlives a connection, since a UI that connects again says nothing of settings."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._has_chosen = False
        """The person has chosen permissions in the UI, and those replace their arguments'."""

    def note(self, update: Json) -> None:
        self._has_chosen |= any(update.get(name) is not None for name in _CHOICES)

    async def complete(self, wire: Wire, method: str, params: Json) -> Json:
        """The parameters with which to start, resume or fork a thread."""
        arguments, is_new = self._arguments, method == "thread/start"
        typed = await self._typed_config(wire)
        if is_new and params.get("threadSource") != "user":
            # The UI confines its own threads, such as the one that makes up a title.
            providers = {key: typed[key] for key in typed if key.startswith("model_provider")}
            return params | {"config": merged(providers, params.get("config") or {})}
        if not is_new:  # A profile does not replace the permissions that a thread has.
            typed = {key: typed[key] for key in typed if key not in PERMISSION_KEYS}
        params = params | {"config": merged(typed, params.get("config") or {})}
        if arguments.may_change_tools and params.get("threadSource") == "user":
            params["threadSource"] = OWN_SETTINGS
        if not (is_new or arguments.folder or arguments.more_folders):
            params["cwd"] = None  # It stays in its own folder.
        if arguments.more_folders:
            more = (os.path.join(arguments.cwd, each) for each in arguments.more_folders)
            params["runtimeWorkspaceRoots"] = [arguments.cwd, *map(os.path.normpath, more)]
        if self._has_chosen or params.get("ephemeral"):
            return params
        # The UI would reduce a named permission profile to the nearest of three sandboxes.
        params |= dict.fromkeys(PERMISSION_KEYS.values())
        return params | arguments.permissions

    async def _typed_config(self, wire: Wire) -> Json:
        """The profile, under what Codex puts above one."""
        if not (profile := self._arguments.profile):
            return {}
        read = await wire.call("config/read", {"includeLayers": True, "cwd": self._arguments.cwd})
        above = [
            layer["config"]
            for layer in reversed(read["layers"])
            if layer["name"]["type"] in _ABOVE_A_PROFILE and not layer.get("disabledReason")
        ]
        whole = reduce(merged, above, profile)
        return {key: whole[key] for key in profile}


async def read_config(wire: Wire, params: Json) -> Json:
    """A folder is trusted as its repository is. Behind a relay the UI does not look for that."""
    read = await wire.call("config/read", params)
    folder, projects = Path(params.get("cwd") or "."), read["config"].get("projects") or {}
    root = next((str(each) for each in (folder, *folder.parents) if _is_repository(each)), None)
    if root in projects:
        projects.setdefault(str(folder), projects[root])
    return read


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")
