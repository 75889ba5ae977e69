"""`Runtime.verify`. It only reads, on a connection of its own, so it can run beside live work."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any

from peerturn.machines.errors import PeerturnError, StoreError
from peerturn.machines.lifecycle import audit
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Problem
from peerturn.machines.values import keys
from peerturn.persistence.sqlite.connection import Row
from peerturn.persistence.store import Store
from peerturn.persistence.tables.journal import grant_id
from peerturn.persistence.tables.verify import Inspection
from peerturn.reads import find as lookups
from peerturn.writes import parties

MOST_PROBLEMS = 1_000
_PAGE = 200
_JOURNAL_PAGE = 20_000


def verify(store: Store) -> list[Problem]:
    store.gate.require_open()
    problems = list(islice(chain.from_iterable(_pages(store)), MOST_PROBLEMS + 1))
    if len(problems) > MOST_PROBLEMS:
        problems[-1] = Problem("store", f"There are more than these {MOST_PROBLEMS:,} problems.")
    return problems


def _pages(shared: Store) -> Iterator[list[Problem]]:
    """Each page is one read transaction, and none is open while it is being yielded."""
    try:
        with _apart_from(shared) as store:
            yield from _whole(store)
            yield from _walk(store, Inspection(store.db).grants_after, _check_grants)
            yield from _walk(store, store.upkeep.entries_after, _check_entries)
            yield from _journal(store)
    except StoreError as error:
        yield [Problem("store", f"It could not be checked to the end. {error}")]


def _apart_from(shared: Store) -> AbstractContextManager[Store]:
    """SQLite checks a table in one step, for which this process's other threads must not wait."""
    db = shared.db
    if db.path is None or shared.writing.is_open_here:
        return nullcontext(shared)
    return closing(
        Store(str(db.path), readonly=True, busy_timeout=db.busy_timeout, clock=time.time)
    )


def _problems(subject: object, find: Callable[..., Iterable[str]], *args: Any) -> list[Problem]:
    messages = []
    try:
        for message in find(*args):
            messages.append(message)
    except PeerturnError as error:
        messages.append(str(error))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Damage can put any value anywhere, and finding damage is the job.
        messages.append(f"It holds a value that cannot be read: {error}.")
    return [Problem(str(subject), message) for message in messages]


def _whole(store: Store) -> Iterator[list[Problem]]:
    inspection = Inspection(store.db)

    def page(subject: str, find: Callable[..., Iterable[str]], *args: object) -> list[Problem]:
        with store.reading:
            return _problems(subject, find, *args)

    yield page("store", inspection.schema_problems)
    for table in ("sqlite_schema", "peerturn_migrations"):
        yield page("store", inspection.integrity_problems, table)
    for table in inspection.tables():
        yield page("store", inspection.integrity_problems, table)
        yield page("store", inspection.row_problems, table)
    yield page("store", _of_pruning, store)
    with store.reading:
        outlived = inspection.sources_open_after_their_goal()
        session_ids = store.conversations.session_ids()
    yield [Problem("store", f"Source {each} is open, but its Goal has ended.") for each in outlived]
    for session_id in session_ids:
        yield page(session_id, _of_conversation, store, session_id)


def _of_pruning(store: Store) -> Iterator[str]:
    if store.settings.pruned_through() > store.journal.last_seq():
        yield "Its journal ends before the last event that was pruned."


def _of_conversation(store: Store, session_id: str) -> Iterator[str]:
    known = lookups.conversation(store, session_id)
    if known.identity.sha256 != known.recipient.identity_sha256:
        yield "Its identity does not have the digest that its address names."
    if store.conversations.recipient(known.address) != known.recipient:
        yield "Its address is another conversation's."
    if known.connected and session_id not in store.conversations.on_thread(known.identity):
        yield "It is indexed under another native thread than its own. Connect it again."
    if known.unavailable is not parties.unavailable(store, known):
        yield "Whether it can receive is stored wrongly. Connect it again."


def _walk(
    store: Store,
    rows_after: Callable[[int, int], list[Row]],
    check: Callable[[Store, list[Row]], Iterator[Problem]],
) -> Iterator[list[Problem]]:
    after = 0
    while True:
        with store.reading:
            rows = rows_after(after, _PAGE)
            page = list(check(store, rows))
        yield page
        if len(rows) < _PAGE:
            return
        after = max(row[0] for row in rows)


