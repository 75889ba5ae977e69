"""The scripts that a worker has under way: taking each from step to step, and starting more."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any

from attrs import define

from peerturn.handles.claim import Claim
from peerturn.machines.errors import Busy, StoreError
from peerturn.worker.arrears import Arrears
from peerturn.worker.calls import Calls
from peerturn.worker.drains import Drains
from peerturn.worker.policy import Policy, Shutdown
from peerturn.worker.rota import Rota
from peerturn.worker.scripts import Scripts
from peerturn.worker.steps import Ask, Run, Script, Step, Write
from peerturn.worker.supervision import Inquiry, Supervision
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")

_Outcome = tuple[object, Exception | None]


@define(eq=False)
class _Job:
    session_id: str
    script: Script[bool]
    rest: Callable[[], None]
    """Keeps its conversation from being offered again at once, if it ran no Turn."""
    step: Step | None = None
    watch: Supervision | Inquiry | None = None
    """Over the executor's call that it is waiting for."""

    @property
    def is_leaving(self) -> bool:
        return isinstance(self.step, Write) and self.step.last

    @property
    def takes_a_place(self) -> bool:
        return self.watch.takes_a_place if self.watch else not self.is_leaving

    @property
    def wants_a_place(self) -> bool:
        """A slow `observe` gave up its place, and the Turn that it now lets start needs one."""
        if not isinstance(self.step, Ask) or self.step.question != "observe" or not self.watch:
            return False
        return not self.watch.takes_a_place and self.watch.call.done()


