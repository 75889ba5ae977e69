"""Mends the arguments that models and MCP clients habitually send, where the meaning is plain.

It refuses nothing. What it cannot mend it passes on, for the strict rules to explain.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from attrs import NOTHING, fields

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.codec import Nested
from peerturn.machines.values.fields import ListOf, Omissible, Pattern, RelativePath, Seconds, Whole
from peerturn.transports.parameters import AnyOf


def mend(cls: type, value: Any) -> Any:
    """The JSON object of a checked record, as its sender must have meant it."""
    value = {} if _is_blank(value) else _unquoted(value, dict)
    if not isinstance(value, Mapping):
        return value
    mended = {key: each for key, each in value.items() if not _is_blank(each)}
    for field in fields(cls):
        if not field.init:
            continue
        rule, name = field.type.__metadata__[0], field.name
        if isinstance(rule, AnyOf):
            record = rule.chosen_by(value)
            mended[name] = mend(record, mended.get(name)) if record else mended.get(name, {})
        elif name in mended:
            mended[name] = _mend_value(rule, mended[name])
        elif field.default is NOTHING:
            mended |= {name: value[name]} if name in value else {}
        elif field.default is not None:
            mended[name] = field.default
    return mended


def _mend_value(rule: object, value: Any) -> Any:
    match rule, value:
        case Omissible(), _:
            return _mend_value(rule.rule, value)
        case Nested(), _:
            return mend(rule.cls, value)
        case ListOf(), str():
            items = _unquoted(value, list)
            return _mend_value(rule, items if isinstance(items, list) else [value])
        case ListOf(), list():
            return [_mend_value(rule.item, item) for item in value if not _is_blank(item)]
        case Whole() | Seconds(), str() | float():
            number = _unquoted(value, int | float)
            return int(number) if isinstance(number, float) and number.is_integer() else number
        case Pattern(), int() if not isinstance(value, bool):
            return str(value)
        case RelativePath(), str():
            return str(PurePosixPath(value))
    return value


def _is_blank(value: object) -> bool:
    return value is None or value == ""


def _unquoted(value: Any, kind: Any) -> Any:
    """The value that a text spells in JSON, if it is of this kind."""
    if isinstance(value, str):
        with suppress(InvalidInput):
            if isinstance(spelled := codec.loads(value, "It"), kind):
                return spelled
    return value
