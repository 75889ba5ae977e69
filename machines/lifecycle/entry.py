"""The working record that the rules move and the store saves."""

from enum import StrEnum

from attrs import Factory, define

from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.states import (
    HELD,
    AnswerState,
    AnswerTrigger,
    Cause,
    ResultState,
    ResultTrigger,
    RevisionState,
    RevisionTrigger,
    TurnState,
    TurnTrigger,
)
from peerturn.machines.lifecycle.tables import ANSWER, RESULT, REVISION, TURN
from peerturn.machines.values import keys

ORDINARY = Situation()
"""For a move whose row has no guard."""

_CURRENT = frozenset(REVISION.states) - REVISION.final
_KEPT = frozenset(ANSWER.states) - ANSWER.final
OWED = frozenset({AnswerState.OWED, AnswerState.UNVERIFIED})
_UNCONSUMED = frozenset(RESULT.states) - RESULT.final
_CAN_EXPIRE = frozenset({TurnState.QUEUED, TurnState.RUNNING, TurnState.SAVED_OUTPUT})


class Origin(StrEnum):
    HUMAN = "human"
    PEER = "peer"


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
    """Without an ordinary end: cancelled, dismissed, or left unanswered when its source closed."""


@define(eq=False, repr=False)
class Entry:
    """One human Turn, or one revision together with its Turn, its answer and its result.

    It is used only inside a transaction. A state changes only through the methods here, which run
    the machine and note the move for the journal.
    """

    key: str = ""
    session_id: str = ""
    message: str = ""
    """A person's text, or the brief's purpose."""
    has_data: bool = False
    has_report: bool = False

    revision_state: RevisionState | None = None
    turn_state: TurnState | None = None
    answer_state: AnswerState | None = None
    result_state: ResultState | None = None
    cause: Cause | None = None
    """Why the Turn failed; while it is interrupting, why it will."""
    detail: str | None = None
    abandoned: bool = False
    """Its source closed before it had a result. It is copied here so that `lane` can say so."""

    holder: str | None = None
    ran_on: int | None = None
    """The address that its conversation had when it started."""
    observed: bool = False
    """Its executor reported an identity before it started, and so must again before a result."""
    left_running: bool = False
    """Its holder died, and no executor has yet been asked what its agent went on to do."""
    waiting_for: str | None = None
    """What its executor is waiting for the owner to do."""
    asked_in: int | None = None
    """Until its Turn ends, the Turn during which its requester last asked for it."""

    queued_at: float | None = None
    started_at: float | None = None
    ended_at: float | None = None
    published_at: float | None = None
    expires_at: float | None = None

    # Journal sequence numbers, which the store assigns.
    id: int = 0
    position: int = 0
    result_seq: int = 0
    last_event: int = 0

    # Zero or empty for a human Turn.
    revision: int = 0
    digest: str = ""
    earlier_results: int = 0
    requester: int = 0
    source: int = 0
    address: int = 0
    route_intact: bool = True

    moves: list[Move] = Factory(list)

    def create_revision(self, situation: Situation) -> None:
        self.revision_state, move = REVISION.create(situation)
        self.moves.append(move)

    def create_turn(self, now: float) -> None:
        self.turn_state, move = TURN.create(ORDINARY)
        self.queued_at = now
        self.moves.append(move)

    def create_answer(self, situation: Situation) -> None:
        self.answer_state, move = ANSWER.create(situation)
        self.moves.append(move)

    def create_result(self, now: float) -> None:
        self.result_state, move = RESULT.create(ORDINARY)
        self.published_at = now
        self.moves.append(move)

    def move_revision(self, trigger: RevisionTrigger, situation: Situation) -> None:
        self.revision_state, move = REVISION.move(self.revision_state or "", trigger, situation)
        self.moves.append(move)

    def move_turn(
        self, trigger: TurnTrigger, situation: Situation, now: float, detail: str | None = None
    ) -> None:
        self.turn_state, move = TURN.move(self.turn_state or "", trigger, situation)
        self.cause = None if self.turn_state is TurnState.SAVED_OUTPUT else situation.cause
        self.detail, self.waiting_for = detail, None
        if self.turn_state in TURN.final:
            self.ended_at, self.holder, self.asked_in = now, None, None
        self.moves.append(move._replace(cause=self.cause) if self.cause else move)

    def try_turn(
        self, trigger: TurnTrigger, situation: Situation, now: float, detail: str | None = None
    ) -> bool:
        """Makes the move if the table permits it, and says whether it did."""
        if permitted := TURN.permits(self.turn_state, trigger, situation):
            self.move_turn(trigger, situation, now, detail)
        return permitted

    def move_answer(self, trigger: AnswerTrigger, situation: Situation) -> None:
        self.answer_state, move = ANSWER.move(self.answer_state or "", trigger, situation)
        self.moves.append(move)

    def try_answer(self, trigger: AnswerTrigger, situation: Situation) -> bool:
        if permitted := ANSWER.permits(self.answer_state, trigger, situation):
            self.move_answer(trigger, situation)
        return permitted

    def move_result(self, trigger: ResultTrigger) -> None:
        self.result_state, move = RESULT.move(self.result_state or "", trigger, ORDINARY)
        self.moves.append(move)

    def is_overdue(self, now: float) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def is_due(self, now: float) -> bool:
        """Its deadline has passed, and has yet to end it."""
        return self.due_at is not None and self.is_overdue(now)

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
    def queued(self) -> bool:
        return self.turn_state is TurnState.QUEUED

    @property
    def held(self) -> bool:
        return self.turn_state in HELD

    @property
    def live(self) -> bool:
        """Its Turn has yet to end."""
        return self.queued or self.held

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
    def dismissed(self) -> bool:
        return self.revision_state is RevisionState.DISMISSED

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
    def keeps_answer(self) -> bool:
        """Its Turn has failed, but its output may yet become its result."""
        return self.answer_state in _KEPT

    @property
    def owed(self) -> bool:
        """It keeps an answer, which needs no decision of the owner's."""
        return self.answer_state in OWED

    @property
    def recovered(self) -> bool:
        return self.answer_state is AnswerState.RECOVERED

    @property
    def has_conclusion(self) -> bool:
        return self.result_state is not None or self.answer_state is not None

    @property
    def outstanding(self) -> bool:
        """It belongs on its requester's agenda."""
        return self.unconsumed or (self.unanswered and not self.abandoned)

    @property
    def due_at(self) -> float | None:
        """Its deadline, for as long as there is something for the deadline to end."""
        if self.expires_at is None or self.turn_state in _CAN_EXPIRE or self.keeps_answer:
            return self.expires_at
        return None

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
        if self.owed:
            return Lane.OWED
        return Lane.DROPPED if self.dismissed else Lane.FAILED

    @property
    def finished(self) -> bool:
        """Nobody waits for anything of it, and deleting it would lose no answer."""
        return not (self.live or self.outstanding or self.keeps_answer)
