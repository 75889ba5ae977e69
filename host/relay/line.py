"""One turn at a time on a native thread, with or without the store.

The store decides the order, and its worker admits each message in its place. When it cannot, the
person's messages go without it, and it is told of them afterwards.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, Self

from peerturn.relay import words
from peerturn.relay.native import Native
from peerturn.relay.store import PATIENCE_SECONDS

Send = Callable[[], Awaitable[str]]


class Place:
    """One turn's place in the line. Its task runs it once, whoever else gives up on it."""

    def __init__(self, run: Callable[[Self], Coroutine[Any, Any, str]]) -> None:
        self.task = asyncio.create_task(run(self))
        # Without the store nobody asks how it ended, and asyncio would log that.
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        self.admitted = asyncio.Event()
        self.begun = False
        self.interrupted = False
        self.stopped = False
        """By the person, and not by a peer or the worker."""

    @classmethod
    def ended(cls) -> Self:
        """For a Turn with nothing to run."""
        return cls(lambda _: asyncio.sleep(0, ""))


class Line:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._typed: list[Place] = []
        """The person's messages that have not ended, in order."""
        self._typing_order = asyncio.Lock()
        self._holds: list[str] = []
        self._thread = asyncio.Lock()
        self._released = asyncio.Event()
        self._last: Place | None = None
        self._paused = False
        self._epilogues: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._typed or self._holds or self._epilogues) or self._thread.locked()

    @property
    def obstacle(self) -> str | None:
        """Why queued Turns had better stay queued. A person who waits must not wait for a retry."""
        if any(not place.begun for place in self._typed):
            return None
        return words.STILL_RUNNING if self._running else next(iter(self._holds), None)

    def add_typed(self, send: Send) -> Place:
        """A place for a message of the person's, which waits to be admitted."""
        place = Place(partial(self._wait_and_run, send))
        if self._paused:
            place.admitted.set()
        self._typed.append(place)
        place.task.add_done_callback(lambda _: self._typed.remove(place))
        return place

    async def run(self, send: Send, place: Place) -> str:
        """Calls `send` as soon as the thread is free."""
        async with self._thread:
            await self._clear()
            place.begun, self._last = True, place
            return await send()

    def then(self, epilogue: asyncio.Task[None]) -> None:
        """No other turn begins until it is done."""
        self._epilogues.add(epilogue)
        epilogue.add_done_callback(self._epilogues.discard)

    def hold(self, reason: str) -> None:
        self._holds.append(reason)
        self._released.clear()

    def release(self, reason: str) -> None:
        self._holds.remove(reason)
        if not self._holds:
            self._released.set()

    def withdraw(self) -> None:
        for place in self._typed:
            if not place.begun:
                place.task.cancel()

    async def stop(self) -> None:
        if place := self._running:
            place.stopped = True
            await self.interrupt(place)

    async def interrupt(self, place: Place) -> None:
        if not place.begun:
            place.task.cancel()
        elif not (place.interrupted or place.task.done()):
            place.interrupted = True
            await self._native.interrupt()

    def report(self, trouble: str | None) -> None:
        """Takes why the store cannot be used, or `None` when it can. A change is shown."""
        was_paused, self._paused = self._paused, trouble is not None
        if self._paused != was_paused:
            self._native.notify(words.RESUMED if trouble is None else words.paused(trouble))
        if self._paused:
            for place in self._typed:
                place.admitted.set()

    @property
    def _running(self) -> Place | None:
        return self._last if self._last and not self._last.task.done() else None

    async def _wait_and_run(self, send: Send, place: Place) -> str:
        async with self._typing_order:
            while not place.admitted.is_set():
                await self._wait_for_the_store(place)
            return await self.run(send, place)

    async def _wait_for_the_store(self, place: Place) -> None:
        """Only time in which the thread stands idle counts against the store."""
        async with self._thread:
            await self._clear()
        before = self._last
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await place.admitted.wait()
                return
        if self._last is before and not self._holds:
            self.report(words.NOT_STARTED)

    async def _clear(self) -> None:
        while self._epilogues or self._holds:
            await (asyncio.wait(self._epilogues) if self._epilogues else self._released.wait())
