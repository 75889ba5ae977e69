"""`Runtime.verify`. It only reads, in short transactions, so it can run beside live work."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

from peerturn import directory, lookups
from peerturn.machines import audit, keys, turns
from peerturn.machines.entry import Entry
from peerturn.machines.errors import InvalidInput, StoreError
from peerturn.machines.records import Problem
from peerturn.machines.tables import GRANT, GrantState
from peerturn.persistence.connection import Row
from peerturn.persistence.journal import grant_id
from peerturn.persistence.store import Store

MOST_PROBLEMS = 1_000
_PAGE = 200
_JOURNAL_PAGE = 20_000


def verify(store: Store) -> list[Problem]:
    found = chain.from_iterable(_pages(store))
    problems = list(islice(found, MOST_PROBLEMS))
    if next(found, None):
        problems.append(Problem("store", f"There are more than these {MOST_PROBLEMS:,} problems."))
    return problems


def _pages(store: Store) -> Iterator[list[Problem]]:
    try:
        with store.reading:
            page = _problems("store", store.upkeep.sqlite_problems)
            session_ids = store.conversations.session_ids()
            last_seq = store.journal.last_seq()
        yield page
        for session_id in session_ids:
            with store.reading:
                page = _problems(session_id, partial(_of_conversation, store, session_id))
            yield page
        yield from _walk(store, store.upkeep.grants_after, _check_grant)
        yield from _walk(store, store.upkeep.entries_after, _check_entry)
        for after in range(0, last_seq, _JOURNAL_PAGE):
            with store.reading:
                seqs = store.upkeep.unaccounted_events(after, after + _JOURNAL_PAGE)
            yield [Problem("journal", f"No stored record shows event {seq}.") for seq in seqs]
    except StoreError as error:
        yield [Problem("store", f"It could not be checked to the end. {error}")]


def _walk(
    store: Store,
    rows_after: Callable[[int, int], list[Row]],
    check: Callable[[Store, Row], list[Problem]],
) -> Iterator[list[Problem]]:
    after = 0
    while True:
        with store.reading:
            rows = rows_after(after, _PAGE)
            page = [problem for row in rows for problem in check(store, row)]
        if not rows:
            return
        after = rows[-1][0]
        yield page


def _problems(subject: str, find: Callable[[], Iterator[str] | list[str]]) -> list[Problem]:
    problems = []
    try:
        for message in find():
            problems.append(Problem(subject, message))
    except (StoreError, InvalidInput) as error:
        problems.append(Problem(subject, str(error)))
    return problems


def _of_conversation(store: Store, session_id: str) -> Iterator[str]:
    known = lookups.conversation(store, session_id)
    if known.identity.sha256 != known.recipient.identity_sha256:
        yield "Its identity does not have the digest that its address names."
    if known.unavailable is not directory.unavailable(store, known):
        yield "Whether it can receive is stored wrongly. Connect it again."


def _check_grant(store: Store, row: Row) -> list[Problem]:
    grant, state, last_event, source_open = row
    messages = list(audit.replay(store.journal.chains([last_event]), {GRANT.name: state}))
    if (state == GrantState.LAPSED) == bool(source_open):
        messages.append("A grant must be lapsed exactly when its source is closed.")
    return [Problem(grant_id(grant), message) for message in messages]


def _check_entry(store: Store, row: Row) -> list[Problem]:
    entry_id, key = row
    return _problems(key, partial(_of_entry, store, entry_id))


def _of_entry(store: Store, entry_id: int) -> Iterator[str]:
    entry = store.entries.by_id(entry_id)
    assert entry is not None
    yield from audit.replay(store.journal.chains([entry.last_event]), audit.states(entry))
    successor = entry.is_peer and keys.turn_key(entry.request_id, entry.revision + 1)
    is_last = not (successor and store.entries.by_key(successor))
    yield from audit.contradictions(entry, is_last=is_last)
    if store.entries.has_unsaved_changes(entry):
        yield "It is indexed under another lane or agenda than its states call for."
    if audit.needs_output(entry):
        output = store.texts.saved_output(entry)
        if audit.needs_valid_output(entry) and (fault := turns.fault(entry, output)):
            yield f"Its saved output is no longer a valid answer: {fault}"
    if entry.is_peer:
        yield from _of_revision(store, entry)


def _of_revision(store: Store, entry: Entry) -> Iterator[str]:
    if not entry.route_intact:
        yield "Its return route is missing or disagrees with the request."
    if entry.cancelled != bool(store.texts.cancellation(entry)):
        yield "A revision must have a cancellation exactly when it is cancelled."
    sent = store.texts.input(entry)
    parent_request_id = store.sources.parent_request_id(entry.source)
    to = store.conversations.recipient(entry.address)
    if entry.digest != keys.revision_digest(
        entry.request_id, parent_request_id, to, entry.revision, sent.brief, sent.reason
    ):
        yield "Its digest does not match its source, recipient, brief and reason."
    if to.session_id != entry.session_id:
        yield "It is in another conversation than its recipient's."
    if entry.revision == 1:
        requester = store.requesters.get(entry.requester)
        if entry.request_id != keys.request_id(requester, sent.operation_id):
            yield "Its request id does not match its requester and operation id."
    elif not store.entries.by_key(keys.turn_key(entry.request_id, entry.revision - 1)):
        yield "The revision before it is missing."
