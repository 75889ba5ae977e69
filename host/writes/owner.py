"""What an owner does to their conversation's queue. Call inside a write."""

from peerturn.machines.lifecycle import answers, requests, turns
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.queue import Pause
from peerturn.machines.records import Turn
from peerturn.machines.values import data
from peerturn.machines.values.parties import Identity
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.writes import conversations


def submit(
    store: Store, session_id: str, key: str, text: str, sent: str | None, now: float
) -> Turn:
    """`sent` is the encoded data."""
    if entry := store.entries.by_key(key):
        turns.resubmit(entry, store.texts.data(entry), session_id, text, sent)
        return records.turn(store, entry)
    find.require_unpruned(store, key)
    find.conversation(store, session_id)
    entry = turns.submit(session_id, key, text, now, has_data=sent is not None)
    store.entries.add(entry, now)
    store.texts.add_message(entry, sent, now)
    store.queues.change_pause(session_id, Pause.after_input)
    return Turn.of(entry, data=data.decode(sent))


def observe(store: Store, session_id: str, identity: Identity, now: float) -> None:
    conversations.observe(store, session_id, identity)
    for entry in store.entries.in_lane(Lane.OWED, session_id):
        answers.verify(entry, store.grants.facts(entry, now), identified=True)
        store.entries.save(entry, now)


def stop(store: Store, entry: Entry, now: float, *, force: bool) -> None:
    turns.stop(entry, force=force, now=now)
    store.entries.save(entry, now)


def release(store: Store, entry: Entry, now: float) -> None:
    answers.release(entry, store.grants.facts(entry, now), now)
    store.entries.save(entry, now)


def dismiss(store: Store, entry: Entry, now: float) -> None:
    requests.dismiss(entry)
    store.entries.save(entry, now)
