"""`Runtime.recover`: finishing what a crash or a failure left undone, without any model."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from peerturn.machines.lifecycle import answers
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.records import Recovery, Result, Turn
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.writes import serving, turns
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")


def recover(holder: Holder, *, owed: bool = True) -> Recovery:
    """Without `owed` it looks only for a lost holder or a deadline, which need no commit."""
    holder.settle()
    store = holder.store
    sweep = _Sweep(store)
    # Usually there is nothing to do, and finding that out should not hold up a writer.
    with store.reading:
        has_work = (
            sweep.lost()
            or store.entries.keys_due(store.clock())
            or serving.lost_reservations(store)
            or (owed and sweep.publishable())
        )
    if has_work:
        with store.writing as now:
            sweep.expire(now)
            sweep.settle_lost()
            sweep.publish_owed()
            serving.end_lost_reservations(store, now)
    return Recovery(tuple(sweep.settled), tuple(sweep.published), tuple(sweep.errors.values()))


class _Sweep:
    """One pass over held and owed Turns, in which one that fails stops no other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.settled: list[Turn] = []
        self.published: list[Result] = []
        self.errors: dict[str, str] = {}

    def lost(self) -> list[Entry]:
        return self._select(Lane.HELD, lambda entry: self._store.holders.is_gone(entry.holder))

    def publishable(self) -> list[Entry]:
        facts, now = self._store.grants.facts, self._store.clock()
        return self._select(Lane.OWED, lambda entry: answers.may_recover(entry, facts(entry, now)))

    def expire(self, now: float) -> None:
        for key in self._store.entries.keys_due(now):
            with self._isolated(key):
                self.settled.append(turns.expire(self._store, key))

    def settle_lost(self) -> None:
        store = self._store
        for entry in self.lost():
            with self._isolated(entry.key):
                self.settled.append(turns.settle_lost(store, entry))
                if (after := find.held_once(store, entry.key)).result_state:
                    self.published.append(records.result(store, after))

    def publish_owed(self) -> None:
        store = self._store
        for entry in self.publishable():
            with self._isolated(entry.key):
                with store.writing as now:
                    answers.recover(entry, store.grants.facts(entry, now), now)
                    store.entries.save(entry, now)
                    result = records.result(store, entry)
                self.published.append(result)

    def _select(self, lane: Lane, wanted: Callable[[Entry], bool]) -> list[Entry]:
        entries = []
        for key in self._store.entries.keys_in_lane(lane):
            with self._isolated(key):
                if wanted(entry := find.held_once(self._store, key)):
                    entries.append(entry)
        return entries

    @contextmanager
    def _isolated(self, key: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.debug("Turn %s could not be recovered", key, exc_info=True)
            self.errors[key] = f"{key}: {turns.describe(error)}"
