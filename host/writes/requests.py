"""The requester's operations that change a request. Call each inside a write."""

from collections.abc import Sequence
from itertools import pairwise

from peerturn.machines.lifecycle import requests
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.requests import Basis, Control
from peerturn.machines.records import Receipt
from peerturn.machines.values import keys
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.parties import Recipient
from peerturn.persistence.store import Store
from peerturn.persistence.tables.texts import Input
from peerturn.reads import find, records
from peerturn.reads.queues import Line


def request(
    store: Store,
    requester: int,
    request_id: str,
    parent_request_id: str,
    to: Recipient,
    operation_id: str,
    brief: Brief,
    expires_in: float | None,
    now: float,
) -> Receipt:
    sent = Input(operation_id, keys.FIRST_REASON, brief.canonical, now)
    digest = keys.revision_digest(request_id, parent_request_id, to, 1, sent.brief, sent.reason)
    key = keys.turn_key(request_id)
    if store.entries.was_used(key):
        entries = find.request(store, request_id)
        requests.require_same(operation_id, entries[0].digest, digest)
        return _resume(store, entries[-1], now)

    source, address = store.grants.resolve(parent_request_id, to)
    entry = Entry(
        key=key,
        session_id=to.session_id,
        message=brief.purpose,
        revision=1,
        digest=digest,
        requester=requester,
        source=source,
        address=address,
    )
    return _add(store, entry, store.grants.facts(entry, now), sent, expires_in)


def revise(
    store: Store,
    entries: Sequence[Entry],
    operation_id: str,
    basis: Basis,
    brief: Brief,
    reason: str,
    expires_in: float | None,
    now: float,
) -> Receipt:
    last = entries[-1]
    if _is_retry(store, entries, operation_id, Control(basis, reason, brief.canonical)):
        return _resume(store, last, now)

    limits = store.settings.limits()
    facts = requests.supersede(last, store.grants.facts(last, now), basis, limits, now)
    store.entries.save(last, now)
    digest = keys.revision_digest(
        last.request_id, *store.texts.route(last), last.revision + 1, brief.canonical, reason
    )
    entry = requests.successor(last, brief.purpose, digest)
    return _add(store, entry, facts, Input(operation_id, reason, brief.canonical, now), expires_in)


def cancel(
    store: Store, entries: Sequence[Entry], operation_id: str, basis: Basis, reason: str, now: float
) -> Receipt:
    last = entries[-1]
    if _is_retry(store, entries, operation_id, Control(basis, reason)):
        return records.receipt(last, replayed=True)

    stopped = requests.cancel(entries, store.grants.facts(last, now), basis, now)
    for entry in reversed(entries):  # The cancellation first, then what follows from it.
        store.entries.save(entry, now)
    store.texts.add_cancellation(last, operation_id, reason, now)
    return records.receipt(last, replayed=False, stopped=stopped)


def _is_retry(store: Store, entries: Sequence[Entry], operation_id: str, control: Control) -> bool:
    recorded = None
    for earlier, entry in pairwise(entries):
        if (sent := store.texts.input(entry)).operation_id == operation_id:
            recorded = Control(Basis.of(earlier), sent.reason, sent.brief)
    cancellation = records.cancellation(store, entries[-1])
    if cancellation and cancellation.operation_id == operation_id:
        recorded = Control(Basis.of(entries[-1]), cancellation.reason)
    if recorded:
        requests.require_same(operation_id, recorded, control)
    return recorded is not None


def _add(
    store: Store, entry: Entry, facts: Facts, sent: Input, expires_in: float | None
) -> Receipt:
    now = sent.created_at
    requests.create(entry, facts, expires_in, now)
    _admit(store, entry, facts, now)
    store.entries.add(entry, now)
    store.texts.add_input(entry, sent)
    return records.receipt(entry, replayed=False)


def _resume(store: Store, entry: Entry, now: float) -> Receipt:
    facts = store.grants.facts(entry, now)
    requests.resume(entry, facts, now)
    _admit(store, entry, facts, now)
    store.entries.save(entry, now)
    return records.receipt(entry, replayed=True)


def _admit(store: Store, entry: Entry, facts: Facts, now: float) -> None:
    if entry.pending:
        limits, taken = store.settings.limits(), store.queues.length(entry.session_id)
        if not limits.queue_has_room(taken):  # Only then is a closer count worth its time.
            line = Line(store, find.conversation(store, entry.session_id), now)
            taken = line.places_taken(entry)
        requests.admit(entry, facts, limits, taken, now)
    requests.note_asker(entry, asking_turn(store, entry.requester))


def asking_turn(store: Store, requester: int) -> int | None:
    """The Turn that is held in the conversation that a requester speaks from."""
    session_id = store.requesters.speaks_from(requester)
    return store.queues.held_id(session_id) if session_id else None


def note_waiting(store: Store, request_ids: Sequence[str], requester: int) -> None:
    """Notes which Turn now waits for these requests. It writes only if that is news."""
    with store.reading:
        asking = asking_turn(store, requester)
        if asking is None or store.db.readonly:
            return
        last = (find.request(store, each, requester)[-1] for each in request_ids)
        stale = [entry.key for entry in last if entry.live and entry.asked_in != asking]
    if stale:
        with store.writing as now:
            for entry in filter(None, map(store.entries.by_key, stale)):
                requests.note_asker(entry, asking)
                store.entries.save(entry, now)
