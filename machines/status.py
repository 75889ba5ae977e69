"""A bounded picture of a whole store: what is in it, in what order, and how each part stands."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product

from attrs import frozen

from peerturn.machines import progress
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.tables import (
    Cause,
    GrantState,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.progress import Action, Blocker, Progress, Queue, Stage
from peerturn.machines.records import Grant, Origin, RequestView
from peerturn.machines.values.answer import Decision
from peerturn.machines.values.limits import Limits
from peerturn.machines.values.parties import Identity, RequesterRef, Unavailable

UNFINISHED = (Lane.HELD, Lane.QUEUED, Lane.PENDING, Lane.OWED, Lane.FAILED, Lane.RETURNED)
"""In the order shown."""
IN_ORDER_OF_ARRIVAL = frozenset({Lane.HELD, Lane.QUEUED, Lane.PENDING})
"""The other lanes show their newest first."""
MOST_COUNTED = 100
"""A count stops one past this, which stands for any greater number."""


@frozen(kw_only=True, slots=False)
class StatusItem:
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

    @classmethod
    def of(cls, view: RequestView) -> "StatusItem":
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
        )


@frozen(kw_only=True, slots=False)
class ConversationStatus:
    session_id: str
    title: str
    identity: Identity
    connected: bool
    unavailable: Unavailable | None
    twins: tuple[str, ...]
    """The other connected conversations on its native thread."""
    head: str | None
    """The key of its held Turn, or else of its first queued one."""
    counts: Mapping[Lane, int]
    """Its unfinished work that matches the filters, each count at most `MOST_COUNTED + 1`."""
    items: tuple[StatusItem, ...]
    more_items: bool
    grants: tuple[Grant, ...]
    """Those that have not lapsed."""
    more_grants: bool


@frozen(kw_only=True, slots=False)
class Status:
    """One page of `Runtime.status`."""

    conversations: tuple[ConversationStatus, ...]
    more_conversations: bool
    total_conversations: int
    """How many the store holds, whatever the filters."""
    page: int


def revisions_at(stages: Collection[Stage]) -> Iterator[Entry]:
    """A sample of each way to be at one of these stages, so that a store needs no rule for it."""
    of_peers = [state for state in TurnState if state is not TurnState.COMPLETED]
    flags = (False, True)
    for revision, turn, result, recoverable, abandoned in product(
        RevisionState, [None, *of_peers], [None, *ResultState], flags, flags
    ):
        entry = Entry(revision, turn, result, recoverable=recoverable, abandoned=abandoned)
        if progress.stage(entry) in stages:
            yield entry


def of_turn(entry: Entry, queue: Queue, limits: Limits, *, connected: bool, twin: bool) -> Progress:
    """The progress of a human Turn, or of a revision that is no longer its request's last.

    No eligibility check stands in the way of either, though nothing starts while disconnected.
    """
    if entry.result_state:
        return progress.of_result(entry)
    if entry.lane not in (Lane.HELD, Lane.QUEUED):
        return Progress()
    if twin and queue.head and queue.head.is_peer and not queue.head.held:
        queue = queue._replace(head=None)  # Peer Turns wait out a twin, and a person's passes them.
    unchecked = Facts(
        cancelled=False,
        current=True,
        source_open=True,
        route_intact=True,
        identity_matches=True,
        unavailable=None if connected or entry.held else Unavailable.DISCONNECTED,
        grant=GrantState.ALLOWED,
    )
    return progress.of_request(entry, unchecked, queue, limits)
