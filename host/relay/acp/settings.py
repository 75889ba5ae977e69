"""What bounds a session: its agent, folders, mode and standing permissions. It is its identity.

An agent names its modes as it likes, so none is known to be narrower than another. A grant holds
under the one that it was given in.
"""

import os
import re
from hashlib import sha256

from peerturn.machines.values.parties import Identity
from peerturn.relay.acp.pipe import Json, dig
from peerturn.relay.native import login_name

EXECUTOR = "acp"

_STANDING = "always-allowed"
_ABOUT_THE_MODEL = ("model", "model_config", "speed", "thought_level")
"""The categories of option that permit nothing. Any other may."""
_MODE_IN_TEXT = re.compile(r"\[MODE_UPDATE\] ([\w-]{1,50})")
"""How Gemini CLI says that its mode has changed."""


class Settings:
    def __init__(self, agent: str, request: Json, result: Json) -> None:
        self._agent = agent
        self.project = os.path.realpath(dig(request, str, "cwd"))
        self._folders = sorted(map(str, dig(request, list, "additionalDirectories")))
        self._values: dict[str, str] = {}
        self._harmless: set[str] = set()
        self.set_mode(dig(result, str, "modes", "currentModeId"))
        self.set_options(result)

    def identity(self, thread: str) -> Identity:
        bounds = [f"{name} {value}" for name, value in sorted(self._values.items())]
        provider = ", ".join([self._agent, *bounds, *(f"folder {each}" for each in self._folders)])
        return Identity(provider, login_name(), "private", self.project, EXECUTOR, thread)

    def is_harmless(self, option_id: str) -> bool:
        return option_id in self._harmless

    def set_mode(self, mode: str) -> None:
        if mode:
            self._values["mode"] = mode

    def allow_always(self, permission: bytes) -> None:
        """The agent will no longer ask for this, in a peer's Turn either."""
        so_far = self._values.get(_STANDING, "").encode()
        self._values[_STANDING] = sha256(so_far + permission).hexdigest()[:12]

    def set_options(self, holder: Json) -> None:
        for option in dig(holder, list, "configOptions"):
            name = dig(option, str, "id")
            if dig(option, str, "category") in _ABOUT_THE_MODEL or name == "model":
                self._harmless.add(name)
            elif name:
                self._values[name] = str(option.get("currentValue"))

    def take(self, update: Json) -> bool:
        """Follows an update from the agent, and says whether it changed anything."""
        before = dict(self._values)
        match update.get("sessionUpdate"):
            case "current_mode_update":
                self.set_mode(dig(update, str, "currentModeId"))
            case "config_option_update":
                self.set_options(update)
            case "agent_message_chunk":
                said = _MODE_IN_TEXT.fullmatch(dig(update, str, "content", "text"))
                if said and said[1] != self._values.get("mode"):
                    # A model can write the same words, so they must not bring a grant back.
                    self.set_mode(f"{said[1]} (announced)")
        return self._values != before
