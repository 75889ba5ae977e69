"""The JSON objects in free text, read in one pass however hostile the text is."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]")
_LANDMARK = re.compile(
    r'\{\s*+(?="|\Z)'
    # A tag in backticks is being talked about, and opens nothing.
    r"|(?<!`)<(?P<closes>/?)(?i:think(?:ing)?)>"
    # Outside any object, this is what is left of an answer whose start could not be read.
    r"""|(?P<stray>request_digest["']?\s*+:\s*+["']\w++["']\s*+[,}])"""
)
_STRING = r'"(?:[^"\\]++|\\.)*+'
# A string counts only before a delimiter, so that a quote left open in prose cannot swallow the
# start of the next object.
_TO_NEXT_BRACKET = re.compile(
    rf'(?:{_STRING}"(?=\s*+[,:\]}}])|[\s\d,:.eE+-]++|true|false|null|NaN|Infinity)*+'
    r"(?:(?P<opens>[\[{])|(?P<closes>[\]}]))?",
    re.DOTALL,
)
_TO_THE_END = re.compile(rf'(?:{_STRING}["\\]?|[a-z]{{0,4}})\s*+\Z', re.DOTALL)


class Ambiguous(dict[str, Any]):
    """An object that gives two values for one key."""


class Broken(NamedTuple):
    """A piece of an object that is not JSON, with what follows up to the next one."""

    text: str
    cut_off: bool
    starts_a_line: bool


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs) and any(mapping[key] != value for key, value in pairs):
        return Ambiguous(mapping)
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=_as_object, strict=False).decode


def values_in(text: str) -> list[Any]:
    """The text's value if it is all JSON, or else its outermost objects outside think blocks."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    try:
        return [_decode(text)]
    except (ValueError, RecursionError):
        pass
    values: list[Any] = []
    thinking = False
    for found in _scan(text):
        if isinstance(found, re.Match):
            if found["closes"] and not thinking:  # Some chat templates open the block themselves.
                values.clear()
            thinking = not found["closes"]
        elif not thinking:
            values.append(found)
    return values


def _scan(text: str) -> Iterator[re.Match[str] | dict[str, Any] | Broken]:
    """Think tags and objects, in order. What is inside an object is never visited."""
    position = 0
    while landmark := _LANDMARK.search(text, position):
        if landmark["closes"] is not None:
            position = landmark.end()
            yield landmark
            continue
        if landmark["stray"]:
            position = landmark.end()
            yield Broken(landmark["stray"], cut_off=False, starts_a_line=False)
            continue
        start = landmark.start()
        position, closed = _extent(text, start)
        try:
            # Only a slice is decoded, because the decoder's errors count lines from the start.
            yield _decode(text[start:position])
        except (ValueError, RecursionError):
            following = _LANDMARK.search(text, position)
            yield Broken(
                text[start : following.start() if following else None],
                cut_off=not closed and bool(_TO_THE_END.match(text, position)),
                starts_a_line=start == 0 or text[start - 1] == "\n",
            )


def _extent(text: str, start: int) -> tuple[int, bool]:
    """Where the object at `start` stops looking like JSON, and whether it was closed there."""
    depth = 0
    for step in _TO_NEXT_BRACKET.finditer(text, start):
        depth += 1 if step["opens"] else -1 if step["closes"] else 0
        if not depth or not step.lastgroup:
            break
    return step.end(), not depth
