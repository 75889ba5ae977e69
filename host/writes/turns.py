"""The writes that take a Turn from the queue to its end: load, ask the rules, store.

Each function is one level of a transaction. Alone it commits; a worker puts several in one commit.
"""

import logging
from contextlib import suppress
from typing import NamedTuple

from peerturn.machines.errors import Busy, PeerturnError
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.tables import Cause
from peerturn.machines.records import Turn
from peerturn.machines.values.answer import model_input
from peerturn.machines.values.output import Output
from peerturn.persistence.store import Store
from peerturn.reads import find, records

logger = logging.getLogger("peerturn")

_HOLDER_LOST = "The process that ran it ended before it saved any output."


class Started(NamedTuple):
    entry: Entry
    """Later calls may move it, so only its fixed fields are to be read."""
    turn: Turn
    identity: str
    """The identity that it was checked with, encoded."""
    model_input: str


def start_next(
    store: Store, session_id: str, turn_key: str | None = None, *, humans_only: bool = False
) -> Started | None:
    with store.writing as now:
        return _start_next(store, session_id, turn_key, humans_only, now)


def _start_next(
    store: Store, session_id: str, turn_key: str | None, humans_only: bool, now: float
) -> Started | None:
    head = store.entries.head(session_id)
    if head and head.held and store.holders.is_gone(head.holder):
        settle_lost(store, head)
        head = store.entries.head(session_id)
    identity = store.conversations.connected_identity(session_id)
    if head is None or head.held or identity is None:
        return None
    entry = _first_eligible(store, head, humans_only, now)
    if entry is None or turn_key not in (None, entry.key):
        return None
    turns.start(entry, store.holders.own(), now)
    store.entries.save(entry, now)
    return Started(entry, Turn.of(entry), identity, _model_input(store, entry))


def _model_input(store: Store, entry: Entry) -> str:
    if not entry.is_peer:
        return entry.message
    sent = store.texts.input(entry)
    return model_input(entry.request_id, entry.revision, entry.digest, sent.reason, sent.brief)


def _first_eligible(
    store: Store, entry: Entry | None, humans_only: bool, now: float
) -> Entry | None:
    while entry and entry.is_peer:
        if not humans_only and turns.screen(entry, store.grants.facts(entry), now):
            break
        store.entries.save(entry, now)
        entry = store.entries.behind(entry)
    return entry


def save_output(store: Store, key: str, text: str, *, may_complete: bool) -> Turn:
    with store.writing as now:
        entry = find.held_once(store, key)
        output = Output.keep(text, store.settings.limits().output_bytes)
        if may_complete and not entry.is_peer:
            turns.complete(entry, output, now)
        else:
            turns.save_output(entry, now)
        if not store.texts.add_output(entry, output):
            turns.resave(store.texts.saved_output(entry), output)
        store.entries.save(entry, now)
        return Turn.of(entry, output.text)


def publish(store: Store, key: str) -> Turn:
    """Judges saved output. If the result cannot be written the Turn fails, and this raises."""
    judged = False
    try:
        with store.writing as now:
            entry = find.held_once(store, key)
            if not turns.awaits_publication(entry):
                turns.publish_nothing(entry, now)
                store.entries.save(entry, now)
                return records.turn(store, entry)
            judged = True
            output = store.texts.saved_output(entry)
            turns.publish(entry, store.grants.facts(entry), output, now)
            store.entries.save(entry, now)
            return Turn.of(entry, output.text)
    except Exception as error:
        if judged and not isinstance(error, Busy):
            with suppress(PeerturnError):  # Then it stays saved, and a later try publishes it.
                fail(store, key, Cause.RESULT_WRITE_FAILED, describe(error))
        raise


def fail(store: Store, key: str, cause: Cause, detail: str) -> Turn:
    with store.writing as now:
        entry = find.held_once(store, key)
        output = store.texts.output(entry)
        turns.fail(entry, cause, detail, output, now)
        store.entries.save(entry, now)
        return Turn.of(entry, output.text if output else None)


def interrupt(store: Store, key: str, reason: str) -> None:
    with store.writing as now:
        entry = find.held_once(store, key)
        turns.interrupt(entry, reason, now)
        store.entries.save(entry, now)


def settle(store: Store, key: str, cause: Cause, detail: str) -> Turn:
    """Ends a Turn that nobody will run further. Saved output is published, not wasted."""
    with store.writing:
        if turns.awaits_publication(find.held_once(store, key)):
            try:
                return publish(store, key)
            except Exception:
                logger.exception("The result of Turn %s could not be written", key)
        return fail(store, key, cause, detail)


def settle_lost(store: Store, entry: Entry) -> Turn:
    store.holders.tidy(entry.holder)
    return settle(store, entry.key, Cause.HOLDER_LOST, _HOLDER_LOST)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
