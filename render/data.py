"""Records as plain JSON values, which is what `--json` prints."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import attrs


def to_json(value: object) -> Any:
    """A record's public fields under their own names, with times in ISO 8601."""
    if own_format := getattr(value, "to_json", None):
        return own_format()
    if attrs.has(kind := type(value)):
        names = (field.name for field in attrs.fields(kind) if not field.name.startswith("_"))
        return {name: _field(name, getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {key: to_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    return value


def as_text(data: object) -> str:
    """A host's own JSON on one line, for people."""
    return json.dumps(to_json(data), ensure_ascii=False)


def _field(name: str, value: Any) -> Any:
    if value is not None and (name == "at" or name.endswith(("_at", "_until"))):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")
    return to_json(value)