class Pool:
    """All of it is for the scheduler's thread. `wake` tells that thread that a call has ended."""

    def __init__(
        self,
        holder: Holder,
        calls: Calls,
        policy: Policy,
        shutdown: Shutdown,
        drains: Drains,
        wake: Callable[[], None],
    ) -> None:
        self._holder = holder
        self._store = store = holder.store
        self._calls = calls
        self._policy = policy
        self._shutdown = shutdown
        self._drains = drains
        self._wake = wake
        self.rota = Rota(store, policy.serves, policy.sessions)
        self.arrears = Arrears(store, calls, policy)
        self._scripts = Scripts(holder, calls, policy, self.arrears, shutdown)
        self._hung: set[str] = set()
        self.jobs: list[_Job] = []
        self.has_served = False
        """A Turn has ended since this was cleared, and may have freed a thread for another."""
        self.filled_at: object = None
        """The store's version when places were last offered, unless one has come free since."""

    def fill(self) -> None:
        if (version := self._store.version()) != self.filled_at:
            self.filled_at = version
            with self._store.reading:
                self._fill()

    def collect(self) -> None:
        """Goes on with the scripts whose calls have ended."""
        for job in list(self.jobs):
            if not (job.watch and job.watch.call.done()):
                continue
            if not job.wants_a_place or self._free_places() > 0:
                self._advance(job, *_outcome(job.watch.call))

    def commit(self) -> bool:
        """Makes one commit of the writes that are ready, and says whether there were any."""
        if not self.writers():
            return False
        try:
            outcomes = self._store.writer.call(self._write)
        except (Busy, StoreError) as error:
            outcomes = dict.fromkeys(self.writers(), (None, error))
        for job, outcome in outcomes.items():
            self._advance(job, *outcome)
        return True

    def writers(self) -> list[_Job]:
        return [job for job in self.jobs if isinstance(job.step, Write)]

    def supervise(self, now: float) -> None:
        for job in list(self.jobs):
            if not (watch := job.watch):
                continue
            had_a_place = watch.takes_a_place
            try:
                if not watch.is_worth_waiting_for(now, self._shutdown):
                    self._give_up_on(job, watch)
            except (Busy, StoreError) as error:
                logger.warning("A Turn in %s cannot be watched. %s", job.session_id, error)
            if had_a_place and not watch.takes_a_place:
                self.filled_at = None

    def abandon(self) -> None:
        """While the runtime lives nobody else may settle these Turns, or save their output."""
        for job in list(self.jobs):
            if isinstance(job.watch, Supervision):
                self._give_up_on(job, job.watch)
            else:
                self._unwind(job.script, None, InterruptedError("The worker has stopped."))

    def _free_places(self) -> int:
        return self._policy.concurrency - sum(job.takes_a_place for job in self.jobs)

    def _fill(self) -> list[_Job]:
        free = self._free_places() - sum(job.wants_a_place for job in self.jobs)
        if free <= 0 or self._shutdown.has_begun:
            return []
        busy = {job.session_id for job in self.jobs if not job.is_leaving}
        jobs = [
            _Job(each, self._scripts.catch_up(each), partial(self.arrears.rest, each))
            for each in self.arrears.take(free, busy)
        ]
        busy.update(self.arrears.barred, (job.session_id for job in jobs))
        jobs += [
            _Job(each, self._scripts.serve(each), partial(self._rest, each, mark))
            for each, mark in self.rota.take(free - len(jobs), busy).items()
        ]
        self.jobs += jobs
        for job in jobs:
            self._advance(job)
        return jobs

    def _rest(self, session_id: str, mark: object) -> None:
        if session_id not in self.arrears.barred:  # Then its turn comes when the bar is lifted.
            self.rota.rest(session_id, mark)

    def _write(self) -> dict[_Job, _Outcome]:
        """Performs the ready writes, and the starts that they make room for."""
        outcomes = {job: _attempt(job.step) for job in self.writers()}
        if any(job.is_leaving for job in outcomes):
            outcomes |= {
                job: _attempt(job.step) for job in self._fill() if isinstance(job.step, Write)
            }
        return outcomes

    def _advance(self, job: _Job, value: object = None, error: Exception | None = None) -> None:
        """Gives a script the outcome of its step, and begins the next."""
        job.watch = job.step = None
        try:
            job.step = step = job.script.throw(error) if error else job.script.send(value)
        except StopIteration as end:
            self._retire(job, served=end.value)
        except Exception as failure:
            self._drains.report(failure)
            self._retire(job, served=False)
        else:
            if isinstance(step, Run):
                self._run(job, step.claim)
            elif isinstance(step, Ask):
                self._ask(job, step)

    def _ask(self, job: _Job, ask: Ask) -> None:
        hung = job.session_id in self._hung
        self._hung.discard(job.session_id)
        inquiry = Inquiry(self._store, self._calls, self._policy, ask, job.session_id, hung=hung)
        self._await(job, inquiry)

    def _run(self, job: _Job, claim: Claim) -> None:
        stopped = False
        with suppress(Busy, StoreError):  # Then its supervision finds out.
            # Only hooks take any time between the start and now.
            stopped = bool(self._store.hooks.after) and claim.should_stop()
        if stopped:
            self._advance(job, error=InterruptedError("It was stopped before the model ran."))
        else:
            self._await(job, Supervision(self._store, self._calls, self._policy, claim))

    def _await(self, job: _Job, watch: Supervision | Inquiry) -> None:
        job.watch = watch
        watch.call.add_done_callback(lambda _: self._wake())

    def _retire(self, job: _Job, *, served: bool) -> None:
        self.jobs.remove(job)
        self.filled_at = None
        self._drains.served += served
        self.has_served |= served
        if not served:
            with suppress(Busy, StoreError):  # The scheduler's next look meets it too.
                job.rest()

    def _give_up_on(self, job: _Job, watch: Supervision | Inquiry) -> None:
        if isinstance(watch, Inquiry):
            self._calls.abort(watch.call)
            if not watch.takes_a_place:
                self._hung.add(job.session_id)
            silence = f"The executor's {watch.ask.question} did not answer in time."
            self._advance(job, error=TimeoutError(silence))
            return
        watch.interrupt()
        self._retire(job, served=True)
        context = copy_context()

        def settle_late(call: Future[Any]) -> None:
            # On a thread of its own, since this may be the host's event loop.
            arguments = [self._unwind, job.script, *_outcome(call)]
            threading.Thread(target=context.run, args=arguments, daemon=False).start()

        watch.call.add_done_callback(settle_late)

    def _unwind(self, script: Script[bool], value: object, error: Exception | None) -> None:
        """A script whose every further step fails leaves its Turn to the holder, and ends."""
        with suppress(Exception):
            script.throw(error) if error else script.send(value)
            while True:
                script.throw(InterruptedError("The worker no longer waited for it."))
        with suppress(BaseException):  # The Turn stays with the holder, for its next try.
            self._holder.settle()


def _attempt(step: Step | None) -> _Outcome:
    assert isinstance(step, Write)
    try:
        return step.perform(), None
    except BaseException as error:
        return None, contained(error)


def _outcome(call: Future[Any]) -> _Outcome:
    error = call.exception()
    return (call.result(), None) if error is None else (None, contained(error))


def contained(error: BaseException) -> Exception:
    """Even `SystemExit` from an executor or a hook is about one Turn, and ends no worker."""
    if isinstance(error, Exception):
        return error
    wrapped = InterruptedError(repr(error))
    wrapped.__cause__ = error
    return wrapped
