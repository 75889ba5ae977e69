"""The worker's loop. One thread does all its writing, and never waits for an executor."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from attrs import define

from peerturn.handles.claim import Claim
from peerturn.machines.errors import Busy, PeerturnError, StoreError, UsageError
from peerturn.reads.wait import POLL_SECONDS, RECHECK_SECONDS
from peerturn.upkeep import recover
from peerturn.worker.calls import Calls
from peerturn.worker.drains import Drains
from peerturn.worker.job import Observe, Run, Script, Step, Write, serve
from peerturn.worker.policy import Policy
from peerturn.worker.rota import Rota
from peerturn.worker.supervision import Supervision
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")


@define(eq=False)
class _Job:
    session_id: str
    mark: object
    script: Script
    step: Step | None = None
    call: Future[Any] | None = None
    """The executor's call that it is waiting for."""
    supervision: Supervision | None = None
    """While that call is `run`."""
    observe_by: float = math.inf

    @property
    def is_leaving(self) -> bool:
        return isinstance(self.step, Write) and self.step.last


class Scheduler:
    """`drained`, `shut_down` and `ended` are for other threads; the rest is the loop's own."""

    def __init__(self, holder: Holder, calls: Calls, policy: Policy) -> None:
        self._holder = holder
        self._store = store = holder.store
        self._calls = calls
        self._policy = policy
        self._rota = Rota(store, policy.serves, policy.sessions)
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._jobs: list[_Job] = []
        self._drains = Drains()
        self._interrupt_at = math.inf
        """When a shutdown stops waiting for running Turns. Infinite until one begins."""
        self._dispatched_at: object = None
        self._recovered_at: object = None
        self._unrecovered: set[str] = set()
        self._next_watch = self._next_recheck = 0.0
        self.ended: Future[None] = Future()
        self.ended.set_running_or_notify_cancel()
        threading.Thread(target=self._live, name="peerturn-worker", daemon=True).start()

    def drained(self) -> Future[int]:
        """Done when nothing more can start, with the number of Turns run since the last drain."""
        drain = self._drains.ask()
        self._inbox.put(partial(self._begin_drain, drain))
        return drain

    def shut_down(self, *, at_once: bool) -> None:
        self._inbox.put(partial(self._begin_shutdown, 0 if at_once else self._policy.grace))

    def _live(self) -> None:
        try:
            while self._jobs or self._may_start():
                self._read_inbox()
                try:
                    self._tick()
                except (Busy, StoreError) as error:
                    self._report(error)
                    self._answer_drains()
                    time.sleep(RECHECK_SECONDS)
            self._holder.settle()
        except BaseException as error:
            logger.exception("The worker has stopped")
            self._leave_jobs()
            self._drains.refuse(error)
            self.ended.set_exception(error)
        else:
            self._drains.refuse(UsageError("The worker was shut down first."))
            self.ended.set_result(None)
        finally:
            self._calls.close()

    def _read_inbox(self) -> None:
        with suppress(Empty):
            if not self._writers() and (self._jobs or not self._drains.begun):
                self._inbox.get(timeout=POLL_SECONDS)()
        while not self._inbox.empty():
            self._inbox.get()()

    def _tick(self) -> None:
        now = time.monotonic()
        if now >= self._next_watch:
            self._next_watch = now + POLL_SECONDS / 2
            self._watch(now)
        if self._writers():
            self._commit()
            if now < self._next_recheck:  # Even a worker that is never idle must look around.
                return
        is_last_look = bool(self._drains.begun) and not self._jobs
        if is_last_look or now >= self._next_recheck:
            self._recheck(now)
        if (version := self._store.version()) != self._dispatched_at:
            self._dispatched_at = version
            with self._store.reading:
                self._dispatch()
        if is_last_look:
            self._answer_drains()

    def _recheck(self, now: float) -> None:
        """What changes without a commit: a holder dies, or a rest ends."""
        self._next_recheck = now + RECHECK_SECONDS
        self._dispatched_at = None
        if not self._drains.begun:
            self._rota.wake()
        version = self._store.version()
        errors = recover.recover(self._holder, owed=version != self._recovered_at).errors
        for error in set(errors) - self._unrecovered:
            logger.warning("A Turn could not be recovered. %s", error)
        self._unrecovered.update(errors)
        self._recovered_at = version

    def _dispatch(self) -> list[_Job]:
        busy = {job.session_id for job in self._jobs if not job.is_leaving}
        free = self._policy.concurrency - len(busy)
        if free <= 0 or not self._may_start():
            return []
        jobs = [
            _Job(
                session_id,
                mark,
                serve(self._holder, session_id, self._policy.serves, self._may_start),
            )
            for session_id, mark in self._rota.take(free, busy).items()
        ]
        self._jobs += jobs
        for job in jobs:
            self._advance(job)
        return jobs

    def _writers(self) -> list[_Job]:
        return [job for job in self._jobs if isinstance(job.step, Write)]

    def _commit(self) -> None:
        """One commit for every write that is ready, and for the starts that they make room for."""
        try:
            with self._store.writing:
                outcomes = {job: _attempt(job.step) for job in self._writers()}
                frees_a_place = any(job.is_leaving for job in outcomes)
                for job in self._dispatch() if frees_a_place else ():
                    if isinstance(job.step, Write):
                        outcomes[job] = _attempt(job.step)
        except (Busy, StoreError) as error:
            outcomes = dict.fromkeys(self._writers(), (None, error))
        for job, outcome in outcomes.items():
            self._advance(job, *outcome)

    def _advance(self, job: _Job, value: object = None, error: Exception | None = None) -> None:
        """Gives a script the outcome of its step, and begins the next."""
        job.call = job.supervision = None
        try:
            job.step = step = job.script.throw(error) if error else job.script.send(value)
        except StopIteration as end:
            self._retire(job, served=end.value is not None)
        except Exception as failure:
            self._report(failure)
            self._retire(job, served=False)
        else:
            if isinstance(step, Observe):
                self._observe(job, step)
            elif isinstance(step, Run):
                self._run(job, step.claim)

    def _observe(self, job: _Job, step: Observe) -> None:
        if self._calls.observes:
            job.observe_by = time.monotonic() + self._policy.turn_timeout
            self._await(job, self._calls.observe(step.session_id, again=step.again))
        else:
            self._advance(job)

    def _run(self, job: _Job, claim: Claim) -> None:
        stopped = False
        with suppress(Busy, StoreError):  # Then `_watch` finds out.
            stopped = claim.should_stop()
        if stopped:
            self._advance(job, error=InterruptedError("It was stopped before the model ran."))
        else:
            job.supervision = Supervision(self._holder, self._calls, self._policy, claim)
            self._await(job, job.supervision.call)

    def _await(self, job: _Job, call: Future[Any]) -> None:
        job.call = call
        call.add_done_callback(lambda _: self._inbox.put(partial(self._returned, job, call)))

    def _returned(self, job: _Job, call: Future[Any]) -> None:
        if job.call is not call:
            return
        error = call.exception()
        if error is None:
            self._advance(job, call.result())
        else:  # Even `SystemExit` from an executor fails only its Turn.
            wrapped = error if isinstance(error, Exception) else InterruptedError(repr(error))
            self._advance(job, error=wrapped)

    def _retire(self, job: _Job, *, served: bool) -> None:
        self._jobs.remove(job)
        self._dispatched_at = None
        self._drains.served += served
        if not served:
            self._rota.rest(job.session_id, job.mark)

    def _watch(self, now: float) -> None:
        shutting_down = now >= self._interrupt_at
        for job in list(self._jobs):
            if job.supervision:
                try:
                    wait = job.supervision.is_worth_waiting_for(now, shutting_down=shutting_down)
                except (Busy, StoreError) as error:
                    logger.warning("A Turn in %s cannot be watched. %s", job.session_id, error)
                    wait = True
                if not wait:
                    self._give_up_on(job)
            elif job.call and not job.call.done() and (shutting_down or now >= job.observe_by):
                reason = self._policy.why_stopped(timed_out=now >= job.observe_by)
                self._advance(job, error=TimeoutError(reason))

    def _give_up_on(self, job: _Job) -> None:
        if job.supervision:
            job.supervision.give_up()
        job.call = None
        self._retire(job, served=True)

    def _leave_jobs(self) -> None:
        """While the runtime lives nobody else may settle their Turns, or save their output."""
        for job in list(self._jobs):
            if job.supervision:
                self._give_up_on(job)
                continue
            with suppress(Exception):  # A script whose every step fails leaves its Turn, and ends.
                while True:
                    job.script.throw(InterruptedError("The worker has stopped."))
        with suppress(BaseException):  # What stopped the worker may stop this too.
            self._holder.settle()

    def _may_start(self) -> bool:
        return self._interrupt_at == math.inf

    def _begin_shutdown(self, patience: float) -> None:
        self._interrupt_at = min(self._interrupt_at, time.monotonic() + patience)

    def _begin_drain(self, drain: Future[int]) -> None:
        self._drains.begun.append(drain)
        self._rota.wake(everyone=True)

    def _report(self, error: Exception) -> None:
        logger.error(
            "A Turn could not go on: %s", error, exc_info=not isinstance(error, PeerturnError)
        )
        self._drains.note(error)

    def _answer_drains(self) -> None:
        if self._drains.begun and not self._jobs:
            self._drains.answer()


def _attempt(step: Step | None) -> tuple[object, Exception | None]:
    assert isinstance(step, Write)
    try:
        return step.perform(), None
    except Exception as error:
        return None, error
