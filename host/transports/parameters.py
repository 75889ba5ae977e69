"""What a requester's operations take as JSON. One record both checks them and gives the schema.

The records are never compared or shown, and every command would pay to generate those methods.
"""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from attrs import frozen

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.codec import Nested, checked
from peerturn.machines.values.fields import (
    CURSOR,
    DIGEST,
    ID,
    KEY,
    REVISION_NUMBER,
    SENTENCES,
    Omissible,
    OneOf,
    Whole,
    require_object,
)
from peerturn.machines.values.parties import Recipient, RequesterRef

MAX_PARAMETERS_BYTES = 128_000
SUPPLIED_KEYS = ("operation", "requester", "coordination_runtime_root")
"""What an entry point adds, and so a caller may not write."""


class _BriefAsSent(Nested):
    """It also limits the brief's size before trimming."""

    def check(self, name: str, value: Any) -> Brief:
        return Brief.from_json(value)


class AnyOf:
    """One of several records. The field `chooser` says which, so their holder checks the rest."""

    def __init__(self, chooser: str, records: Mapping[str, type]) -> None:
        self._chooser = chooser
        self._records = records

    def chosen_by(self, holder: Mapping[str, Any]) -> type | None:
        return self._records.get(str(holder.get(self._chooser)))

    def check(self, name: str, value: object) -> Mapping[str, Any]:
        return require_object(name, value)

    def schema(self) -> dict[str, Any]:
        choices = [
            {"description": f"For {name}"} | codec.json_schema(cls)
            for name, cls in self._records.items()
        ]
        return {"type": "object", "anyOf": choices}


_Source = Annotated[str, ID, "The id of one of your open sources"]
_Recipient = Annotated[Recipient, Nested(Recipient), "As a reply gave it, unchanged"]
_RequestId = Annotated[str, ID, "As a reply gave it"]
_ControlId = Annotated[str, KEY, "Your name for this change. Use it again only to retry"]
_Revision = Annotated[int, REVISION_NUMBER, "The request's current revision"]
_Digest = Annotated[str, DIGEST, "The request's current revision_digest"]
PageSize = Annotated[int | None, Omissible(Whole(1, 100)), "The most to list; by default 20"]


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Discover:
    parent_request_id: _Source


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Request:
    parent_request_id: _Source
    recipient: _Recipient
    operation_id: Annotated[str, ID, "Your name for this request. Use it again only to retry"]
    brief: Annotated[Brief, _BriefAsSent(Brief)]


@frozen(eq=False, repr=False)
class Nothing:
    pass


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Revise:
    operation_id: _ControlId
    expected_revision: _Revision
    expected_digest: _Digest
    brief: Annotated[Brief, _BriefAsSent(Brief), "The whole corrected brief"]
    reason: Annotated[str, SENTENCES, "What changed, and why"]


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Cancel:
    operation_id: _ControlId
    expected_revision: _Revision
    expected_digest: _Digest
    reason: Annotated[str, SENTENCES]


CONTROLS: dict[str, type] = {"inspect": Nothing, "revise": Revise, "cancel": Cancel}


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Control:
    recipient: _Recipient
    request_id: _RequestId
    control: Annotated[str, OneOf(*CONTROLS)]
    parameters: Annotated[Nothing | Revise | Cancel, AnyOf("control", CONTROLS)]

    def __attrs_post_init__(self) -> None:
        record: object = codec.structure(CONTROLS[self.control], self.parameters, "parameters")
        object.__setattr__(self, "parameters", record)

    def require_recipient(self, of_request: Recipient) -> None:
        if self.recipient != of_request:
            raise InvalidInput(
                "control.recipient is not the recipient of this request. "
                "Use the one that the request was sent to, which its reply and the agenda give."
            )


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Read:
    cursor: Annotated[str | None, Omissible(CURSOR), "The previous page's next_cursor"] = None
    request_id: Annotated[str | None, Omissible(ID), "Only this request's results"] = None
    limit: PageSize = None


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Consume:
    request_id: _RequestId
    result_key: Annotated[str | None, Omissible(ID), "As read; by default conclusion"] = None


@frozen(field_transformer=checked, eq=False, repr=False, slots=False)
class Agenda:
    limit: PageSize = None


CONVERSATION_OPERATIONS: dict[str, type] = {
    "discover": Discover,
    "request": Request,
    "control": Control,
}
OPERATIONS = CONVERSATION_OPERATIONS | {
    "read": Read,
    "consume": Consume,
    "agenda": Agenda,
    "sources": Nothing,
}
OPERATION = OneOf(*OPERATIONS)


def parse(operation: str, parameters: object) -> object:
    """The checked record of an operation's parameters."""
    cls = OPERATIONS[OPERATION.check("operation", operation)]
    return codec.structure(cls, require_sendable(parameters), operation)


def require_sendable(parameters: object) -> Mapping[str, Any]:
    """The rules that hold for the parameters of every operation."""
    mapping = require_object("parameters", parameters)
    if supplied := [key for key in SUPPLIED_KEYS if key in mapping]:
        raise InvalidInput(
            f"parameters may not hold {' or '.join(supplied)}, "
            "which the entry point supplies. Leave that out."
        )
    limit_size("The parameters object", len(codec.dumps(mapping).encode(errors="replace")))
    return mapping


def caller(runtime_id: str, requester: RequesterRef) -> dict[str, Any]:
    """The supplied keys that say who asks, and of which runtime."""
    return {"requester": requester.to_json(), "coordination_runtime_root": runtime_id}


def limit_size(name: str, size: int) -> None:
    if size > MAX_PARAMETERS_BYTES:
        raise InvalidInput(
            f"{name} is over the limit of {MAX_PARAMETERS_BYTES:,} bytes. "
            "Move long material to a file and list it under the brief's inputs."
        )


def decode(data: bytes, name: str) -> Any:
    """The value of a JSON document, in any of the Unicode encodings that editors save."""
    try:
        return codec.loads(data.decode(json.detect_encoding(data)), name)
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"{name} is not valid {error.encoding.upper()} at byte {error.start + 1:,}. "
            "Save it as UTF-8."
        ) from None


def json_schema(cls: type) -> dict[str, Any]:
    """The schema of a record. That of `Control` also ties each control to its own parameters."""
    schema = codec.json_schema(cls)
    if cls is Control:
        schema["properties"]["parameters"] = {"type": "object"}
        schema["oneOf"] = [
            {"properties": {"control": {"const": name}, "parameters": codec.json_schema(record)}}
            for name, record in CONTROLS.items()
        ]
    return schema
