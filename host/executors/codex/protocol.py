"""The shapes that Codex's app-server speaks in."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class Call(NamedTuple):
    method: str
    params: Json
