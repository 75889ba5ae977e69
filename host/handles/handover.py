"""Passes a claim from the writer's thread to a task that may be cancelled meanwhile."""

from collections.abc import Callable

from peerturn.handles.asynchronous import aside
from peerturn.handles.claim import Claim
from peerturn.reads.wait import Wait
from peerturn.writes.holder import Holder


class Handover:
    """`claim` starts a Turn, if one can start. A task that is cancelled is left holding none."""

    def __init__(self, holder: Holder, claim: Callable[[], Claim | None]) -> None:
        self._holder = holder
        self._store = holder.store
        self._claim = claim
        self._made: Claim | None = None

    async def within(self, seconds: float, session_id: str) -> Claim | None:
        if not seconds:
            return await self._attempt()
        return await Wait(self._store, self._claim, seconds, [session_id]).result_of(self._attempt)

    async def _attempt(self) -> Claim | None:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        if self._holder.has_left:  # Settling takes commits of its own.
            await asyncio.wrap_future(aside(self._store, self._holder.settle))
        try:
            return await self._store.writer.run(self._start, if_lost=self._forget)
        except BaseException as error:
            if not isinstance(error, Exception):  # It can come after the Turn has started.
                aside(self._store, self._release)
            raise

    def _start(self) -> Claim | None:
        self._made = self._claim()
        return self._made

    def _forget(self) -> None:
        self._made = None

    def _release(self) -> None:
        if self._made:
            self._made.__exit__(None, BaseException("its task was cancelled first"), None)
        self._holder.settle()
