"""What a requester's operations do to a request.

A request is its revisions' entries, oldest first. The last one is the current revision, or the
one at which it was cancelled.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from peerturn.machines.errors import NotFound, OperationConflict
from peerturn.machines.lifecycle import answers, eligibility, turns
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.states import ResultState
from peerturn.machines.lifecycle.tables import REVISION
from peerturn.machines.values import keys
from peerturn.machines.values.limits import Limits

_FOR_EVER = 1e10  # Seconds. Much more would not be a date.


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


def create(entry: Entry, facts: Facts, expires_in: float | None, now: float) -> None:
    entry.create_revision(Situation(facts))
    entry.expires_at = None if expires_in is None else now + min(expires_in, _FOR_EVER)


def note_asker(entry: Entry, asking: int | None) -> None:
    """`asking` is the Turn that is held where its requester speaks from, which may wait for it."""
    if entry.live:
        entry.asked_in = asking


def admit(entry: Entry, facts: Facts, limits: Limits, queued_peer_turns: int, now: float) -> None:
    """Gives a pending revision its one Turn, if the queue has room."""
    situation = Situation(facts, queue_full=not limits.queue_has_room(queued_peer_turns))
    if REVISION.permits(entry.revision_state, "admit", situation):
        entry.move_revision("admit", situation)
        entry.create_turn(now)


def resume(entry: Entry, facts: Facts, now: float) -> None:
    """A retry finishes what is left undone, and only for that does it need to be eligible."""
    if entry.pending or entry.owed:
        eligibility.require(facts)
        answers.recover(entry, facts, now)


def supersede(entry: Entry, facts: Facts, basis: Basis, limits: Limits, now: float) -> Facts:
    """Makes way for a correction, and gives its facts.

    A held Turn runs on, and is superseded at publication.
    """
    _require_uncancelled(entry)
    facts = evolve(eligibility.of_successor(facts), current=basis == Basis.of(entry))
    reached = None if limits.may_follow(entry.revision) else limits.revisions
    entry.move_revision("supersede", Situation(facts, at_revision_limit=reached))
    if entry.queued:
        entry.move_turn("supersede", Situation(evolve(facts, current=False)), now)
    answers.give_up(entry)
    return facts


def successor(earlier: Entry, purpose: str, digest: str) -> Entry:
    """The revision that follows a superseded one, yet to be created."""
    return Entry(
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


def cancel(request: Sequence[Entry], facts: Facts, basis: Basis, now: float) -> Entry | None:
    """Cancels a request, which needs no grant or recipient. Returns the first Turn it stopped."""
    last = request[-1]
    _require_uncancelled(last)
    last.move_revision("cancel", Situation(evolve(facts, current=basis == Basis.of(last))))
    answers.give_up(last)
    live = [entry for entry in request if entry.live]
    for entry in live:
        turns.cancel(entry, now)
    return live[0] if live else None


def dismiss(entry: Entry) -> None:
    """The owner has seen that it failed. Its requester can still revise it."""
    if not entry.dismissed:
        cause = entry.cause if entry.unanswered and not entry.live else None
        entry.move_revision("dismiss", Situation(cause=cause, answer_owed=entry.owed))


def _require_uncancelled(entry: Entry) -> None:
    if entry.cancelled:
        raise eligibility.CANCELLED.exception()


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


def may_be_pruned(
    request: Sequence[Entry], changed_at: Iterable[float | None], before: float
) -> bool:
    """`changed_at` has the times of its last events. One that is unknown keeps the request."""
    is_old = (at is not None and at < before for at in changed_at)
    return all(entry.finished for entry in request) and all(is_old)
