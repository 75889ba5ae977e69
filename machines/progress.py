"""Where a request stands, why it is not moving, and who can do what about it."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.queue import Pause
from peerturn.machines.lifecycle.states import AnswerState, GrantState, ResultState, TurnState
from peerturn.machines.values.limits import Limits
from peerturn.machines.values.parties import Unavailable


class Stage(StrEnum):
    """A revision, its Turn and its result, summed up in one word."""

    PENDING = "pending"
    QUEUED = "queued"
    RUNNING = "running"
    SAVED_OUTPUT = "saved-output"
    FAILED = "failed"
    PUBLISHED = "published"
    READ = "read"
    CONSUMED = "consumed"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"

    @property
    def in_flight(self) -> bool:
        """The revision moves on with no more from its requester, so waiting makes sense."""
        return self in (Stage.QUEUED, Stage.RUNNING, Stage.SAVED_OUTPUT)


REPLACE_DAMAGED_RESULT = "replace_damaged_result"
"""The agenda's step for a result that cannot be read."""
AFTER_DAMAGE = (
    "The result is damaged in the store, and cannot be read. Send a new request, or have the "
    "operator restore the store from a backup."
)


def agenda_step(entry: Entry) -> str:
    """What a requester is to do about an outstanding revision."""
    if entry.unconsumed:
        return "consume_peer_result"
    if entry.live or entry.keeps_answer:
        return "await_peer_result"
    return "retry_peer_request" if entry.pending else "revise_peer_request"


def stage(entry: Entry) -> Stage:
    if entry.cancelled:
        return Stage.CANCELLED
    if entry.superseded:
        return Stage.SUPERSEDED
    if entry.turn_state is TurnState.INTERRUPTING:
        return Stage.RUNNING
    return Stage(entry.result_state or entry.turn_state or Stage.PENDING)


class Blocker(StrEnum):
    """Why a request is not moving."""

    SOURCE_UNAVAILABLE = "source_unavailable"
    ROUTE_MISMATCH = "route_mismatch"
    IDENTITY_CHANGED = "identity_changed"
    UNLISTED_EXECUTOR = "unlisted_executor"
    DISCONNECTED = "disconnected"
    TWIN = "twin"
    GRANT_REVOKED = "grant_revoked"
    QUEUE_FULL = "queue_full"
    NOT_ADMITTED = "not_admitted"
    TURN_AHEAD = "turn_ahead"
    HOLDER_LOST = "holder_lost"
    STOPPING = "stopping"
    RESULT_OWED = "result_owed"
    TURN_FAILED = "turn_failed"
    NO_WORKER = "no_worker"
    OCCUPIED = "occupied"
    PAUSED = "paused"
    OVER_BUDGET = "over_budget"
    CYCLE = "cycle"
    UNVERIFIED = "unverified"
    WITHHELD = "withheld"
    WAITING_FOR_OWNER = "waiting_for_owner"
    EXPIRED = "expired"


class Action(StrEnum):
    """Something that moves a request on."""

    ASK_AGAIN = "ask_again"
    RESTORE_ROUTE = "restore_route"
    RESTORE_IDENTITY = "restore_identity"
    LIST_EXECUTOR = "list_executor"
    CONNECT = "connect"
    DISCONNECT_TWIN = "disconnect_twin"
    ALLOW = "allow"
    WORK = "work"
    WAIT = "wait"
    FORCE_STOP = "force_stop"
    RECOVER = "recover"
    RETRY = "retry"
    REVISE = "revise"
    READ = "read"
    CONSUME = "consume"
    START_WORKER = "start_worker"
    FREE_THREAD = "free_thread"
    RESUME = "resume"
    RAISE_BUDGET = "raise_budget"
    END_CYCLE = "end_cycle"
    OBSERVE = "observe"
    RELEASE = "release"
    APPROVE = "approve"


_SENTENCES = {
    Action.ASK_AGAIN: "the requester sends a new request, from an open source",
    Action.RESTORE_ROUTE: "the operator runs verify and restores the route from a backup",
    Action.RESTORE_IDENTITY: "the owner restores the conversation's original connection",
    Action.LIST_EXECUTOR: "the host lists the conversation's executor again",
    Action.CONNECT: "the owner opens or connects the conversation again",
    Action.DISCONNECT_TWIN: "the owner disconnects the other conversation on this thread",
    Action.ALLOW: "the owner can allow it again",
    Action.WORK: "the host's worker runs the queue",
    Action.WAIT: "the model finishes its Turn",
    Action.FORCE_STOP: "the executor confirms the stop, or the owner forces it",
    Action.RECOVER: "the host runs recover",
    Action.RETRY: "the requester retries the same operation",
    Action.REVISE: "the requester can revise the request to get a new Turn",
    Action.READ: "the requester reads the result",
    Action.CONSUME: "the requester checks the result and consumes it",
    Action.START_WORKER: "it waits for a worker, which the owner has yet to start",
    Action.FREE_THREAD: "the conversation's thread becomes free for its executor",
    Action.RESUME: "the pause runs out, or the owner resumes the queue",
    Action.RAISE_BUDGET: "the hour passes, or the owner allows more Turns",
    Action.END_CYCLE: "the requester ends its own Turn, which this request waits on, or cancels",
    Action.OBSERVE: "a worker checks the conversation's identity",
    Action.RELEASE: "the owner reads the answer and releases it",
    Action.APPROVE: "the owner answers what the agent is waiting for",
}


