"""Records as plain JSON values, which is what `--json` prints."""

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


def _field(name: str, value: Any) -> Any:
    if value is not None and (name == "at" or name.endswith("_at")):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")
    return to_json(value)
