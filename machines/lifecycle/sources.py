"""The records of who may ask: sources, and their grants."""

from attrs import frozen

from peerturn.machines.errors import DAMAGED
from peerturn.machines.lifecycle.states import (
    GrantState,
    SourceState,
)
from peerturn.machines.values.listed import Listed
from peerturn.machines.values.parties import Recipient, RequesterRef


@frozen(slots=False, eq=False, repr=False)
class Source(Listed):
    """A requester's own parent request, for which it may be allowed to ask."""

    parent_request_id: str
    requester: RequesterRef
    purpose: str
    open: bool
    opened_at: float
    operator: str | None = None
    """Only conversations of this operator can list it or allow it."""
    waiting: bool = False
    """It wants a grant, and no owner has answered."""
    to: str | None = None
    """The name of the conversation that it wants."""
    session_id: str | None = None
    """The conversation that its requester speaks from."""

    @property
    def damaged(self) -> bool:
        """Its purpose, operator and `to` cannot be read, so nobody can allow it."""
        return self.purpose is DAMAGED

    @property
    def state(self) -> SourceState:
        if not self.open:
            return SourceState.CLOSED
        return SourceState.WAITING if self.waiting else SourceState.OPEN


@frozen(slots=False, eq=False, repr=False)
class Grant(Listed):
    id: str
    """Its `entity_id` in the journal."""
    requester: RequesterRef
    parent_request_id: str
    purpose: str
    recipient: Recipient
    state: GrantState
    current: bool
    """False when it was given to an identity that the conversation no longer has."""
    turns_per_hour: int | None = None
    turns_spent: int = 0
    """How many of them have started in the last hour."""

    @property
    def stands(self) -> bool:
        """It is allowed, and for the identity that the conversation has now."""
        return self.state is GrantState.ALLOWED and self.current

    @property
    def suspended(self) -> bool:
        """It is allowed, but for an identity that the conversation no longer has."""
        return self.state is GrantState.ALLOWED and not self.current
