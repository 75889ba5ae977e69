"""Starting a conversation's next Turn."""

from collections.abc import Iterator
from typing import NamedTuple

from peerturn.machines.errors import Damaged
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Turn
from peerturn.machines.values import keys
from peerturn.machines.values.answer import model_input_of_stored
from peerturn.machines.values.parties import Identity
from peerturn.persistence.sqlite.connection import damaged
from peerturn.persistence.store import Store
from peerturn.persistence.tables.entries import require_whole_entry
from peerturn.reads import records
from peerturn.reads.queues import Line
from peerturn.writes import serving
from peerturn.writes.turns import settle_lost


class Started(NamedTuple):
    entry: Entry
    turn: Turn
    identity: Identity
    """The identity that it was checked with."""
    model_input: str


def start_next(
    store: Store,
    session_id: str,
    turn_key: str | None = None,
    *,
    humans_only: bool = False,
    observed: bool = False,
) -> Started | None:
    """`observed`: the executor has just named the identity, and so must again for a result."""
    with store.writing as now:
        return start(store, session_id, now, turn_key, humans_only=humans_only, observed=observed)


def start(
    store: Store,
    session_id: str,
    now: float,
    turn_key: str | None = None,
    *,
    humans_only: bool = False,
    observed: bool = False,
) -> Started | None:
    """`start_next`, for a caller who has opened the level."""
    known = store.conversations.get(session_id)
    if known is None:
        return None
    line = Line(store, known, now)
    if line.held and line.holder_lost:
        settle_lost(store, line.held)
        line = Line(store, known, now)
    holder = serving.step_up(store, known)
    entry = holder and line.next_of(_screened(store, session_id, humans_only, now))
    if not holder or not entry:
        return None
    situation = line.situation(entry)
    if turn_key not in (None, entry.key):
        situation = situation._replace(behind=True)
    if not turns.start(entry, situation, holder, known.address, now, observed=observed):
        return None
    store.entries.save(entry, now)
    if entry.is_peer and (budget := store.grants.budget(entry)):
        store.grants.spend(budget.grant, entry, now)
    if not humans_only and store.servers.occupied(session_id):
        store.servers.set_occupied(session_id, None)
    identity = known.true_identity()
    try:
        turn = records.turn_with(store, entry, None)
        return Started(entry, turn, identity, _model_input(store, entry))
    except Damaged:
        raise Damaged(
            f"What Turn {entry.key} is to be given does not match its checksum, so it cannot "
            "start. Stop it, and the queue goes on. Then run `peerturn verify`."
        ) from None


def _screened(store: Store, session_id: str, humans_only: bool, now: float) -> Iterator[Entry]:
    for entry in store.queues.queued(session_id):
        if entry.is_peer and not humans_only:
            turns.screen(entry, store.grants.facts(entry, now), now)
            if entry.moves:
                store.entries.save(entry, now)
        if not (entry.is_peer and humans_only):
            yield entry


def _model_input(store: Store, entry: Entry) -> str:
    require_whole_entry(entry)
    if not entry.is_peer:
        return entry.message
    _, reason, brief, _ = store.texts.input(entry)
    route = store.texts.route(entry)
    # The ids and the digest have no checksum, but the digest covers them all.
    if entry.digest != keys.revision_digest(
        entry.request_id, *route, entry.revision, brief, reason
    ):
        raise damaged(f"the digest of Turn {entry.key} does not match what it says")
    return model_input_of_stored(entry.request_id, entry.revision, entry.digest, reason, brief)
