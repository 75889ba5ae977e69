"""Waiting for any process to change the store.

SQLite has no way to wake another process, but asking whether anything was committed takes a few
microseconds. So a waiter polls that, and does real work only when the answer changes.
"""

import math
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from peerturn.machines.values.fields import SECONDS
from peerturn.persistence.store import Store

Found = TypeVar("Found")

POLL_SECONDS = 0.005
# A holder's death commits nothing, so a waiter also looks this often without a change.
RECHECK_SECONDS = 0.25


class Wait(Generic[Found]):
    """Repeats `attempt` as the store changes, until it finds something or time runs out."""

    def __init__(
        self, store: Store, attempt: Callable[[], Found | None], timeout: float | None
    ) -> None:
        self._store = store
        self._attempt = attempt
        seconds = math.inf if timeout is None else SECONDS.check("timeout", timeout)
        self._deadline = time.monotonic() + seconds
        self._seen: object = None
        self._recheck_at = 0.0

    def result(self) -> Found | None:
        while True:
            found = self._look() if self._is_worth_a_look() else None
            if found is not None or not (pause := self._pause()):
                return found
            time.sleep(pause)

    async def result_async(self) -> Found | None:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        while True:
            # In a thread, because the store may be locked and the loop must not wait for it.
            found = await asyncio.to_thread(self._look) if self._is_worth_a_look() else None
            if found is not None or not (pause := self._pause()):
                return found
            await asyncio.sleep(pause)

    def _is_worth_a_look(self) -> bool:
        return self._store.version() != self._seen or time.monotonic() >= self._recheck_at

    def _look(self) -> Found | None:
        self._seen = self._store.version()
        self._recheck_at = time.monotonic() + RECHECK_SECONDS
        return self._attempt()

    def _pause(self) -> float:
        return max(0.0, min(POLL_SECONDS, self._deadline - time.monotonic()))
