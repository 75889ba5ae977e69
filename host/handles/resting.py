"""Waiting until work is at rest: until waiting any longer would make no sense."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from peerturn.machines import progress
from peerturn.machines.errors import Busy
from peerturn.machines.lifecycle.entry import Entry
from peerturn.persistence.store import Store
from peerturn.reads.queues import is_in_cycle
from peerturn.reads.wait import Wait
from peerturn.writes import requests, turns

View = TypeVar("View")


class Rest(Generic[View]):
    """Gives `view` of the first of `names` that is at rest. `load` finds a name's last entry."""

    def __init__(
        self,
        store: Store,
        names: Sequence[str],
        load: Callable[[str], Entry],
        view: Callable[[str], View],
        timeout: float | None,
        requester: int | None = None,
    ) -> None:
        store.writing.refuse_inside("wait")
        self._store = store
        self._names = names
        self._load = load
        self._view = view
        self._timeout = timeout
        self._unannounced = requester
        self._wait = Wait(store, self._look, timeout, names)

    def result(self) -> View:
        return self._in_time(self._wait.result())

    async def result_async(self) -> View:
        return self._in_time(await self._wait.result_async())

    def _look(self) -> View | None:
        store, overdue = self._store, None
        if (requester := self._unannounced) is not None:
            self._unannounced = None
            with suppress(Busy):  # Waiting needs no lock. It only may then miss a cycle.
                requests.note_waiting(store, self._names, requester)
        with store.reading:
            for name in self._names:
                entry = self._load(name)
                if not progress.is_in_flight(entry) or is_in_cycle(store, entry):
                    return self._view(name)
                now = store.clock()
                if entry.is_due(now) or (
                    entry.is_overdue(now) and store.holders.is_gone(entry.holder)
                ):
                    if store.db.readonly:
                        return self._view(name)
                    overdue = entry
        if overdue is None:
            return None
        # A deadline must end a wait even when there is no worker to notice it.
        turns.expire(store, overdue.key)
        turns.settle_if_lost(store, overdue.session_id)
        return self._look()

    def _in_time(self, view: View | None) -> View:
        if view is None:
            what = f"{self._names[0]} is" if len(self._names) == 1 else "Each request is"
            raise TimeoutError(
                f"{what} still under way after {self._timeout:g} seconds. "
                "Wait again, or inspect it for what blocks it."
            )
        return view
