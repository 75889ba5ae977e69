"""A host's own JSON, which travels with a Turn and which peerturn never looks into."""

import json
import math

from attrs import frozen

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.fields import wrong_type


@frozen
class Data:
    most_bytes: int

    def encode(self, name: str, value: object) -> str | None:
        """Compact JSON that reads back as the same value. `None` stands for no data."""
        if value is None:
            return None
        _require_json(name, value, codec.MAX_NESTING)
        try:
            size = len((text := codec.dumps(value)).encode())
        except ValueError:
            raise InvalidInput(
                f"{name} holds a lone surrogate, or a number with too many digits. Remove it."
            ) from None
        if size > self.most_bytes:
            raise InvalidInput(
                f"{name} is {size:,} bytes as JSON, over the limit of {self.most_bytes:,}. "
                "Keep large content in a file, and give its path."
            )
        return text


def decode(text: str | None) -> object:
    return None if text is None else json.loads(text)


def is_same(one: str | None, other: str | None) -> bool:
    """The order of an object's keys makes no difference, but `1` is not `true`."""
    first, second = (json.dumps(decode(text), sort_keys=True) for text in (one, other))
    return first == second


def _require_json(name: str, value: object, levels: int) -> None:
    if isinstance(value, dict | list | tuple):
        if levels == 0:
            raise InvalidInput(f"{name} nests deeper than {codec.MAX_NESTING} levels. Flatten it.")
        if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
            raise InvalidInput(f"{name} has a key that is not text. JSON has no other kind.")
        for item in value.values() if isinstance(value, dict) else value:
            _require_json(name, item, levels - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"{name} holds {value}, which is not JSON. Use a number.")
    elif not isinstance(value, str | int | float | None):
        raise wrong_type(f"Each value in {name}", "JSON", value)


INPUT_DATA = Data(10_000_000)
REPORT = Data(100_000)
