"""Strict JSON: text to values, values to checked records, and back.

A record's fields are `Annotated` with a rule from `fields`. The rule runs whenever the record is
made, from JSON or in Python, so a record that exists is valid; the same rule gives its schema.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import attrs

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values.fields import Omissible, Rule, require_object

if TYPE_CHECKING:
    from cattrs import Converter

Record = TypeVar("Record")

MAX_NESTING = 32


def _as_object(value: Any) -> dict[str, Any]:
    return unstructure(value) if attrs.has(type(value)) else dict(value)


dumps: Callable[[object], str] = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), check_circular=False, default=_as_object
).encode
"""Compact JSON. Records unstructure with their keys in one order, which makes theirs canonical."""


def digest(value: object) -> str:
    return sha256(dumps(value).encode()).hexdigest()


def checked(_: type, fields: list[Any]) -> list[Any]:
    """An attrs `field_transformer` that runs each annotated field's rule as its converter."""
    return [field.evolve(converter=_checker(field)) if field.init else field for field in fields]


def _checker(field: Any) -> Callable[[object], Any]:
    check, name = _rule(field).check, field.name
    return lambda value: check(name, value)  # attrs inspects a `partial` much more slowly.


def _rule(field: Any) -> Rule:
    rule: Rule = field.type.__metadata__[0]
    return rule


def _json_fields(cls: type) -> list[Any]:
    return [field for field in attrs.fields(cls) if field.init]


def _required(cls: type) -> list[str]:
    return [field.name for field in _json_fields(cls) if not isinstance(_rule(field), Omissible)]


@cache
def _converter() -> "Converter":
    # Late, since a program that only lists work converts nothing.
    from cattrs import Converter
    from cattrs.gen import make_dict_unstructure_fn, override

    converter = Converter(prefer_attrib_converters=True, detailed_validation=False)

    @converter.register_unstructure_hook_factory(attrs.has)
    def writer(cls: type) -> Callable[[Any], dict[str, Any]]:
        omissible: dict[str, Any] = {
            field.name: override(omit_if_default=True)
            for field in _json_fields(cls)
            if field.name not in _required(cls)
        }
        return make_dict_unstructure_fn(cls, converter, **omissible)

    return converter


@cache
def _reader(cls: type) -> tuple[frozenset[str], frozenset[str], Callable[..., Any]]:
    """The keys that it must have, those that it may have, and what makes it."""
    known = frozenset(field.name for field in _json_fields(cls))
    return frozenset(_required(cls)), known, _converter().get_structure_hook(cls)


def structure(cls: type[Record], value: object, name: str) -> Record:
    """A record from its JSON object, which must have exactly its keys and no null."""
    if isinstance(value, cls):
        return value
    mapping = require_object(name, value)
    required, known, read = _reader(cast(type, cls))
    if not required <= mapping.keys() <= known or None in mapping.values():
        raise _wrong_keys(cls, mapping, name)
    try:
        record: Record = read(mapping, cls)
    except InvalidInput as error:
        raise InvalidInput(f"{name}.{error}") from None
    return record


def _wrong_keys(cls: type, mapping: Mapping[str, Any], name: str) -> InvalidInput:
    known = [field.name for field in _json_fields(cls)]
    if unknown := [f"{key!a:.40}" for key in mapping if key not in known]:
        return InvalidInput(
            f"{name} has an unknown key: {', '.join(unknown[:5])}. "
            f"It takes {', '.join(known) or 'no keys'}."
        )
    if missing := [key for key in _required(cls) if key not in mapping]:
        return InvalidInput(f"{name} is missing {', '.join(missing)}. Add it.")
    null = next(key for key, item in mapping.items() if item is None)
    remedy = "Give it a value" if null in _required(cls) else "Give it a value or leave it out"
    return InvalidInput(f"{name}.{null} is null. {remedy}.")


def unstructure(record: object) -> dict[str, Any]:
    """A checked record as its JSON object."""
    mapping: dict[str, Any] = _converter().unstructure(record)
    return mapping


def json_schema(cls: type) -> dict[str, Any]:
    """The JSON Schema of a checked record. Text after a field's rule is its description."""
    properties = {}
    for field in _json_fields(cls):
        rule, *notes = field.type.__metadata__
        properties[field.name] = rule.schema() | ({"description": notes[0]} if notes else {})
    return {
        "type": "object",
        "properties": properties,
        "required": _required(cls),
        "additionalProperties": False,
    }


class Nested:
    """The rule for a field that holds another checked record."""

    def __init__(self, cls: type) -> None:
        self.cls = cls

    def check(self, name: str, value: object) -> Any:
        return structure(self.cls, value, name)

    def schema(self) -> dict[str, Any]:
        return json_schema(self.cls)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InvalidInput(f"has the duplicate key {key!a:.40}. Keep one")
    return mapping


def _refuse_constant(word: str) -> NoReturn:
    raise InvalidInput(f"holds {word}, which is not JSON. Use a number")


_decode = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_refuse_constant).decode


def loads(text: str, name: str) -> Any:
    """The value of a JSON text that has no duplicate key and nests at most `MAX_NESTING` deep."""
    try:
        value = _decode(text)
        if text.count("[") + text.count("{") > MAX_NESTING:
            _limit_nesting(value, MAX_NESTING)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            "Give one plain JSON object, with no code fence, comment or trailing comma."
        ) from None
    except RecursionError:
        raise InvalidInput(f"{name} nests deeper than {MAX_NESTING} levels. Flatten it.") from None
    except ValueError:
        raise InvalidInput(f"{name} holds a number with too many digits. Shorten it.") from None
    except InvalidInput as error:
        raise InvalidInput(f"{name} {error}.") from None
    return value


def _limit_nesting(value: object, levels: int) -> None:
    if isinstance(value, dict | list):
        if levels == 0:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _limit_nesting(item, levels - 1)
