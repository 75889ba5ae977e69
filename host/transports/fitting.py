"""Makes a reply fit a client that would otherwise cut it without a word."""

from itertools import accumulate, takewhile
from typing import Any, TypeVar

from peerturn.machines.values import codec
from peerturn.transports.replies import Reply

Value = TypeVar("Value")

_PROSE = ("purpose", "title", "reason")
_CLIPPED_TO = 200


def size(value: object) -> int:
    return len(codec.dumps(value).encode(errors="replace"))


def first_of(items: list[Reply], room: float) -> list[Reply]:
    """As many as fit, from the start."""
    totals = accumulate(size(item) + 1 for item in items)
    return items[: sum(1 for _ in takewhile(lambda total: total <= room, totals))]


def shortened(value: Value, room: float) -> Value:
    """The value if it fits. Otherwise it loses its briefs, and its prose is clipped."""
    return value if size(value) <= room else _clipped(value)


def squeezed(items: list[Reply], room: float) -> list[Reply]:
    """A list that is shortened, and then cut, until it fits."""
    return first_of(shortened(items, room - 1), room)


def listing(reply: Reply, key: str, room: float) -> Reply:
    """The reply with one list squeezed to make it fit. `omitted_count` counts what is lost."""
    kept = squeezed(reply[key], room - size(reply | {key: [], "omitted_count": 10**9}))
    omitted = len(reply[key]) - len(kept)
    counted = {"omitted_count": reply.get("omitted_count", 0) + omitted} if omitted else {}
    return reply | {key: kept} | counted


def _clipped(value: Any, key: str = "") -> Any:
    if key == "brief":
        return None
    if isinstance(value, dict):
        return {name: _clipped(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_clipped(each) for each in value]
    if key in _PROSE and len(value) > _CLIPPED_TO:
        return f"{value[:_CLIPPED_TO]}…"
    return value
