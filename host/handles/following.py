"""A runtime's hooks and journal."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from inspect import iscoroutinefunction
from typing import TypeVar

from peerturn.machines.errors import InvalidInput, Pruned
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.values.fields import (
    PAGE_SIZE,
    SEQ,
    wrong_type,
)
from peerturn.persistence.sqlite.hooks import AfterCommit, BeforeCommit
from peerturn.persistence.store import Store
from peerturn.reads.wait import Wait

Before = TypeVar("Before", bound=BeforeCommit)
After = TypeVar("After", bound=AfterCommit)


class Following:
    """The part of `Runtime` through which a host follows what happens."""

    _store: Store

    def before_commit(self, hook: Before) -> Before:
        """Calls `hook(event, db)` inside the transaction. An exception rolls the call back.

        It cannot veto what already happened: saved output, or a Turn's failure, completion or
        stop. There its own writes are undone and the exception is logged.
        """
        self._store.hooks.before.append(require_function("hook", hook))
        return hook

    def after_commit(self, hook: After) -> After:
        """Calls `hook(event)` after the commit, in order. An exception is logged."""
        self._store.hooks.after.append(require_function("hook", hook))
        return hook

    def events(self, after: int | None = None, *, limit: int = 1000) -> list[Event]:
        """A page of the journal after the seq `after`, or from where it is whole.

        It raises `Pruned` if any event after `after` has been deleted.
        """
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            whole_after = self._store.settings.pruned_through()
            if after is not None and SEQ.check("after", after) < whole_after:
                raise Pruned(
                    f"Events after seq {after} have been pruned. "
                    f"Rebuild from the current state, and go on after seq {whole_after}."
                )
            return self._store.events.after(after or whole_after, limit)

    def latest_events(self, limit: int = 100) -> list[Event]:
        """The end of the journal, oldest first. `follow` goes on from the last one's seq."""
        store = self._store
        with store.reading:
            start = store.journal.last_seq() - PAGE_SIZE.check("limit", limit)
            return store.events.after(max(start, store.settings.pruned_through()), limit)

    def follow(self, after: int | None = None) -> Iterator[Event]:
        """The journal as it grows, whichever process writes it. It never ends."""
        while events := self._next_events(after).result():
            yield from events
            after = events[-1].seq

    async def follow_async(self, after: int | None = None) -> AsyncIterator[Event]:
        """`follow` for asyncio."""
        while events := await self._next_events(after).result_async():
            for event in events:
                yield event
            after = events[-1].seq

    def _next_events(self, after: int | None) -> Wait[list[Event]]:
        self._store.writing.refuse_inside("follow")
        page = partial(self.events, after)
        return Wait(self._store, lambda: page() or None, None)


Function = TypeVar("Function", bound=Callable[..., object])


def require_function(name: str, function: Function) -> Function:
    if not callable(function):
        raise wrong_type(name, "a function", function)
    if iscoroutinefunction(function):
        raise InvalidInput(f"{name} is async, and would never be awaited. Use a plain function.")
    return function
