"""A bounded picture of a whole store: what is in it, in what order, and how each part stands."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING

from attrs import frozen

from peerturn.machines import progress
from peerturn.machines.lifecycle.entry import OWED, Entry, Lane, Origin
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.states import (
    AnswerState,
    AnswerTrigger,
    Cause,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.lifecycle.tables import ANSWER, TURN
from peerturn.machines.progress import Action, Blocker, Stage
from peerturn.machines.values.listed import Listed
from peerturn.machines.values.output import Decision
from peerturn.machines.values.parties import Identity, RequesterRef, Unavailable

if TYPE_CHECKING:
    from peerturn.machines.records import RequestView

UNFINISHED = (Lane.HELD, Lane.QUEUED, Lane.PENDING, Lane.OWED, Lane.FAILED, Lane.RETURNED)
"""In the order shown."""
IN_ORDER_OF_ARRIVAL = frozenset({Lane.HELD, Lane.QUEUED, Lane.PENDING})
"""The other lanes show their newest first."""
MOST_COUNTED = 100
"""A count stops one past this, which stands for any greater number."""


@frozen(kw_only=True, slots=False, eq=False, repr=False)
class StatusItem(Listed):
    """One human Turn, or one revision of a request."""

    origin: Origin
    session_id: str
    message: str
    """A person's text, or the brief's purpose."""
    created_at: float
    place: int | None = None
    """Its place in the queue, from 1, while it is queued."""
    request_id: str | None = None
    requester: RequesterRef | None = None
    parent_request_id: str | None = None
    revision: int | None = None
    stage: Stage | None = None
    turn_key: str | None = None
    turn_state: TurnState | None = None
    cause: Cause | None = None
    detail: str | None = None
    result_key: str | None = None
    result_state: ResultState | None = None
    decision: Decision | None = None
    recovered: bool = False
    blocked_by: Blocker | None = None
    next_step: str | None = None
    actions: tuple[Action, ...] = ()
    turn_ahead: str | None = None
    blocked_detail: str | None = None
    blocked_until: float | None = None
    answer_state: AnswerState | None = None
    expires_at: float | None = None
    dismissed: bool = False

    @property
    def stopping(self) -> bool:
        return self.turn_state is TurnState.INTERRUPTING

    @property
    def answered(self) -> bool:
        """It is a completed human Turn, or a current revision with a result."""
        answered = Stage.PUBLISHED, Stage.READ, Stage.CONSUMED
        return self.turn_state is TurnState.COMPLETED or self.stage in answered

    @property
    def awaits_observation(self) -> bool:
        """Its Turn has ended, but a worker may yet publish its answer."""
        return self.actions == (Action.OBSERVE,)

    @property
    def may_stop(self) -> bool:
        """It has a Turn to stop, or an answer to give up."""
        is_live = self.turn_state is not None and self.turn_state not in TURN.final
        return is_live or _can(self.answer_state, "give_up")

    @property
    def may_release(self) -> bool:
        return _can(self.answer_state, "release")

    @property
    def may_dismiss(self) -> bool:
        is_owed = self.answer_state in OWED
        return self.stage is Stage.FAILED and not (self.dismissed or is_owed)

    @classmethod
    def of(cls, view: "RequestView") -> "StatusItem":
        """A request's current revision."""
        turn, result = view.turn, view.result
        return cls(
            origin=Origin.PEER,
            session_id=view.recipient.session_id,
            message=view.brief.purpose,
            created_at=view.revisions[-1].created_at,
            request_id=view.request_id,
            requester=view.requester,
            parent_request_id=view.parent_request_id,
            revision=view.revision,
            stage=view.stage,
            turn_key=turn.key if turn else None,
            turn_state=turn.state if turn else None,
            cause=turn.cause if turn else None,
            detail=turn.detail if turn else None,
            result_key=result.key if result else None,
            result_state=result.state if result else None,
            decision=result.decision if result else None,
            recovered=result is not None and result.recovered,
            blocked_by=view.blocked_by,
            next_step=view.next_step,
            actions=view.actions,
            turn_ahead=view.turn_ahead,
            blocked_detail=view.blocked_detail,
            blocked_until=view.blocked_until,
            answer_state=view.answer_state,
            expires_at=view.expires_at,
            dismissed=view.dismissed,
        )


@frozen(kw_only=True, slots=False, eq=False, repr=False)
class ConversationStatus(Listed):
    session_id: str
    title: str
    identity: Identity
    connected: bool
    unavailable: Unavailable | None
    twins: tuple[str, ...]
    """The other connected conversations on its native thread."""
    head: str | None
    """The key of the Turn that is held on its thread, or else of the one that is next."""
    counts: Mapping[Lane, int]
    """Its unfinished work that matches the filters, each count at most `MOST_COUNTED + 1`."""
    items: tuple[StatusItem, ...]
    more_items: bool
    grants: tuple[Grant, ...]
    """Those that have not lapsed."""
    more_grants: bool
    served: bool = False
    """A live worker serves it, or a live runtime claims its Turns by hand."""
    paused_until: float | None = None

    @property
    def has_open_work(self) -> bool:
        """It has unfinished work beside results, which only their requesters can finish."""
        return any(count for lane, count in self.counts.items() if lane is not Lane.RETURNED)


@frozen(kw_only=True, slots=False, eq=False, repr=False)
class Status(Listed):
    """One page of `Runtime.status`."""

    conversations: tuple[ConversationStatus, ...]
    more_conversations: bool
    total_conversations: int
    """How many the store holds, whatever the filters."""
    page: int
    waiting: tuple[Source, ...] = ()
    """The newest sources that want a grant."""
    more_waiting: bool = False


def _can(state: AnswerState | None, trigger: AnswerTrigger) -> bool:
    return state is not None and trigger in ANSWER.legal(state)


def revisions_at(stages: Collection[Stage]) -> Iterator[Entry]:
    """A sample of each way to be at one of these stages, so that a store needs no rule for it."""
    of_peers = [state for state in TurnState if state is not TurnState.COMPLETED]
    for revision, turn, answer, result, abandoned in product(
        RevisionState, [None, *of_peers], [None, AnswerState.OWED], [None, *ResultState], (0, 1)
    ):
        entry = Entry(
            revision_state=revision,
            turn_state=turn,
            answer_state=answer,
            result_state=result,
            abandoned=bool(abandoned),
        )
        if progress.stage(entry) in stages:
            yield entry
