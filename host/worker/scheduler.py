"""The worker's loop: one thread that never waits for an executor."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue

from peerturn.machines.errors import Busy, PeerturnError, StoreError, UsageError
from peerturn.persistence.sqlite.poller import POLL_SECONDS, RECHECK_SECONDS
from peerturn.upkeep import recover
from peerturn.worker.calls import Calls
from peerturn.worker.drains import Drains, log_error
from peerturn.worker.policy import Policy, Shutdown
from peerturn.worker.pool import Pool, contained
from peerturn.writes import serving
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")

# How late a timeout may be noticed, since time passes without a commit.
_TICK_SECONDS = 0.02
# A busy worker looks for more work inside its commits, and needs no other look so soon after one.
_LULL_SECONDS = 0.001


class Scheduler:
    """The public members are for other threads; the rest is the loop's own."""

    def __init__(self, holder: Holder, calls: Calls, policy: Policy) -> None:
        self._holder = holder
        self._store = holder.store
        self._calls = calls
        self._policy = policy
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._wake = partial(self._inbox.put, None)
        self._drains = Drains()
        self._shutdown = Shutdown()
        self._pool = Pool(holder, calls, policy, self._shutdown, self._drains, self._wake)
        self._enrolment: int | None = None
        self._ends_with: PeerturnError | None = None
        self._recovered_at: object = None
        self._unrecovered: set[str] = set()
        self._next_watch = self._next_recheck = self._lull_ends = 0.0
        self.enrolled: Future[None] = Future()
        """Done once the store says what this worker serves, or that could not be written yet."""
        self.ended: Future[None] = Future()
        for future in (self.enrolled, self.ended):
            future.set_running_or_notify_cancel()

    def begin(self) -> None:
        """Runs in the caller's context, which the executor and the hooks then see."""
        run = partial(copy_context().run, self._live)
        threading.Thread(target=run, name="peerturn-worker", daemon=True).start()

    def drained(self) -> Future[int]:
        """Done when nothing more can start, with the number of Turns run since the last drain."""
        drain = self._drains.ask()
        self._inbox.put(partial(self._begin_drain, drain))
        return drain

    def shut_down(self, patience: float) -> None:
        """Starts no more Turns, and interrupts those still running in `patience` seconds."""
        self._inbox.put(partial(self._shutdown.begin, patience))

    def _live(self) -> None:
        failure: BaseException | None = None
        try:
            with self._store.poller.watch(self._wake, eager=True):
                self._loop()
            self._holder.settle()
        except BaseException as error:
            failure = error
            self._pool.abandon()
        self._calls.close()
        if self._enrolment is not None:
            with suppress(Exception):  # Then it lapses with the runtime.
                self._store.writer.call(partial(serving.withdraw, self._store, self._enrolment))
        failure = self._ends_with or failure
        if failure and self.enrolled.done():  # In the background, nobody may be waiting for it.
            log_error("The worker has stopped", failure, logger.getChild("worker"))
        self._drains.refuse(failure or UsageError("The worker was shut down first."))
        for future in (self.enrolled, self.ended):
            if not future.done():
                future.set_exception(failure) if failure else future.set_result(None)

    def _loop(self) -> None:
        self._enrol()
        self.enrolled.set_result(None)
        self._read_inbox(wait=False)
        while self._pool.jobs or not self._shutdown.has_begun:
            try:
                self._tick()
            except BaseException as error:
                if isinstance(error, Exception) and not isinstance(error, Busy | StoreError):
                    raise
                self._drains.report(contained(error))
                self._answer_drains()
                time.sleep(RECHECK_SECONDS)
            self._read_inbox(wait=not self._has_work_ready())

    def _enrol(self) -> None:
        policy = self._policy
        enrol = partial(
            serving.enrol, self._store, policy.serves, policy.sessions, exclusive=policy.exclusive
        )
        try:
            self._enrolment = self._store.writer.call(enrol)
        except (Busy, StoreError):
            if policy.exclusive:  # Any other worker can serve meanwhile, and tries again.
                raise

    def _has_work_ready(self) -> bool:
        if self._pool.jobs:
            return bool(self._pool.writers())
        return bool(self._drains.begun) or self._shutdown.has_begun

    def _patience(self) -> float:
        if not self._pool.jobs:
            return RECHECK_SECONDS
        return _LULL_SECONDS if self._lull_ends else _TICK_SECONDS

    def _read_inbox(self, *, wait: bool) -> None:
        with suppress(Empty):
            letter = self._inbox.get(wait, self._patience())
            while True:
                if letter:
                    letter()
                letter = self._inbox.get_nowait()

    def _tick(self) -> None:
        now, pool = time.monotonic(), self._pool
        if self._holder.is_closing:
            self._end_with(UsageError("This runtime was closed under its worker."), patience=0)
        pool.collect()
        if now >= self._next_watch:
            self._next_watch = now + POLL_SECONDS / 2
            pool.supervise(now)
        if pool.commit():
            self._lull_ends = time.monotonic() + _LULL_SECONDS
        # Even a worker that is never idle must look around.
        if self._ends_with or (pool.jobs and now < min(self._lull_ends, self._next_recheck)):
            return
        self._lull_ends = 0.0
        is_last_look = bool(self._drains.begun) and not pool.jobs
        if is_last_look and pool.has_served:
            pool.has_served = False
            pool.rota.wake(everyone=True)
        if is_last_look or now >= self._next_recheck:
            self._recheck(now)
        pool.fill()
        if is_last_look and not self._shutdown.has_begun:
            self._answer_drains()

    def _recheck(self, now: float) -> None:
        """What changes without a commit: a holder dies, the store is moved, or a rest ends."""
        self._next_recheck = now + RECHECK_SECONDS
        self._pool.filled_at = None
        try:
            self._store.require_in_place()
        except StoreError as error:
            self._end_with(error, patience=math.inf)
            return
        if self._enrolment is None:
            self._enrol()
        if not self._drains.begun:
            self._pool.rota.wake()
            self._pool.arrears.wake()
        version = self._store.version()
        errors = recover.recover(self._holder, owed=version != self._recovered_at).errors
        for problem in set(errors) - self._unrecovered:
            logger.warning("A Turn could not be recovered. %s", problem)
        self._unrecovered.update(errors)
        if self._store.version() != self._recovered_at:
            self._pool.arrears.refresh()
        self._recovered_at = version

    def _end_with(self, error: PeerturnError, *, patience: float) -> None:
        self._ends_with = self._ends_with or error
        self._shutdown.begin(patience)

    def _begin_drain(self, drain: Future[int]) -> None:
        self._drains.begun.append(drain)
        self._pool.rota.wake(everyone=True)
        self._pool.arrears.wake(everyone=True)

    def _answer_drains(self) -> None:
        if self._drains.begun and not self._pool.jobs:
            self._drains.answer()
