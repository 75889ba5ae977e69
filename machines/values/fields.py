"""Rules for single values. Each one checks a value, normalises it, and gives its JSON Schema."""

import math
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Protocol

from peerturn.machines.errors import InvalidInput

# ECMAScript's white space, so that a brief has one normal form in every language that writes
# one. `str.strip()` would also take U+001C-001F and U+0085, and leave U+FEFF.
WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)

_JSON_NAMES = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number with a fraction",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


class Rule(Protocol):
    def check(self, name: str, value: Any) -> Any:
        """The value's normal form, or `InvalidInput` whose message starts with `name`."""

    def schema(self) -> dict[str, Any]: ...


def wrong_type(name: str, expected: str, value: object) -> InvalidInput:
    found = _JSON_NAMES.get(type(value), type(value).__name__)
    return InvalidInput(f"{name} must be {expected}, not {found}.")


class Text:
    """Text that is not blank, measured in UTF-16 code units unless in `code_points`."""

    def __init__(
        self,
        longest: int,
        *,
        code_points: bool = False,
        trim: bool = True,
        may_be_empty: bool = False,
    ) -> None:
        self.longest, self.code_points = longest, code_points
        self.trim, self.may_be_empty = trim, may_be_empty

    def check(self, name: str, value: object) -> str:
        if not isinstance(value, str):
            raise wrong_type(name, "text", value)
        trimmed = value.strip(WHITESPACE)
        if not trimmed and not self.may_be_empty:
            raise InvalidInput(f"{name} is blank. Give 1 to {self.longest:,} characters.")
        text = trimmed if self.trim else value
        length = len(text) if text.isascii() else self._measure(name, text)
        if length > self.longest:
            unit = "characters" if length == len(text) else "UTF-16 code units"
            raise InvalidInput(
                f"{name} is {length:,} {unit} long, over the limit of {self.longest:,}. Shorten it."
            )
        return text

    def _measure(self, name: str, text: str) -> int:
        try:
            units = len(text.encode("utf-16-le")) // 2
        except UnicodeEncodeError as error:
            raise InvalidInput(
                f"{name} has a lone surrogate at character {error.start + 1}. Remove it."
            ) from None
        return len(text) if self.code_points else units

    def schema(self) -> dict[str, Any]:
        return {
            "type": "string",
            "minLength": int(not self.may_be_empty),
            "maxLength": self.longest,
        }


class Pattern:
    """Text that matches `regex` whole. `shape` says the same in words."""

    def __init__(self, regex: str, shape: str) -> None:
        self.regex = re.compile(regex)
        self.shape = shape

    def check(self, name: str, value: object) -> str:
        if not isinstance(value, str):
            raise wrong_type(name, "text", value)
        if not self.regex.fullmatch(value):
            raise InvalidInput(f"{name} must be {self.shape}.")
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^{self.regex.pattern}$"}


class RelativePath:
    """A path that cannot lead out of the receiver's workspace, on any system."""

    text = Text(512)
    forbidden = re.compile(r"[\\:\x00-\x1f]")

    def check(self, name: str, value: object) -> str:
        path = self.text.check(name, value)
        if self.forbidden.search(path) or not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise InvalidInput(
                f"{name} must be a relative path such as docs/plan.md: no backslash, colon or "
                "control character, and no empty, '.' or '..' segment."
            )
        return path

    def schema(self) -> dict[str, Any]:
        return self.text.schema() | {"description": "A relative path, such as docs/plan.md"}


class OneOf:
    """One of a few words. Given an enum's members, it returns the member."""

    def __init__(self, *choices: str | StrEnum) -> None:
        self._choices = {str(choice): choice for choice in choices}

    def check(self, name: str, value: object) -> Any:
        if isinstance(value, str) and value in self._choices:
            return self._choices[value]
        raise InvalidInput(f"{name} must be {' or '.join(self._choices)}.")

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self._choices)}


class Whole:
    def __init__(self, least: int, most: int = 2**53 - 1) -> None:
        self.least, self.most = least, most

    def check(self, name: str, value: object) -> int:
        if type(value) is not int:
            raise wrong_type(name, "a whole number", value)
        if not self.least <= value <= self.most:
            raise InvalidInput(f"{name} must be from {self.least:,} to {self.most:,}.")
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least, "maximum": self.most}


class Seconds:
    def check(self, name: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise wrong_type(name, "a number of seconds", value)
        if not value >= 0:  # Written this way round to refuse NaN.
            raise InvalidInput(f"{name} must be zero or more seconds.")
        return value if value < 2**63 else math.inf  # A larger whole number overflows in use.

    def schema(self) -> dict[str, Any]:
        return {"type": "number", "minimum": 0}


class Flag:
    def check(self, name: str, value: object) -> bool:
        if not isinstance(value, bool):
            raise wrong_type(name, "true or false", value)
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class ListOf:
    def __init__(self, item: Rule, fewest: int, most: int) -> None:
        self.item, self.fewest, self.most = item, fewest, most

    def check(self, name: str, value: object) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise wrong_type(name, "a list", value)
        if not self.fewest <= len(value) <= self.most:
            raise InvalidInput(
                f"{name} has {len(value):,} items. Give {self.fewest} to {self.most}."
            )
        return tuple([self.item.check(f"{name}[{i}]", item) for i, item in enumerate(value)])

    def schema(self) -> dict[str, Any]:
        bounds = {"minItems": self.fewest, "maxItems": self.most}
        return {"type": "array", "items": self.item.schema(), **bounds}


class Omissible:
    """`None` in Python, and an absent key in JSON."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    def check(self, name: str, value: object) -> Any:
        return None if value is None else self.rule.check(name, value)

    def schema(self) -> dict[str, Any]:
        return self.rule.schema()


def require_object(name: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, dict | Mapping):
        raise wrong_type(name, "an object", value)
    return value


ID = Pattern(
    "[A-Za-z0-9][A-Za-z0-9._-]{0,159}",
    "1 to 160 letters, digits, '.', '_' or '-', starting with a letter or digit",
)
KEY = Pattern(
    "[A-Za-z0-9_-][A-Za-z0-9._:-]{0,159}",
    "1 to 160 letters, digits, '.', '_', ':' or '-', not starting with '.' or ':'",
)
DIGEST = Pattern("[0-9a-f]{64}", "64 lowercase hex digits")
GOAL_ID = Pattern("[A-Za-z0-9._:-]{1,200}", "1 to 200 letters, digits, '.', '_', ':' or '-'")
GOAL_INSTANCE_ID = Pattern("ginst_[0-9a-f]{32}", "'ginst_' and 32 lowercase hex digits")
CURSOR = Pattern("[0-9]{1,18}", "the cursor of a result that was read")
SENTENCES = Text(2_000)
TITLE = Text(500, may_be_empty=True)
HUMAN_INPUT = Text(1_000_000, code_points=True, trim=False)
TEXT_BESIDE_DATA = Text(1_000_000, code_points=True, trim=False, may_be_empty=True)
TURNS_PER_HOUR = Omissible(Whole(1, 10_000))
REVISION_NUMBER = Whole(1)
PAGE_SIZE = Whole(1)
SEQ = Whole(0)
SECONDS = Seconds()
FLAG = Flag()