class Progress(NamedTuple):
    blocked_by: Blocker | None = None
    actions: tuple[Action, ...] = ()
    """What to do, in order."""
    turn_ahead: str | None = None
    detail: str | None = None
    """The executor's own words, which are for the owner alone."""
    until: float | None = None

    @property
    def next_step(self) -> str | None:
        sentence = "; then ".join(_SENTENCES[action] for action in self.actions)
        return f"{sentence[0].upper()}{sentence[1:]}." if sentence else None


class Queue(Protocol):
    """The queue that an entry is in, or is waiting to join. It is asked only what is needed."""

    @property
    def head(self) -> Entry | None:
        """The Turn that is held on its thread, or else the one that is next."""

    @property
    def holder_lost(self) -> bool: ...

    @property
    def connected(self) -> bool: ...

    @property
    def served(self) -> bool: ...

    @property
    def pause(self) -> Pause: ...

    @property
    def paused(self) -> bool: ...

    @property
    def occupied(self) -> str | None:
        """Why a live executor cannot use the thread, in its own words."""

    def places_taken(self, entry: Entry) -> int: ...

    def over_budget_until(self, entry: Entry) -> float | None: ...

    def is_in_cycle(self, entry: Entry) -> bool: ...


_KEPT: dict[AnswerState | None, Progress] = {
    AnswerState.OWED: Progress(Blocker.RESULT_OWED, (Action.RECOVER,)),
    AnswerState.UNVERIFIED: Progress(Blocker.UNVERIFIED, (Action.OBSERVE,)),
    AnswerState.WITHHELD: Progress(Blocker.WITHHELD, (Action.RELEASE,)),
}
_REMEDIES = {
    eligibility.SOURCE_UNAVAILABLE: (Blocker.SOURCE_UNAVAILABLE, Action.ASK_AGAIN),
    eligibility.ROUTE_MISMATCH: (Blocker.ROUTE_MISMATCH, Action.RESTORE_ROUTE),
    eligibility.IDENTITY_CHANGED: (Blocker.IDENTITY_CHANGED, Action.RESTORE_IDENTITY),
    eligibility.NOT_GRANTED: (Blocker.GRANT_REVOKED, Action.ALLOW),
} | {
    eligibility.CANNOT_RECEIVE[reason]: remedy
    for reason, remedy in {
        # Only a change of identity can make a recipient a group, or give it a Goal.
        Unavailable.GROUP: (Blocker.IDENTITY_CHANGED, Action.RESTORE_IDENTITY),
        Unavailable.HAS_GOAL: (Blocker.IDENTITY_CHANGED, Action.RESTORE_IDENTITY),
        Unavailable.UNLISTED_EXECUTOR: (Blocker.UNLISTED_EXECUTOR, Action.LIST_EXECUTOR),
        Unavailable.DISCONNECTED: (Blocker.DISCONNECTED, Action.CONNECT),
        Unavailable.TWIN: (Blocker.TWIN, Action.DISCONNECT_TWIN),
    }.items()
}


def of_result(entry: Entry) -> Progress:
    """The progress of a revision that has a result, which needs only its route."""
    if not entry.unconsumed:
        return Progress()
    action = Action.READ if entry.result_state is ResultState.PUBLISHED else Action.CONSUME
    if not entry.route_intact:
        return Progress(Blocker.ROUTE_MISMATCH, (Action.RESTORE_ROUTE, action))
    return Progress(None, (action,))


def of_request(entry: Entry, facts: Facts, queue: Queue, limits: Limits) -> Progress:
    """The progress of a request, given its last revision."""
    if entry.result_state:
        return of_result(entry)
    if entry.held and (queue.holder_lost or entry.turn_state is TurnState.INTERRUPTING):
        return _held(entry, queue)
    if entry.cancelled:
        return Progress()
    if facts.expired and entry.due_at is not None:
        return Progress(Blocker.EXPIRED, (Action.RECOVER,))
    onward = _if_eligible(entry, facts, queue, limits)
    refusal = eligibility.check(eligibility.of_successor(facts))
    if refusal is None or (refusal is eligibility.NOT_GRANTED and entry.held):
        return onward
    blocker, remedy = _REMEDIES[refusal]
    if refusal is eligibility.NOT_GRANTED and entry.answer_state is AnswerState.WITHHELD:
        blocker = Blocker.WITHHELD
    return Progress(blocker, (remedy,) if remedy is Action.ASK_AGAIN else (remedy, *onward.actions))


