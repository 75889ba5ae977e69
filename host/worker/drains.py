"""The callers who wait for a worker to run out of work."""

import logging
import threading
from concurrent.futures import Future

from peerturn.machines.errors import PeerturnError

logger = logging.getLogger("peerturn")


def log_error(what: str, error: BaseException, to: logging.Logger = logger) -> None:
    """Our own errors say what to do, and need no traceback."""
    to.error("%s: %s", what, error, exc_info=None if isinstance(error, PeerturnError) else error)


class Drains:
    """`ask` is for any thread; the rest is the scheduler's own."""

    def __init__(self) -> None:
        self.begun: list[Future[int]] = []
        """Those asked before the scheduler's next look, which is therefore their answer."""
        self.served = 0
        self._error: Exception | None = None
        self._lock = threading.Lock()
        self._unanswered: set[Future[int]] = set()
        self._refusal: BaseException | None = None

    def ask(self) -> Future[int]:
        drain: Future[int] = Future()
        drain.set_running_or_notify_cancel()
        with self._lock:
            if self._refusal is None:
                self._unanswered.add(drain)
            else:
                drain.set_exception(self._refusal)
        return drain

    def report(self, error: Exception) -> None:
        """Logs an error that the worker outlives. The first that a drain meets is its answer."""
        log_error("A Turn could not go on", error)
        if self.begun and self._error is None:
            self._error = error

    def answer(self) -> None:
        with self._lock:
            self._unanswered.difference_update(self.begun)
        for drain in self.begun:
            if self._error is None:
                drain.set_result(self.served)
            else:
                drain.set_exception(self._error)
        self.begun, self.served, self._error = [], 0, None

    def refuse(self, error: BaseException) -> None:
        """The scheduler has ended, so this is the answer to every drain from now on."""
        with self._lock:
            self._refusal = error
        for drain in self._unanswered:
            drain.set_exception(error)
