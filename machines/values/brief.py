"""The brief: what a requester asks for."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from attrs import field, frozen

from peerturn.machines.errors import InvalidInput, StoreError
from peerturn.machines.values import codec
from peerturn.machines.values.codec import Nested, checked
from peerturn.machines.values.fields import (
    DIGEST,
    ID,
    SENTENCES,
    ListOf,
    Omissible,
    OneOf,
    RelativePath,
    Text,
)

BRIEF_SCHEMA_VERSION = "collaboration_brief_v0"
MAX_BRIEF_BYTES = 16_000

_LINE = Text(1_000)


@frozen(field_transformer=checked, slots=False)
class Delegation:
    """How an input relates to earlier delegated work."""

    operation_id: Annotated[str, ID]
    ref: Annotated[str, RelativePath()]
    relation: Annotated[str, OneOf("responds_to", "revises", "uses")]


@frozen(field_transformer=checked, slots=False)
class InputRef:
    """A file in the receiver's workspace. Naming it gives the receiver no new access."""

    ref: Annotated[str, RelativePath()]
    description: Annotated[str, _LINE]
    sha256: Annotated[str | None, Omissible(DIGEST)] = None
    delegation: Annotated[Delegation | None, Omissible(Nested(Delegation)), "Needs sha256"] = None

    def __attrs_post_init__(self) -> None:
        if self.delegation and not self.sha256:
            raise InvalidInput("sha256 is missing, and an input with a delegation needs it.")


@frozen(field_transformer=checked, kw_only=True, slots=False)
class Brief:
    """A valid brief in its normal form: texts trimmed, lists as tuples."""

    schema_version: Annotated[str, OneOf(BRIEF_SCHEMA_VERSION)] = BRIEF_SCHEMA_VERSION
    purpose: Annotated[str, SENTENCES, "What is wanted. The conversation's owner sees this."]
    context: Annotated[str, Text(6_000), "What the receiver needs to know"]
    constraints: Annotated[Sequence[str], ListOf(_LINE, 0, 12), "What it must or must not do"] = ()
    inputs: Annotated[Sequence[InputRef], ListOf(Nested(InputRef), 0, 12), "Files to read"] = ()
    acceptance: Annotated[Sequence[str], ListOf(_LINE, 1, 12), "Observable signs of success"]
    return_requirement: Annotated[str, SENTENCES, "What the conclusion must contain"]
    canonical: str = field(init=False, repr=False, eq=False)
    """The brief as compact JSON: what is stored, digested and shown to the model."""

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "canonical", codec.dumps(codec.unstructure(self)))
        _limit_size("size", self.canonical)

    @classmethod
    def from_json(cls, value: "Self | Mapping[str, Any]") -> Self:
        """A brief from its JSON object. A `Brief` is returned as it is."""
        brief = codec.structure(cls, value, "brief")
        if brief is not value:
            _limit_size("brief.size", codec.dumps(value))
        return brief

    @classmethod
    def from_canonical(cls, text: str) -> Self:
        """A brief as it was stored, when it was valid."""
        try:
            return codec.structure(cls, json.loads(text), "brief")
        except (InvalidInput, TypeError, ValueError) as error:
            raise StoreError(
                "A stored brief is damaged. Run `peerturn verify`, and restore from a backup."
            ) from error

    def to_json(self) -> dict[str, Any]:
        mapping: dict[str, Any] = json.loads(self.canonical)
        return mapping


def _limit_size(name: str, text: str) -> None:
    size = len(text.encode())
    if size > MAX_BRIEF_BYTES:
        raise InvalidInput(
            f"{name} is {size:,} bytes as compact JSON, over a brief's limit of "
            f"{MAX_BRIEF_BYTES:,}. Move long material to a file and list it under inputs."
        )