def of_turn(entry: Entry, queue: Queue) -> Progress:
    """The progress of a human Turn, or of a revision that is no longer its request's last.

    No eligibility check stands in the way of either, though nothing starts while disconnected.
    """
    if entry.result_state:
        return of_result(entry)
    if not entry.live:
        return Progress()
    if entry.held:
        return _held(entry, queue)
    onward = _queued(entry, queue)
    if queue.connected:
        return onward
    return Progress(Blocker.DISCONNECTED, (Action.CONNECT, *onward.actions))


def is_in_flight(entry: Entry) -> bool:
    """It moves on with no more from whoever sent it, so waiting makes sense."""
    return stage(entry).in_flight if entry.is_peer else entry.live


def _if_eligible(entry: Entry, facts: Facts, queue: Queue, limits: Limits) -> Progress:
    again = Action.REVISE if limits.may_follow(entry.revision) else Action.ASK_AGAIN
    revoked = facts.revoked_since or facts.grant is not GrantState.ALLOWED
    if entry.held:
        return Progress(Blocker.GRANT_REVOKED, (Action.WAIT,)) if revoked else _held(entry, queue)
    if entry.keeps_answer:
        return _KEPT[entry.answer_state]._replace(
            detail=queue.occupied if entry.answer_state is AnswerState.UNVERIFIED else None
        )
    if entry.turn_state is TurnState.FAILED:
        return Progress(Blocker.TURN_FAILED, (again,))
    if revoked or facts.expired:
        return Progress(Blocker.GRANT_REVOKED if revoked else Blocker.EXPIRED, (again,))
    if entry.queued:
        return _queued(entry, queue)
    if limits.queue_has_room(queue.places_taken(entry)):
        return Progress(Blocker.NOT_ADMITTED, (Action.RETRY,))
    return _without_room(entry, queue)


def _without_room(entry: Entry, queue: Queue) -> Progress:
    steps, head = (*_to_advance(queue), Action.RETRY), queue.head
    # Others' Turns that are over budget take no places, so these are its own source's.
    is_stalled = head and head.queued and queue.over_budget_until(head)
    if is_stalled and (until := queue.over_budget_until(entry)):
        return Progress(Blocker.QUEUE_FULL, (Action.RAISE_BUDGET, *steps), until=until)
    return Progress(Blocker.QUEUE_FULL, steps)


def _held(entry: Entry, queue: Queue) -> Progress:
    if queue.holder_lost:
        return Progress(Blocker.HOLDER_LOST, (Action.RECOVER,))
    if entry.turn_state is TurnState.INTERRUPTING:
        return Progress(Blocker.STOPPING, (Action.FORCE_STOP,))
    if entry.waiting_for is not None:
        return Progress(Blocker.WAITING_FOR_OWNER, (Action.APPROVE,), detail=entry.waiting_for)
    return Progress(None, (Action.WAIT,))


def _queued(entry: Entry, queue: Queue) -> Progress:
    head, steps = queue.head, _to_advance(queue)
    ahead = head.key if head and head.key != entry.key else None
    if queue.holder_lost:
        return Progress(Blocker.HOLDER_LOST, steps)
    if queue.is_in_cycle(entry):
        return Progress(Blocker.CYCLE, (Action.END_CYCLE,), ahead)
    if until := queue.over_budget_until(entry):
        return Progress(Blocker.OVER_BUDGET, (Action.RAISE_BUDGET,), until=until)
    if head and head.held:
        return Progress(Blocker.TURN_AHEAD, steps, ahead)
    if queue.paused:
        return Progress(Blocker.PAUSED, steps, ahead, queue.pause.reason, queue.pause.until)
    if queue.occupied is not None:
        return Progress(Blocker.OCCUPIED, steps, ahead, queue.occupied)
    if not queue.served:
        return Progress(Blocker.NO_WORKER, steps, ahead)
    return Progress(Blocker.TURN_AHEAD if ahead else None, steps, ahead)


def _to_advance(queue: Queue) -> tuple[Action, ...]:
    work = Action.WORK if queue.served else Action.START_WORKER
    if queue.head and queue.head.held:
        return *_held(queue.head, queue).actions, work
    if queue.paused:
        return Action.RESUME, work
    return (work,) if queue.occupied is None else (Action.FREE_THREAD, work)
