"""What an owner does to their conversation's queue. Call inside a write."""

from peerturn.machines.lifecycle import answers, grants, requests, turns
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.queue import Pause
from peerturn.machines.records import Turn
from peerturn.machines.values import data
from peerturn.machines.values.parties import Identity, goes_by
from peerturn.persistence.store import Store
from peerturn.persistence.tables import erase as erasing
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


def erase(store: Store, session_id: str, now: float) -> None:
    known = store.conversations.get(session_id)
    if known is None:
        return
    for lane in (Lane.HELD, Lane.QUEUED):
        for entry in store.entries.in_lane(lane, session_id):
            stop(store, entry, now, force=True)
    store.grants.move(grants.revoke(store.grants.states(None, session_id)), now)
    for source_id, source in store.sources.naming_a_conversation():
        if source.to and goes_by(source.to, session_id, known.title):
            store.sources.set_wanted(source_id, source, session_id)
    erasing.erase(store.db, session_id)
    conversations.refresh(store, store.conversations.on_thread(known.identity))
