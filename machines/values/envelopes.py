"""Which parts of an agent's JSON output are the model's own words.

An envelope also holds the prompt, the model's reasoning, and what its tools took and gave. Any of
those can hold something shaped like an answer, so only the keys that carry a reply are followed.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

# In rising order of authority, since the last answer counts.
_REPLY_KEYS = (
    *("data", "payload", "msg", "messages", "choices", "candidates", "item", "part", "parts"),
    *("message", "content", "text", "output", "response", "answer", "result", "structured_output"),
)
_MODELS_ROLES = (None, "assistant", "model", "agent", "ai")
_OTHER_KINDS = re.compile(
    "user|human|system|input|prompt|tool|function|call|command|exec|shell|search|file|patch|hook"
    "|reason|think|thought|error",
    re.IGNORECASE,
)


def replies(envelope: dict[str, Any]) -> list[Any]:
    """The values in which this object carries the model's reply."""
    if (
        envelope.get("role") not in _MODELS_ROLES
        or _OTHER_KINDS.search(str(envelope.get("type", "")))
        or envelope.get("thought")
        or envelope.get("parent_tool_use_id")  # A subagent's words are a tool's output.
    ):
        return []
    return [envelope[key] for key in _REPLY_KEYS if key in envelope]


def joined(values: list[Any]) -> Iterator[Any]:
    """The values, with each run of streamed pieces of a reply made into one text."""
    for are_pieces, run in groupby(values, _is_piece):
        if are_pieces:
            yield "".join(piece["content"] for piece in run)
        else:
            yield from run


def _is_piece(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.get("delta") is True
        and isinstance(value.get("content"), str)
        and bool(replies(value))
    )
