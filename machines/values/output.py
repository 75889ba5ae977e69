"""What a model wrote, as it is kept."""

import json
import re
from enum import StrEnum
from typing import NamedTuple

from peerturn.machines.values.fields import WHITESPACE

_DETAIL_BYTES = 4_000
_CUT = r"The output was [0-9,]+ bytes, over output_bytes; [0-9,]+ are kept\."


class Decision(StrEnum):
    ADOPT = "adopt"
    DEFER = "defer"
    REJECT = "reject"
    NO_CHANGE = "no_change"


class Conclusion(NamedTuple):
    decision: Decision
    reason: str
    text: str

    @classmethod
    def of_published(cls, output: str) -> "Conclusion":
        """Reads a conclusion as it is stored: plain JSON, which is not judged again."""
        answer = json.loads(output)
        reason, text = answer["reason"].strip(WHITESPACE), answer["text"].strip(WHITESPACE)
        return cls(Decision(answer["decision"]), reason, text)

    def is_plain_in(self, output: str) -> bool:
        """Whether `of_published` finds it there, so that it need not be stored a second time."""
        try:
            return self.of_published(output) == self
        except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
            return False


class Output(NamedTuple):
    """A model's raw text as it is kept. `size` is its length in bytes before any cut."""

    text: str
    size: int

    @classmethod
    def keep(cls, raw: str, limit: int) -> "Output":
        # A lone surrogate has no UTF-8. Its escape keeps the evidence, and means the same in JSON.
        data = raw.encode(errors="backslashreplace")
        return cls(data[:limit].decode(errors="ignore"), len(data))

    @property
    def cut(self) -> str | None:
        """How the text was cut, if it was."""
        kept = len(self.text.encode())
        if kept == self.size:
            return None
        return f"The output was {self.size:,} bytes, over output_bytes; {kept:,} are kept."


def shorten(detail: str) -> str:
    """An executor's own words, as they are kept."""
    return Output.keep(detail, _DETAIL_BYTES).text


def tells_of_a_cut(fault: str) -> bool:
    """Whether these are the words of `Output.cut`."""
    return bool(re.fullmatch(_CUT, fault))
