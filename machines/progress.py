"""Where a request stands, why it is not moving, and who can do what about it."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from peerturn.machines.lifecycle import eligibility
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.tables import ResultState, TurnState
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


_SENTENCES = {
    Action.ASK_AGAIN: "the requester sends a new request, from an open source",
    Action.RESTORE_ROUTE: "the operator runs verify and restores the route from a backup",
    Action.RESTORE_IDENTITY: "the owner restores the conversation's original connection",
    Action.LIST_EXECUTOR: "the host lists the conversation's executor again",
    Action.CONNECT: "the owner connects the conversation again",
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
}


class Progress(NamedTuple):
    blocked_by: Blocker | None = None
    actions: tuple[Action, ...] = ()
    """What to do, in order."""
    turn_ahead: str | None = None

    @property
    def next_step(self) -> str | None:
        sentence = "; then ".join(_SENTENCES[action] for action in self.actions)
        return f"{sentence[0].upper()}{sentence[1:]}." if sentence else None


class Queue(NamedTuple):
    """The state of the queue that a revision is in, or is waiting to join."""

    head: Entry | None
    """The held Turn, or else the first queued one."""
    holder_lost: bool
    count_peer_turns: Callable[[], int]
    """Asked only for a pending revision, since it takes as long as the queue is."""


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
    if entry.held and queue.holder_lost:
        return Progress(Blocker.HOLDER_LOST, (Action.RECOVER,))
    if entry.turn_state is TurnState.INTERRUPTING:
        return Progress(Blocker.STOPPING, (Action.FORCE_STOP,))
    if entry.cancelled:
        return Progress()
    onward = _if_eligible(entry, queue, limits)
    refusal = eligibility.check(facts)
    if refusal is None:
        return onward
    blocker, remedy = _REMEDIES[refusal]
    return Progress(blocker, (remedy,) if remedy is Action.ASK_AGAIN else (remedy, *onward.actions))


def _if_eligible(entry: Entry, queue: Queue, limits: Limits) -> Progress:
    if entry.held:
        return Progress(None, (Action.WAIT,))
    if entry.owed:
        return Progress(Blocker.RESULT_OWED, (Action.RECOVER,))
    if entry.turn_state is TurnState.FAILED:
        action = Action.REVISE if limits.may_follow(entry.revision) else Action.ASK_AGAIN
        return Progress(Blocker.TURN_FAILED, (action,))
    if entry.pending and limits.queue_has_room(queue.count_peer_turns()):
        return Progress(Blocker.NOT_ADMITTED, (Action.RETRY,))
    if entry.pending:
        return Progress(Blocker.QUEUE_FULL, (*_to_advance(queue), Action.RETRY))
    if queue.holder_lost:
        return Progress(Blocker.HOLDER_LOST, _to_advance(queue))
    if queue.head is None or queue.head.key == entry.key:
        return Progress(None, _to_advance(queue))
    return Progress(Blocker.TURN_AHEAD, _to_advance(queue), queue.head.key)


def _to_advance(queue: Queue) -> tuple[Action, ...]:
    if queue.holder_lost:
        return Action.RECOVER, Action.WORK
    if queue.head is None or not queue.head.held:
        return (Action.WORK,)
    stopping = queue.head.turn_state is TurnState.INTERRUPTING
    return Action.FORCE_STOP if stopping else Action.WAIT, Action.WORK
