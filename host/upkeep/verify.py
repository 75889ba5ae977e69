"""`Runtime.verify`. It only reads, on a connection of its own, so it can run beside live work."""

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
from peerturn.persistence.checksums import require_whole
from peerturn.persistence.sqlite.connection import Row
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.store import Store
from peerturn.persistence.tables.entries import require_whole_entry
from peerturn.persistence.tables.journal import grant_id
from peerturn.persistence.tables.verify import Inspection
from peerturn.reads import find
from peerturn.writes import conversations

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
            yield from _walk(store, Inspection(store.db).sources_after, _check_sources)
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


def _problems(subject: object, check: Callable[..., Iterable[str]], *args: Any) -> list[Problem]:
    messages = []
    try:
        for message in check(*args):
            messages.append(message)
    except PeerturnError as error:
        messages.append(str(error))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Damage can put any value anywhere, and finding damage is the job.
        messages.append(f"It holds a value that cannot be read: {error}.")
    return [Problem(str(subject), message) for message in messages]


def _whole(store: Store) -> Iterator[list[Problem]]:
    inspection = Inspection(store.db)

    def page(subject: str, check: Callable[..., Iterable[str]], *args: object) -> list[Problem]:
        with store.reading:
            return _problems(subject, check, *args)

    yield page("store", inspection.schema_problems)
    for table in ("sqlite_schema", "peerturn_migrations"):
        yield page("store", inspection.integrity_problems, table)
    for table in inspection.tables():
        yield page("store", inspection.integrity_problems, table)
        yield page("store", inspection.row_problems, table)
    yield page("store", _of_pruning, store)
    yield page("store", _of_counts_and_reports, inspection)
    with store.reading:
        session_ids = store.conversations.session_ids()
    for session_id in session_ids:
        yield page(session_id, _of_conversation, store, session_id)


def _of_pruning(store: Store) -> Iterator[str]:
    if store.settings.pruned_through() > store.journal.last_seq():
        yield "Its journal ends before the last event that was pruned."


def _of_counts_and_reports(inspection: Inspection) -> Iterator[str]:
    for agent_id in inspection.miscounted_agendas():
        yield f"The length of the agenda of {agent_id} is stored wrongly."
    inspection.require_intact_reports()


def _of_conversation(store: Store, session_id: str) -> Iterator[str]:
    known = find.conversation(store, session_id)
    require_whole("conversation {}", session_id, known.title)
    require_whole("why {} is paused", session_id, store.queues.pause(session_id).reason)
    if occupied := store.servers.occupied(session_id):
        require_whole("why {} is occupied", session_id, occupied[1])
    if known.identity.sha256 != known.recipient.identity_sha256:
        yield "Its identity does not have the digest that its address names."
    if store.conversations.recipient(known.address) != known.recipient:
        yield "Its address is another conversation's."
    if known.connected and session_id not in store.conversations.on_thread(known.identity):
        yield "It is indexed under another native thread than its own. Connect it again."
    if known.unavailable is not conversations.unavailable(store, known):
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
        after = onward(after, max(row[0] for row in rows))


def _check_sources(store: Store, rows: list[Row]) -> Iterator[Problem]:
    for _, name, *facts in rows:
        yield from _problems(name, _of_source, store, name, *facts)


def _of_source(store: Store, name: str, last_event: int, goal_live: bool) -> Iterator[str]:
    source = find.source(store, name)[1]
    require_whole("the purpose of source {}", name, source.purpose)
    return audit.of_source(source.state, store.events.chains([last_event]), goal_live=goal_live)


def _check_grants(store: Store, rows: list[Row]) -> Iterator[Problem]:
    for grant, *facts in rows:
        yield from _problems(grant_id(grant), _of_grant, store, *facts)


def _of_grant(
    store: Store, state: str, revoked_at: int, last_event: int, source_open: bool
) -> Iterator[str]:
    events = store.events.chains([last_event])
    return audit.of_grant(state, revoked_at, events, is_open=bool(source_open))


def _check_entries(store: Store, rows: list[Row]) -> Iterator[Problem]:
    checks = _EntryChecks(store)
    for entry_id, key in rows:
        yield from _problems(key, checks.of_entry, entry_id)


class _EntryChecks:
    """Lives for one read transaction, so what it remembers stays true."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._inspection = Inspection(store.db)
        self._route = cache(self._inspection.route)
        self._requester = cache(store.requesters.get)

    def of_entry(self, entry_id: int) -> Iterator[str]:
        store = self._store
        entry = store.entries.by_id(entry_id)
        if entry is None:
            yield "It cannot be found by its id."
            return
        require_whole_entry(entry)
        events = store.events.chains([entry.last_event])
        inherited = bool(entry.answer_state) and self._inspection.has_inherited_answer(entry_id)
        yield from audit.against_journal(entry, events, answer_inherited=inherited)
        yield from audit.contradictions(entry, is_last=not self._sibling(entry, +1))
        if store.entries.has_unsaved_changes(entry):
            yield "It is indexed under another lane, agenda or deadline than its states call for."
        if store.entries.was_pruned(entry.key):
            yield "It is stored, but also recorded as pruned."
        if entry.is_peer:
            yield from self._of_revision(entry)
        yield from self._of_texts(entry)

    def _of_texts(self, entry: Entry) -> Iterator[str]:
        """Reading a text checks its checksum."""
        texts = self._store.texts
        output = texts.saved_output(entry) if audit.needs_output(entry) else texts.output(entry)
        if output:
            yield from audit.of_output(entry, output)
        if entry.has_conclusion:
            texts.conclusion(entry)
        texts.data(entry)
        texts.report(entry)

    def _of_revision(self, entry: Entry) -> Iterator[str]:
        store = self._store
        yield from audit.of_succession(self._sibling(entry, -1), entry)
        yield from audit.of_route(entry, has_cancellation=bool(store.texts.cancellation(entry)))
        requester, is_open, granted = self._route(entry.source, entry.address)
        yield from audit.under_source(entry, requester, is_open=is_open, granted=granted)
        sent = store.texts.input(entry)
        origin = self._requester(entry.requester), *store.texts.route(entry)
        yield from audit.of_sent(entry, audit.Sent(*origin, *sent[:3]))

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
        after = onward(after, max(seqs))


def _of_events(store: Store, seqs: list[int]) -> Iterator[str]:
    """`seqs` starts with the last one of the page before."""
    pruned_through = store.settings.pruned_through()
    for seq in Inspection(store.db).stray_events(seqs[0], seqs[-1], pruned_through):
        yield f"No stored record shows event {seq}."
    for seq, following in pairwise(seqs):
        if following > (first := max(seq, pruned_through) + 1):
            yield f"Events {first} to {following - 1} are missing, and were not pruned."