def _check_grants(store: Store, rows: list[Row]) -> Iterator[Problem]:
    for grant, *facts in rows:
        yield from _problems(grant_id(grant), _of_grant, store, *facts)


def _of_grant(store: Store, state: str, last_event: int, source_open: bool) -> Iterator[str]:
    return audit.of_grant(state, store.journal.chains([last_event]), is_open=bool(source_open))


def _check_entries(store: Store, rows: list[Row]) -> Iterator[Problem]:
    checks = _EntryChecks(store)
    for entry_id, key in rows:
        yield from _problems(key, checks.of_entry, entry_id)


class _EntryChecks:
    """Lives for one read transaction, so what it remembers stays true."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._route = cache(Inspection(store.db).route)
        self._recipient = cache(store.conversations.recipient)
        self._requester = cache(store.requesters.get)

    def of_entry(self, entry_id: int) -> Iterator[str]:
        store = self._store
        entry = store.entries.by_id(entry_id)
        if entry is None:
            yield "It cannot be found by its id."
            return
        yield from audit.against_journal(entry, store.journal.chains([entry.last_event]))
        yield from audit.contradictions(entry, is_last=not self._sibling(entry, +1))
        if store.entries.has_unsaved_changes(entry):
            yield "It is indexed under another lane or agenda than its states call for."
        if store.entries.was_pruned(entry.key):
            yield "It is stored, but also recorded as pruned."
        if entry.is_peer:
            yield from self._of_revision(entry)
        if audit.needs_output(entry):
            yield from audit.of_output(entry, store.texts.saved_output(entry))

    def _of_revision(self, entry: Entry) -> Iterator[str]:
        if not entry.route_intact:
            yield "Its return route is missing or disagrees with the request."
        if entry.cancelled != bool(self._store.texts.cancellation(entry)):
            yield "A revision must have a cancellation exactly when it is cancelled."
        yield from audit.of_succession(self._sibling(entry, -1), entry)

        parent_request_id, requester, is_open, granted = self._route(entry.source, entry.address)
        yield from audit.of_source(entry, requester, is_open=is_open)
        if not granted:
            yield "The grant that it was sent under is missing."
        to = self._recipient(entry.address)
        if to.session_id != entry.session_id:
            yield "It is in another conversation than its recipient's."

        sent = self._store.texts.input(entry)
        if entry.digest != keys.revision_digest(
            entry.request_id, parent_request_id, to, entry.revision, sent.brief, sent.reason
        ):
            yield "Its digest does not match its source, recipient, brief and reason."
        elif entry.message != json.loads(sent.brief)["purpose"]:
            yield "The message that its owner sees is not its brief's purpose."
        if entry.revision == 1 and entry.request_id != keys.request_id(
            self._requester(entry.requester), sent.operation_id
        ):
            yield "Its request id does not match its requester and operation id."

    def _sibling(self, entry: Entry, step: int) -> Entry | None:
        """The revision after this one, or the one before."""
        if not entry.is_peer or entry.revision + step < 1:
            return None
        return self._store.entries.by_key(keys.turn_key(entry.request_id, entry.revision + step))


def _journal(store: Store) -> Iterator[list[Problem]]:
    after = 0
    while True:
        with store.reading:
            seqs = Inspection(store.db).seqs_after(after, _JOURNAL_PAGE)
            page = _problems("journal", _of_events, store, [after, *seqs])
        yield page
        if len(seqs) < _JOURNAL_PAGE:
            return
        after = max(seqs)


def _of_events(store: Store, seqs: list[int]) -> Iterator[str]:
    """`seqs` starts with the last one of the page before."""
    pruned_through = store.settings.pruned_through()
    for seq in Inspection(store.db).stray_events(seqs[0], seqs[-1], pruned_through):
        yield f"No stored record shows event {seq}."
    for seq, following in pairwise(seqs):
        if following > (first := max(seq, pruned_through) + 1):
            yield f"Events {first} to {following - 1} are missing, and were not pruned."
