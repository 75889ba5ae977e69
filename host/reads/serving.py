"""What there is for a worker to do. Call inside a transaction."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from peerturn.machines.errors import unless_damaged
from peerturn.machines.lifecycle import answers
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.records import Turn
from peerturn.persistence.readable import ReadableStore
from peerturn.reads import find, records
from peerturn.reads.queues import Line


def waiting_conversations(
    store: ReadableStore,
    after: str,
    through: str | None,
    executor: str | None,
    among: Sequence[str] | None,
    limit: int,
) -> list[tuple[str, object]]:
    """Those with a Turn that might start, by session id, each with a mark of how it stands."""
    return store.queues.waiting_conversations(
        after, through, executor, among, limit, store.holders.name, store.clock()
    )


def has_human_waiting(store: ReadableStore, session_id: str) -> bool:
    return store.queues.has_human_turn(session_id)


def is_only_over_budget(store: ReadableStore, session_id: str) -> bool:
    """Whether every queued Turn waits for its grant's budget."""
    known = store.conversations.get(session_id)
    if known is None:
        return False
    line = Line(store, known, store.clock())
    return all(map(line.over_budget_until, store.queues.queued(session_id)))


def unverified(
    store: ReadableStore, executor: str | None, among: Sequence[str] | None
) -> dict[str, list[str]]:
    """By conversation, the keys of the Turns whose answers wait for an observation."""
    found = defaultdict(list)
    for entry in store.entries.in_lane(Lane.OWED):
        if answers.is_unverified(entry) and _is_served(store, entry, executor, among):
            found[entry.session_id].append(entry.key)
    return dict(found)


def lost(store: ReadableStore, executor: str | None, among: Sequence[str] | None) -> list[Turn]:
    """The Turns whose holder died after reporting on them, and which are yet to be read back."""
    turns = (
        unless_damaged(partial(records.turn, store, entry), None)
        for entry in store.queues.left_running()
        if _is_served(store, entry, executor, among)
    )
    return list(filter(None, turns))


def _is_served(
    store: ReadableStore, entry: Entry, executor: str | None, among: Sequence[str] | None
) -> bool:
    known = find.conversation(store, entry.session_id)
    reserved_by = {holder for holder, _ in store.servers.reservations(known.session_id)}
    return (
        known.connected
        and executor in (None, known.identity.executor)
        and (among is None or known.session_id in among)
        and reserved_by <= {store.holders.name}
    )
