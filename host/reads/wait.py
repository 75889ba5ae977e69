"""Waiting for any process to change the store. The store's poller says when to look again."""

import math
import threading
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

from peerturn.machines.values.fields import SECONDS
from peerturn.persistence.store import Store

Found = TypeVar("Found")

# A signal that the system gives to another thread ends no wait, so Ctrl-C needs the main to stir.
_MAIN_THREAD_SECONDS = 0.25


class Wait(Generic[Found]):
    """Repeats `attempt` as the store changes, until it finds something or time runs out.

    `about` holds the session ids, request ids or Turns' keys whose events it waits for. With it,
    a crowd of waiters does not stir at every commit.
    """

    def __init__(
        self,
        store: Store,
        attempt: Callable[[], Found | None],
        timeout: float | None,
        about: Iterable[str] = (),
    ) -> None:
        self._store = store
        self._attempt = attempt
        self._about = about
        seconds = math.inf if timeout is None else SECONDS.check("timeout", timeout)
        self._deadline = time.monotonic() + seconds

    def result(self) -> Found | None:
        stirred = threading.Event()
        is_main = threading.current_thread() is threading.main_thread()
        longest = _MAIN_THREAD_SECONDS if is_main else threading.TIMEOUT_MAX
        with self._store.poller.watch(stirred.set, self._about):
            while (found := self._attempt()) is None and (left := self._left()):
                stirred.wait(min(left, longest))
                stirred.clear()
        return found

    async def result_async(self) -> Found | None:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        # In a thread, because the store may be locked and the loop must not wait for it.
        return await self.result_of(partial(asyncio.to_thread, self._attempt))

    async def result_of(self, attempt: Callable[[], Awaitable[Found | None]]) -> Found | None:
        """`result_async`, with the async form of the attempt given."""
        import asyncio

        loop, stirred = asyncio.get_running_loop(), asyncio.Event()

        def stir() -> None:
            with suppress(RuntimeError):  # The loop is closed, so nobody waits.
                loop.call_soon_threadsafe(stirred.set)

        with self._store.poller.watch(stir, self._about):
            while (found := await attempt()) is None and (left := self._left()):
                alarm = loop.call_later(left, stirred.set)
                try:
                    await stirred.wait()
                finally:
                    alarm.cancel()
                stirred.clear()
        return found

    def _left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())
