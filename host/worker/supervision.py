"""Watching one call of an executor's `run`, and stopping it when it should stop."""

import logging
import threading
import time
from concurrent.futures import Future
from typing import Any

from peerturn.handles.claim import Claim
from peerturn.machines.lifecycle import turns
from peerturn.worker.calls import Calls
from peerturn.worker.policy import Policy
from peerturn.writes import turns as execution
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")


class Supervision:
    """A run that must stop is interrupted, then aborted if it can be, then given up on."""

    def __init__(self, holder: Holder, calls: Calls, policy: Policy, claim: Claim) -> None:
        self._holder = holder
        self._store = holder.store
        self._calls = calls
        self._policy = policy
        self._claim = claim
        self._key = claim.turn.key
        self._deadline = time.monotonic() + policy.turn_timeout
        self._seen: object = None
        self._interrupted = self._aborted = False
        self.call = calls.run(claim)

    def is_worth_waiting_for(self, now: float, *, shutting_down: bool) -> bool:
        """Acts on deadlines, and on a stop that any process has committed."""
        if not self.call.running():  # It has returned, or an interrupt would overtake it.
            return True
        if not self._interrupted and (shutting_down or now >= self._deadline):
            self._stop(self._policy.why_stopped(timed_out=now >= self._deadline))
        elif now >= self._deadline:
            if self._aborted or not self._calls.abort(self._claim):
                logger.warning("%r ignores its interrupt, and stays held", self._claim)
                return False
            self._aborted, self._deadline = True, now + self._policy.grace
        return self._follow_the_store()

    def give_up(self) -> None:
        """Nobody waits for the run any more. Its Turn is settled if it ever does return."""
        self._interrupt()
        self.call.add_done_callback(self._settle_late)

    def _follow_the_store(self) -> bool:
        """Whether the Turn is still held. After a forced stop it is not."""
        if (version := self._store.version()) == self._seen:
            return True
        with self._store.reading:
            entry = self._store.entries.by_key(self._key)
        self._seen = version
        if entry is None or turns.should_stop(entry):
            self._interrupt()
        return entry is not None and entry.held

    def _stop(self, reason: str) -> None:
        try:
            execution.interrupt(self._store, self._key, reason)
        finally:
            self._interrupt()

    def _interrupt(self) -> None:
        if not self._interrupted:
            self._interrupted, self._deadline = True, time.monotonic() + self._policy.grace
            self._calls.interrupt(self._claim).add_done_callback(_log_failure)

    def _settle_late(self, call: Future[Any]) -> None:
        text = None if call.exception() else call.result()
        unsaved = text if isinstance(text, str) else None
        self._holder.leave(self._key, "It returned late.", unsaved)
        # On a thread of its own, since this may be the host's event loop.
        threading.Thread(target=self._holder.settle).start()


def _log_failure(interrupt: Future[Any]) -> None:
    if isinstance(error := interrupt.exception(), Exception):
        logger.error("The executor's interrupt failed", exc_info=error)
