"""The store of a relay, which has to work without one."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from weakref import WeakValueDictionary

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError
from peerturn.relay.asked import Asked

PATIENCE_SECONDS = 2.0
"""How long the person is kept waiting for the store before the relay goes on without it."""


class LazyStore:
    """Opened off the loop when it is first needed, and tried again for as long as that fails.

    `command` is how the person runs peerturn on this store.
    """

    def __init__(
        self, open_runtime: Callable[[], Runtime], command: Sequence[str] = ("peerturn",)
    ) -> None:
        self._open_runtime = open_runtime
        self._opening: asyncio.Task[Runtime] | None = None
        self._slow_until = 0.0
        self._reservations: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.command = command

    def reservation(self, thread: str) -> asyncio.Lock:
        """A thread that is closed and opened again is disconnected before it is connected."""
        return self._reservations.setdefault(thread, asyncio.Lock())

    async def opened(self) -> Runtime:
        if not self._opening or (self._opening.done() and self._opening.exception()):
            self._opening = asyncio.create_task(asyncio.to_thread(self._open_runtime))
        return await asyncio.shield(self._opening)

    async def look_up(self, asked: Asked) -> Asked:
        """Adds who asked and what came of it, if the store can tell in good time."""
        began = time.monotonic()
        if began >= self._slow_until:  # A history must not wait for it once for each Turn.
            with suppress(PeerturnError, TimeoutError):
                async with asyncio.timeout(PATIENCE_SECONDS):
                    return await asyncio.to_thread(asked.looked_up, await self.opened())
            now = time.monotonic()
            self._slow_until = now + (now - began)
        return asked

    async def close(self) -> None:
        if self._opening:
            with suppress(PeerturnError):
                await asyncio.to_thread((await self._opening).close)
