"""`Runtime.prune`: deleting finished work in short transactions, beside live work."""

import time
from collections.abc import Callable, Iterator

from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.requests import may_be_pruned
from peerturn.machines.records import Pruning
from peerturn.persistence.sqlite.connection import Row
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.store import Store
from peerturn.upkeep.erase import finish_erasing
from peerturn.writes import serving

_PAGE = 200
# Long enough for a writer that is polling for the lock to get it.
_PAUSE_SECONDS = 0.005


def prune(
    store: Store, before: float, dry_run: bool, progress: Callable[[float], object] | None
) -> Pruning:
    with store.reading:
        end = store.journal.last_seq()
    requests = human_turns = after = 0
    while after < end:
        with store.reading if dry_run else store.writing:
            rows = store.upkeep.entries_after(after, _PAGE)
            finished = list(_finished(store, rows, before))
            if not dry_run:
                _delete(store, finished)
        requests += sum(work[0].is_peer for work in finished)
        human_turns += sum(not work[0].is_peer for work in finished)
        after = onward(after, rows[-1][0]) if len(rows) == _PAGE else end
        if progress:
            progress(min(after / end, 1.0))
        if after < end and not dry_run:
            time.sleep(_PAUSE_SECONDS)
    if not dry_run:
        while _prune_erased(store, before):
            time.sleep(_PAUSE_SECONDS)
        with store.writing:
            serving.forget_the_dead(store)
            store.holders.sweep()
        if not store.writing.is_open_here:
            finish_erasing(store)
    return Pruning(requests, human_turns)


def _finished(store: Store, rows: list[Row], before: float) -> Iterator[list[Entry]]:
    """Human Turns and whole requests, each of which had finished by then."""
    for entry_id, _ in rows:
        entry = store.entries.by_id(entry_id)
        if entry is None or entry.revision > 1:
            continue
        work = store.entries.revisions(entry) if entry.superseded else [entry]
        last_events = [each.last_event for each in work]
        if work[-1].abandoned:  # It finished when its source closed and its grant lapsed.
            grant = store.grants.find(entry.source, entry.address)
            last_events.append(grant.last_event if grant else 0)
        if may_be_pruned(work, map(store.journal.time_of, last_events), before):
            yield work


def _prune_erased(store: Store, before: float) -> bool:
    """Deletes a page of the events that erasing has left, and says whether there was one."""
    with store.writing:
        if erased := store.upkeep.erased_before(before, _PAGE):
            _note_pruned(store, max(last_event for _, last_event in erased))
        for subject, last_event in erased:
            store.upkeep.delete_erased(subject, last_event)
    return bool(erased)


def _note_pruned(store: Store, last_event: int) -> None:
    store.upkeep.delete_placeholder(store.settings.pruned_through())
    store.settings.note_pruned(last_event)


def _delete(store: Store, finished: list[list[Entry]]) -> None:
    if finished:
        _note_pruned(store, max(entry.last_event for work in finished for entry in work))
    for work in finished:
        store.upkeep.delete(work)
