"""What a requester's operations do to a request.

A request is its revisions' entries, oldest first. The last one is the current revision, or the
one at which it was cancelled.
"""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from peerturn.machines.errors import InvalidInput, NotFound, OperationConflict
from peerturn.machines.lifecycle import eligibility, turns
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.tables import ResultState, TurnState
from peerturn.machines.values import keys
from peerturn.machines.values.limits import Limits


class Basis(NamedTuple):
    """The revision that a correction or a cancellation was written against."""

    revision: int
    digest: str

    @classmethod
    def of(cls, entry: Entry) -> "Basis":
        return cls(entry.revision, entry.digest)


class Control(NamedTuple):
    """A `revise`, which has a brief, or a `cancel`, which has none."""

    basis: Basis
    reason: str
    brief: str | None = None


def require_same(operation_id: str, recorded: object, retried: object) -> None:
    """An operation id may be used again only for exactly what it was first used for."""
    if recorded != retried:
        raise OperationConflict(
            f"The operation id {operation_id} was already used with another recipient, source, "
            "content or basis. Use a new id, and revise a request to correct it."
        )


def require_route(entry: Entry) -> None:
    """Each revision has its own copy of the route, and the one acted on is the one that counts."""
    if not entry.route_intact:
        raise eligibility.ROUTE_MISMATCH.exception()


def create(first: Entry, facts: Facts) -> None:
    eligibility.require(facts)
    first.create_revision()


def admit(entry: Entry, limits: Limits, queued_peer_turns: int, now: float) -> None:
    """Gives a pending revision its one Turn, if the queue has room. It must be eligible."""
    if limits.queue_has_room(queued_peer_turns):
        entry.move_revision("admit")
        entry.create_turn(now)


def resume(entry: Entry, facts: Facts, now: float) -> None:
    """A retry finishes what is left undone, and only for that does it need to be eligible."""
    if entry.pending or entry.owed:
        eligibility.require(facts)
        turns.recover(entry, facts, now)


def supersede(entry: Entry, facts: Facts, basis: Basis, limits: Limits, now: float) -> None:
    """Makes way for a correction. A held Turn runs on, and is superseded at publication."""
    eligibility.require(evolve(facts, current=basis == Basis.of(entry)))
    if not limits.may_follow(entry.revision):
        raise InvalidInput(
            f"The request has reached the limit of {limits.revisions:,} revisions. "
            "Send a new request."
        )
    entry.move_revision("supersede")
    if entry.turn_state is TurnState.QUEUED:
        entry.move_turn("supersede", now)


def successor(earlier: Entry, purpose: str, digest: str) -> Entry:
    """The pending revision that follows a superseded one."""
    entry = Entry(
        key=keys.turn_key(earlier.request_id, earlier.revision + 1),
        session_id=earlier.session_id,
        message=purpose,
        revision=earlier.revision + 1,
        digest=digest,
        earlier_results=earlier.earlier_results + (earlier.result_state is not None),
        requester=earlier.requester,
        source=earlier.source,
        address=earlier.address,
    )
    entry.create_revision()
    return entry


def cancel(request: Sequence[Entry], basis: Basis, now: float) -> Entry | None:
    """Cancels a request, which needs no grant or recipient. Returns the first Turn it stopped."""
    last = request[-1]
    if last.cancelled:
        raise eligibility.CANCELLED.exception()
    if basis != Basis.of(last):
        raise eligibility.STALE.exception()
    require_route(last)
    live = [entry for entry in request if entry.held or entry.turn_state is TurnState.QUEUED]
    last.move_revision("cancel")
    for entry in live:
        turns.cancel(entry, now)
    return live[0] if live else None


def abandon(entry: Entry) -> None:
    """The source has closed. A live Turn fails at its next check; a result stays to be read."""
    entry.abandoned = entry.unanswered


def is_readable(entry: Entry) -> bool:
    return entry.unconsumed and bool(entry.route_intact)


def read(entry: Entry) -> None:
    if entry.result_state is ResultState.PUBLISHED:
        entry.move_result("read")


def consume(request: Sequence[Entry], result_key: str) -> Entry:
    for entry in request:
        if entry.result_state and entry.result_key == result_key:
            require_route(entry)
            if entry.result_state is not ResultState.CONSUMED:
                entry.move_result("consume")
            return entry
    require_route(request[-1])
    raise NotFound(f"The request has no result {result_key}. Read its results, and use their keys.")
