"""The writes that take a started Turn to its end: load, ask the rules, store.

Each function is one level of a transaction. Alone it commits; a worker puts several in one commit.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Concatenate, ParamSpec

from peerturn.machines.errors import Busy, PeerturnError, Pruned, unless_damaged
from peerturn.machines.lifecycle import answers, turns
from peerturn.machines.lifecycle.answers import Verdict
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.queue import Failure, Pause
from peerturn.machines.lifecycle.states import Cause
from peerturn.machines.records import Turn
from peerturn.machines.values.output import Output
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.reads.queues import Line

Arguments = ParamSpec("Arguments")

logger = logging.getLogger("peerturn")

_HOLDER_LOST = "The process that ran it ended before it saved any output."


def _ends_a_run(
    write: Callable[Concatenate[Store, str, Arguments], Turn],
) -> Callable[Concatenate[Store, str, Arguments], Turn]:
    """A holder that makes this write is done with the thread, even if the Turn has been erased."""

    @wraps(write)
    def ending(
        store: Store, key: str, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Turn:
        try:
            return write(store, key, *args, **kwargs)
        except Pruned:
            with store.writing:
                store.queues.end_erased_run(key)
            raise

    return ending


@_ends_a_run
def save_output(store: Store, key: str, text: str, *, may_complete: bool) -> Turn:
    with store.writing as now:
        entry = find.held_once(store, key)
        output = Output.keep(text, store.settings.limits().output_bytes)
        turns.save_output(entry, output, now, may_complete=may_complete)
        if not store.texts.add_output(entry, output):
            turns.resave(store.texts.saved_output(entry), output)
        elif turns.may_be_read_back(entry):
            _keep_answer(store, entry, output, now, unobserved=bool(entry.observed))
            answers.recover(entry, store.grants.facts(entry, now), now)
        _save_after_run(store, entry, None, now)
        return records.turn_with(store, entry, output)


def add_late_output(store: Store, key: str, text: str | None) -> None:
    """Saves what an executor read back, if anything, of a Turn whose holder was lost."""
    with store.writing as now:
        entry = find.held_once(store, key)
        if text is not None and store.texts.output(entry) is None:
            save_output(store, key, text, may_complete=False)
            entry = find.held_once(store, key)
        entry.left_running = False
        store.entries.save(entry, now)


def publish(
    store: Store, key: str, *, observed: bool = False, unobserved_because: str | None = None
) -> Turn:
    """Judges saved output. If the result cannot be written the Turn fails, and this raises.

    `observed`: an identity has been observed, and recorded, since the output was saved.
    `unobserved_because`: that was tried, and failed.
    """
    judged, doubt = False, None
    try:
        with store.writing as now:
            entry = find.held_once(store, key)
            if not turns.awaits_publication(entry):
                turns.publish_nothing(entry, now)
                store.entries.save(entry, now)
                return records.turn(store, entry)
            judged = True
            doubt = turns.why_unobserved(entry, observed=observed, failure=unobserved_because)
            output = store.texts.saved_output(entry)
            verdict = answers.judge(entry, output)
            turns.publish(entry, store.grants.facts(entry, now), verdict, doubt, now)
            _add_conclusion(store, entry, verdict, output)
            store.entries.save(entry, now)
            return records.turn_with(store, entry, output)
    except Exception as error:
        if judged and not isinstance(error, Busy):
            with suppress(PeerturnError):  # Then it stays saved, and a later try publishes it.
                _fail_to_write(store, key, describe(error), unobserved=doubt is not None)
        raise


def _fail_to_write(store: Store, key: str, detail: str, *, unobserved: bool) -> None:
    with store.writing as now:
        entry = find.held_once(store, key)
        turns.fail(entry, Cause.RESULT_WRITE_FAILED, detail, now)
        _keep_answer(store, entry, _usable_output(store, entry), now, unobserved=unobserved)
        store.entries.save(entry, now)


@_ends_a_run
def fail(store: Store, key: str, failure: Failure, partial_reply: str | None = None) -> Turn:
    """`partial_reply` is kept for a human Turn, as far as its model had got."""
    with store.writing as now:
        entry = find.held_once(store, key)
        if partial_reply and entry.held and not entry.is_peer:
            limit = store.settings.limits().output_bytes
            store.texts.add_output(entry, Output.keep(partial_reply, limit))
        output = _usable_output(store, entry)
        had_output = turns.awaits_publication(entry)
        turns.fail(entry, failure.cause, failure.detail, now)
        if had_output:
            _keep_answer(store, entry, output, now, unobserved=bool(entry.observed))
        _save_after_run(store, entry, failure, now)
        return records.shown_turn(store, entry)


def _usable_output(store: Store, entry: Entry) -> Output | None:
    """Damaged output counts as none, for a Turn that must end or else block its queue."""
    return unless_damaged(lambda: store.texts.output(entry), None)


def _keep_answer(
    store: Store, entry: Entry, output: Output | None, now: float, *, unobserved: bool
) -> None:
    if output is not None and entry.answer_state is None:
        verdict = answers.judge(entry, output)
        answers.keep(entry, store.grants.facts(entry, now), verdict, unobserved=unobserved)
        _add_conclusion(store, entry, verdict, output)


def _add_conclusion(store: Store, entry: Entry, verdict: Verdict, output: Output) -> None:
    if verdict.conclusion and entry.has_conclusion:
        store.texts.add_conclusion(entry, verdict.conclusion, output)


def _save_after_run(store: Store, entry: Entry, said: Failure | None, now: float) -> None:
    def after(pause: Pause) -> Pause:
        person_waiting = pause.people_first and store.queues.has_human_turn(entry.session_id)
        return pause.after(entry, said, now, person_waiting=person_waiting)

    store.queues.change_pause(entry.session_id, after)
    store.entries.save(entry, now)


def interrupt(store: Store, key: str, cause: Cause, reason: str) -> None:
    with store.writing as now:
        entry = find.held_once(store, key)
        turns.interrupt(entry, cause, reason, now)
        store.entries.save(entry, now)


def expire(store: Store, key: str) -> Turn:
    with store.writing as now:
        entry = find.held_once(store, key)
        turns.expire(entry, now)
        store.entries.save(entry, now)
        return records.shown_turn(store, entry)


def verify(store: Store, keys: Sequence[str], *, identified: bool) -> None:
    """Publishes the answers of these Turns, whose conversation has been observed since."""
    with store.writing as now:
        for entry in filter(None, map(store.entries.by_key, keys)):
            facts = store.grants.facts(entry, now)
            answers.verify(entry, facts, identified=identified)
            answers.recover(entry, facts, now)
            store.entries.save(entry, now)


def report(store: Store, key: str, encoded: str) -> None:
    with store.writing as now:
        entry = find.held_once(store, key)
        entry.has_report = True
        store.texts.set_report(entry, encoded)
        store.entries.save(entry, now)


def wait_for_owner(store: Store, key: str, reason: str | None) -> None:
    with store.writing as now:
        if entry := store.entries.by_key(key):
            turns.wait_for_owner(entry, reason)
            store.entries.save(entry, now)


@_ends_a_run
def settle(
    store: Store,
    key: str,
    cause: Cause,
    detail: str,
    *,
    observed: bool = False,
    unobserved_because: str | None = None,
) -> Turn:
    """Ends a Turn that nobody will run further. Saved output is published, not wasted."""
    with store.writing:
        if turns.awaits_publication(find.held_once(store, key)):
            try:
                return publish(store, key, observed=observed, unobserved_because=unobserved_because)
            except Exception:
                logger.exception("The result of Turn %s could not be written", key)
        return fail(store, key, Failure(cause, detail))


def settle_lost(store: Store, entry: Entry) -> Turn:
    store.holders.tidy(entry.holder)
    with store.writing as now:
        turns.lose_holder(entry)
        store.entries.save(entry, now)
    return settle(store, entry.key, Cause.HOLDER_LOST, _HOLDER_LOST)


def settle_if_lost(store: Store, session_id: str) -> None:
    """Settles the Turn that is held on a conversation's thread, if its holder is gone."""
    with store.writing as now:
        known = store.conversations.get(session_id)
        if known and (line := Line(store, known, now)).holder_lost and line.held:
            settle_lost(store, line.held)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
