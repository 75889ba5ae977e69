"""Watching one call of an executor, and stopping it when it should stop."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from peerturn.handles.claim import Claim
from peerturn.machines.errors import NotFound, Pruned
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.states import Cause
from peerturn.persistence.store import Store
from peerturn.reads import serving
from peerturn.worker.calls import Calls
from peerturn.worker.policy import SHUT_DOWN, Policy, Shutdown
from peerturn.worker.steps import Ask
from peerturn.writes import turns as execution

logger = logging.getLogger("peerturn")

# How long a question to the executor may keep a person waiting, and how long it may take at all.
_SLOW_SECONDS = 5.0
_HUNG_SECONDS = 120.0
# A gap this long between two looks means that the worker itself was held up, or suspended.
_AWAY_SECONDS = 0.5


class Supervision:
    """A run that must stop is interrupted, then aborted if it can be, then given up on."""

    def __init__(self, store: Store, calls: Calls, policy: Policy, claim: Claim) -> None:
        self._store = store
        self._calls = calls
        self._policy = policy
        self._claim = claim
        self._key = claim.turn.key
        self._entry: Entry | None = None
        self._seen: object = None
        self._watched_at = time.monotonic()
        self._time_left = policy.turn_timeout
        self._obey_by = math.inf
        self._aborted = self._reprieved = False
        self.takes_a_place = True
        """In the pool. A Turn that waits for its owner does not."""
        self.call = calls.run(claim)

    def is_worth_waiting_for(self, now: float, shutdown: Shutdown) -> bool:
        """Acts on deadlines, and on a stop that any process has committed."""
        if not self.call.running():  # It has returned, or an interrupt would overtake it.
            return True
        self._count_time(now)
        if (version := self._store.version()) != self._seen:
            with self._store.reading:
                self._entry = self._store.entries.by_key(self._key)
            self._seen = version
        if self._entry is None or not self._entry.held:  # Its stop was forced, or it was erased.
            return False
        self.takes_a_place = self._entry.waiting_for is None
        if self._obey_by == math.inf:
            self._interrupt_if_due(self._entry, shutdown)
        elif now >= self._obey_by:
            if self._aborted or not self._calls.abort(self.call):
                logger.warning("%r ignores its interrupt, and stays held", self._claim)
                return False
            self._aborted, self._obey_by = True, now + self._policy.grace
        return True

    def interrupt(self) -> None:
        if self._obey_by == math.inf:
            self._obey_by = time.monotonic() + self._policy.grace
            self._calls.interrupt(self._claim).add_done_callback(_log_failure)

    def _count_time(self, now: float) -> None:
        gap, self._watched_at = now - self._watched_at, now
        if self.takes_a_place:
            self._time_left -= gap
        # The model may have finished meanwhile, and its executor needs a moment to say so.
        if gap > _AWAY_SECONDS and self._time_left < _AWAY_SECONDS and not self._reprieved:
            self._time_left, self._reprieved = _AWAY_SECONDS, True

    def _interrupt_if_due(self, entry: Entry, shutdown: Shutdown) -> None:
        store, clock = self._store, self._store.clock()
        write: Callable[[], object]
        if entry.is_due(clock):
            write = partial(execution.expire, store, self._key)
        elif turns.should_stop(entry, clock):
            self.interrupt()
            return
        elif self._time_left <= 0:
            reason = f"It timed out after {self._policy.turn_timeout:g} seconds."
            write = partial(execution.interrupt, store, self._key, Cause.TIMED_OUT, reason)
        elif shutdown.interrupts:
            write = partial(execution.interrupt, store, self._key, Cause.SHUTDOWN, SHUT_DOWN)
        else:
            return
        try:
            with suppress(NotFound, Pruned):  # It has just been erased.
                store.writer.call(write)
        finally:
            self.interrupt()


class Inquiry:
    """A question to the executor. A slow one holds up neither the pool nor a person."""

    def __init__(
        self, store: Store, calls: Calls, policy: Policy, ask: Ask, session_id: str, *, hung: bool
    ) -> None:
        """`hung`: the last question here got no answer, so a person waits less for this one."""
        self._store = store
        self._policy = policy
        self._session_id = session_id
        self._patience = _SLOW_SECONDS / 10 if hung else _SLOW_SECONDS
        self._since = time.monotonic()
        self._seen: object = None
        self.ask = ask
        self.takes_a_place = True
        self.call = calls.ask(ask.question, ask.about)

    def is_worth_waiting_for(self, now: float, shutdown: Shutdown) -> bool:
        if self.call.done():
            return True
        waited, held = now - self._since, self.ask.held
        if waited >= min(self._policy.turn_timeout, _HUNG_SECONDS):
            return False
        # With an answer at stake it has the time that an interrupted run has.
        if shutdown.interrupts and waited >= self._policy.grace:
            return False
        if shutdown.has_begun and not held:
            return False
        self.takes_a_place = waited < self._patience
        if (seen := (self._store.version(), self.takes_a_place)) == self._seen:
            return True
        with self._store.reading:
            if held and not ((entry := self._store.entries.by_key(held)) and entry.held):
                return False
            self._seen = seen
            return self.takes_a_place or not serving.has_human_waiting(
                self._store, self._session_id
            )


def _log_failure(interrupt: Future[Any]) -> None:
    if isinstance(error := interrupt.exception(), Exception):
        logger.error("The executor's interrupt failed", exc_info=error)
