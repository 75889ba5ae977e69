"""Finds the object that a model meant as its answer, in whatever it wrote around it."""

import re
from collections.abc import Iterator
from typing import Any

from peerturn.machines.values import envelopes
from peerturn.machines.values.fragments import Broken, values_in

_DEEPEST_ENVELOPE = 12
_OPENING = re.compile(
    r'\{\s*+(?:"(?:decision|reason|text|request_revision|request_digest)"|"?\w*+\Z)'
)
_TELLING_KEY = re.compile(r"""(?:"decision|request_digest)["']?\s*+:""")
_TELLING_DIGITS = 12

Attempt = dict[str, Any] | Broken


def last_attempt(output: str, digest: str) -> Attempt | None:
    """The last try at answering this digest, or else the last at any answer.

    A broken try counts, so that what came before it is not published in its place.
    """
    values = values_in(output)
    if len(values) == 1 and _is_shaped_like_an_answer(values[0]):
        plain: Attempt = values[0]
        return plain
    attempts = list(_attempts(values, _DEEPEST_ENVELOPE))
    bound = [attempt for attempt in attempts if _may_answer(attempt, digest)]
    return (bound or attempts)[-1] if attempts else None


def _attempts(values: list[Any], levels: int) -> Iterator[Attempt]:
    for value in envelopes.joined(values):
        if _is_shaped_like_an_answer(value):
            yield value
        elif levels and (inside := _inside(value)):
            yield from _attempts(inside, levels - 1)


def _inside(value: object) -> list[Any]:
    if isinstance(value, str):
        return values_in(value)
    if isinstance(value, dict):
        return envelopes.replies(value)
    return value if isinstance(value, list) else []


def _is_shaped_like_an_answer(value: object) -> bool:
    if isinstance(value, Broken):
        begins_as_one = _OPENING.match(value.text) or (value.cut_off and value.starts_a_line)
        return bool(begins_as_one or _TELLING_KEY.search(value.text))
    # The request names the digest too, and a model may repeat it.
    return isinstance(value, dict) and (
        "decision" in value
        or ("request_digest" in value and ("text" in value or "reason" in value))
    )


def _may_answer(attempt: Attempt, digest: str) -> bool:
    if isinstance(attempt, Broken):
        return attempt.cut_off or _resembles(attempt.text, digest)
    if "request_digest" not in attempt:
        return attempt.keys() >= {"decision", "reason", "text"}
    return isinstance(named := attempt["request_digest"], str) and _resembles(named, digest)


def _resembles(text: str, digest: str) -> bool:
    """A digest that was copied badly still has one of its ends, and another revision's has none."""
    return any(end in text.lower() for end in (digest[:_TELLING_DIGITS], digest[-_TELLING_DIGITS:]))
