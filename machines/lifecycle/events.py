"""The record of one move."""

from attrs import frozen

from peerturn.machines.lifecycle.states import (
    AnyTrigger,
    CauseName,
    MachineName,
    StateName,
)


@frozen(slots=False)
class Event:
    """One transition in the journal. A record's first has the trigger `create` and no `source`."""

    seq: int
    at: float
    machine: MachineName
    entity_id: str
    trigger: AnyTrigger
    source: StateName | None
    dest: StateName
    session_id: str | None
    """`None` for a source, which belongs to no conversation."""
    request_id: str | None
    revision: int | None
    cause: CauseName | None
