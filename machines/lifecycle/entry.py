"""The working record that the rules move and the store saves."""

from enum import StrEnum

from attrs import Factory, define

from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.tables import (
    HELD,
    RESULT,
    REVISION,
    TURN,
    Cause,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.values import keys

_CURRENT = frozenset({RevisionState.PENDING, RevisionState.ADMITTED})
_UNCONSUMED = frozenset({ResultState.PUBLISHED, ResultState.READ})


class Lane(StrEnum):
    """What an entry is waiting for. A store indexes by this, and so never searches history."""

    HELD = "held"
    QUEUED = "queued"
    PENDING = "pending"
    OWED = "owed"
    FAILED = "failed"
    RETURNED = "returned"
    """Its result is not yet consumed."""
    DROPPED = "dropped"
    """Finished without an ordinary end: cancelled, or left unanswered when its source closed."""


@define(eq=False, repr=False)
class Entry:
    """One human Turn, or one revision together with its Turn and its result.

    It is used only inside a transaction. A state changes only through the methods here, which run
    the machine and note the move for the journal. Fields that can change come first.
    """

    revision_state: RevisionState | None = None
    turn_state: TurnState | None = None
    result_state: ResultState | None = None
    cause: Cause | None = None
    """Why the Turn failed; while it is interrupting, why it will."""
    detail: str | None = None
    holder: str | None = None
    queued_at: float | None = None
    started_at: float | None = None
    ended_at: float | None = None
    published_at: float | None = None
    recoverable: bool = False
    """The Turn failed with valid saved output, and was not stopped."""
    abandoned: bool = False
    """The source closed before this revision had a result."""

    # Journal sequence numbers, which the store assigns.
    position: int = 0
    result_seq: int = 0
    last_event: int = 0
    id: int = 0

    key: str = ""
    session_id: str = ""
    message: str = ""
    """A person's text, or the brief's purpose."""

    # Zero or empty for a human Turn.
    revision: int = 0
    digest: str = ""
    earlier_results: int = 0
    requester: int = 0
    source: int = 0
    address: int = 0
    route_intact: bool = True

    stored: tuple[object, ...] = ()
    """The store's own note of what it last read or wrote."""
    moves: list[Move] = Factory(list)

    def create_revision(self) -> None:
        self.revision_state = REVISION.initial
        self.moves.append(REVISION.creation)

    def create_turn(self, now: float) -> None:
        self.turn_state, self.queued_at = TURN.initial, now
        self.moves.append(TURN.creation)

    def create_result(self, now: float) -> None:
        self.result_state, self.published_at = RESULT.initial, now
        self.moves.append(RESULT.creation)

    def move_revision(self, trigger: str) -> None:
        self.revision_state, move = REVISION.move(self.revision_state or "", trigger)
        self.moves.append(move)

    def move_turn(
        self, trigger: str, now: float, cause: Cause | None = None, detail: str | None = None
    ) -> None:
        self.turn_state, move = TURN.move(self.turn_state or "", trigger)
        self.cause, self.detail = cause, detail
        if self.turn_state in TURN.final:
            self.ended_at, self.holder = now, None
        self.moves.append(move._replace(cause=cause) if cause else move)

    def move_result(self, trigger: str) -> None:
        self.result_state, move = RESULT.move(self.result_state or "", trigger)
        self.moves.append(move)

    @property
    def is_peer(self) -> bool:
        return self.revision > 0

    @property
    def request_id(self) -> str:
        return keys.request_of(self.key)

    @property
    def result_key(self) -> str:
        return keys.result_key(self.earlier_results)

    @property
    def held(self) -> bool:
        return self.turn_state in HELD

    @property
    def cancelled(self) -> bool:
        return self.revision_state is RevisionState.CANCELLED

    @property
    def superseded(self) -> bool:
        return self.revision_state is RevisionState.SUPERSEDED

    @property
    def pending(self) -> bool:
        return self.revision_state is RevisionState.PENDING

    @property
    def current(self) -> bool:
        return self.revision_state in _CURRENT

    @property
    def unanswered(self) -> bool:
        return self.revision_state in _CURRENT and self.result_state is None

    @property
    def unconsumed(self) -> bool:
        return self.result_state in _UNCONSUMED

    @property
    def owed(self) -> bool:
        """Its result can be published from saved output, once it is eligible."""
        return bool(self.recoverable) and self.unanswered

    @property
    def recovered(self) -> bool:
        return self.result_state is not None and self.turn_state is TurnState.FAILED

    @property
    def outstanding(self) -> bool:
        """It belongs on its requester's agenda."""
        return self.unconsumed or (self.unanswered and not self.abandoned)

    @property
    def lane(self) -> Lane | None:
        if self.turn_state in HELD:
            return Lane.HELD
        if self.turn_state is TurnState.QUEUED:
            return Lane.QUEUED
        if self.unconsumed:
            return Lane.RETURNED
        if not self.unanswered:
            return Lane.DROPPED if self.cancelled else None
        if self.abandoned:
            return Lane.DROPPED
        if self.pending:
            return Lane.PENDING
        return Lane.OWED if self.recoverable else Lane.FAILED

    @property
    def finished(self) -> bool:
        """Nobody waits for anything of it, and deleting it would lose no answer."""
        return self.lane in (None, Lane.DROPPED) and not self.owed
