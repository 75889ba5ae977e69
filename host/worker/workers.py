"""Workers: the execution loop, so that a host need not write one."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack
from inspect import iscoroutinefunction, unwrap
from typing import ClassVar, Generic, Self, TypeVar

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput, UsageError
from peerturn.machines.values.fields import FLAG, ID, SECONDS, Omissible, Whole, wrong_type
from peerturn.machines.values.parties import NAME
from peerturn.persistence.sqlite.poller import RECHECK_SECONDS
from peerturn.worker.calls import Calls, LoopCalls, ThreadCalls
from peerturn.worker.executor import AsyncExecutor, Executor
from peerturn.worker.policy import Policy
from peerturn.worker.scheduler import Scheduler

Outcome = TypeVar("Outcome")
Kind = TypeVar("Kind", Executor, AsyncExecutor)


class _Worker(Generic[Kind]):
    """What the two workers share: their settings, and starting and stopping one scheduler."""

    _kind: ClassVar[tuple[type, str]]

    def __init__(
        self,
        runtime: Runtime,
        executor: Kind,
        *,
        sessions: Iterable[str] | None = None,
        concurrency: int = 4,
        turn_timeout: float | None = None,
        grace: float = 5.0,
        exclusive: bool = False,
    ) -> None:
        if not isinstance(executor, self._kind[0]):
            raise wrong_type("executor", self._kind[1], executor)
        _check_methods(executor)
        self._executor: Kind = executor
        if not isinstance(runtime, Runtime):
            raise wrong_type("runtime", "a Runtime", runtime)
        if isinstance(sessions, str) or not isinstance(sessions, Iterable | None):
            raise wrong_type("sessions", "a list of session ids", sessions)
        if exclusive and sessions is None:
            raise InvalidInput("An exclusive worker reserves its sessions. Name them in sessions.")
        self._holder = runtime._holder
        self._store = self._holder.store
        self._policy = Policy(
            Omissible(NAME).check("serves", executor.serves),
            None if sessions is None else [ID.check("sessions", each) for each in sessions],
            Whole(1, 10_000).check("concurrency", concurrency),
            math.inf if turn_timeout is None else SECONDS.check("turn_timeout", turn_timeout),
            min(SECONDS.check("grace", grace), 86_400),
            FLAG.check("exclusive", exclusive),
        )
        self._scheduler: Scheduler | None = None

    def _start(self, calls: Calls, event: Callable[[], Future[Outcome]]) -> Future[Outcome]:
        """Asks for `event` before the scheduler begins, so that it misses nothing."""
        if self._scheduler:
            raise UsageError("This worker is already running. Make another to run two.")
        if self._store.db.readonly:
            raise UsageError("A worker must write. Open the runtime without readonly.")
        self._store.writing.refuse_inside("A worker")
        self._scheduler = Scheduler(self._holder, calls, self._policy)
        awaited = event()
        self._scheduler.begin()
        return awaited

    def _enrolled(self) -> Future[None]:
        assert self._scheduler
        return self._scheduler.enrolled

    def _drained(self) -> Future[int]:
        assert self._scheduler
        self._store.writing.refuse_inside("drain")
        return self._scheduler.drained()

    def _ended(self) -> Future[None]:
        assert self._scheduler
        return self._scheduler.ended

    def _finished(self) -> Future[None]:
        assert self._scheduler
        self._store.writing.refuse_inside("finish")
        self._scheduler.shut_down(math.inf)
        return self._scheduler.ended

    def _stop(self, *, at_once: bool) -> Scheduler:
        assert self._scheduler
        scheduler, self._scheduler = self._scheduler, None
        scheduler.shut_down(0 if at_once else self._policy.grace)
        return scheduler


class Worker(_Worker[Executor]):
    """Serves every conversation, or those in `sessions`, fairly and `concurrency` at a time.

    As a context manager it runs in the background. On leaving, running Turns get `grace` seconds
    to finish, or none after an exception such as Ctrl-C, and are then interrupted. So is a Turn
    that runs longer than `turn_timeout`. An executor that ignores an interrupt for `grace` seconds
    loses its place in the pool, but its Turn stays held until it returns or the owner forces it.

    An `exclusive` worker reserves its `sessions` while it runs, so that no other serves them.
    """

    _kind = Executor, "an Executor (AsyncWorker takes the async kind)"

    def drain(self) -> int:
        """Runs until nothing more can start, and returns how many Turns it ran."""
        return self._until(self._drained)

    def run(self) -> None:
        """Runs until it is interrupted, by Ctrl-C for one."""
        self._until(self._ended)

    def finish(self) -> None:
        """Starts no more Turns, and waits for the running ones however long they take."""
        if self._scheduler:
            _outcome(self._finished())

    def __enter__(self) -> Self:
        enrolled = self._start(ThreadCalls(self._executor), self._enrolled)
        try:
            _outcome(enrolled)
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        scheduler = self._stop(at_once=failure is not None)
        try:
            _outcome(scheduler.ended)
        except KeyboardInterrupt:
            scheduler.shut_down(0)
            if failure is None:
                _outcome(scheduler.ended)
            raise

    def _until(self, event: Callable[[], Future[Outcome]]) -> Outcome:
        if self._scheduler:
            return _outcome(event())
        awaited = self._start(ThreadCalls(self._executor), event)
        with ExitStack() as stack:
            stack.push(self)
            return _outcome(awaited)


class AsyncWorker(_Worker[AsyncExecutor]):
    """`Worker` for an `AsyncExecutor`. The store is used from a thread, never from the loop.

    Cancelling the task that runs it is like Ctrl-C: running Turns are interrupted and settled.
    """

    _kind = AsyncExecutor, "an AsyncExecutor (Worker takes the plain kind)"

    async def drain(self) -> int:
        """Runs until nothing more can start, and returns how many Turns it ran."""
        return await self._until(self._drained)

    async def run(self) -> None:
        """Runs until its task is cancelled."""
        await self._until(self._ended)

    async def finish(self) -> None:
        """Starts no more Turns, and waits for the running ones however long they take."""
        if self._scheduler:
            await _outcome_async(self._finished())

    async def __aenter__(self) -> Self:
        enrolled = self._start(LoopCalls(self._executor), self._enrolled)
        try:
            await _outcome_async(enrolled)
        except BaseException as error:
            await self.__aexit__(error)
            raise
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        scheduler = self._stop(at_once=failure is not None)
        try:
            await _outcome_async(scheduler.ended)
        except asyncio.CancelledError:
            scheduler.shut_down(0)
            if failure is None:
                await _outcome_async(scheduler.ended)
            raise

    async def _until(self, event: Callable[[], Future[Outcome]]) -> Outcome:
        if self._scheduler:
            return await _outcome_async(event())
        awaited = self._start(LoopCalls(self._executor), event)
        async with AsyncExitStack() as stack:
            stack.push_async_exit(self)
            return await _outcome_async(awaited)


def _outcome(future: Future[Outcome]) -> Outcome:
    # A signal that the system gives to another thread ends no wait, so one without a timeout
    # could miss a Ctrl-C for good.
    while not future.done():
        wait([future], RECHECK_SECONDS)
    return future.result()


async def _outcome_async(future: Future[Outcome]) -> Outcome:
    import asyncio

    wrapped = asyncio.wrap_future(future)
    try:
        while not wrapped.done():  # An idle loop would miss such a signal too.
            await asyncio.wait([wrapped], timeout=RECHECK_SECONDS)
        return wrapped.result()
    finally:
        wrapped.cancel()


def _check_methods(executor: Executor | AsyncExecutor) -> None:
    """A method of the wrong kind would otherwise fail every queued Turn, which is final."""
    for name in ("run", "interrupt", "observe", "observe_again", "read_back"):
        method, label = getattr(executor, name), f"{type(executor).__name__}.{name}"
        if isinstance(executor, Executor) and iscoroutinefunction(method):
            raise InvalidInput(f"{label} is async. Subclass AsyncExecutor, and use AsyncWorker.")
        if isinstance(executor, AsyncExecutor) and not iscoroutinefunction(
            unwrap(method, stop=iscoroutinefunction)
        ):
            raise InvalidInput(f"{label} is not async. Define it with async def.")
