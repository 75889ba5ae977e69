"""Calling an executor without waiting for it: on threads, or on an asyncio loop."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol

from peerturn.handles.claim import Claim
from peerturn.worker.executor import AsyncExecutor, Executor

if TYPE_CHECKING:
    import asyncio


class Calls(Protocol):
    observes: bool

    def observe(self, session_id: str, *, again: bool) -> Future[Any]: ...

    def run(self, claim: Claim) -> Future[Any]: ...

    def interrupt(self, claim: Claim) -> Future[Any]: ...

    def abort(self, claim: Claim) -> bool:
        """Ends a `run` that ignored its interrupt, if there is a way to."""

    def close(self) -> None: ...


def _overrides(executor: object, base: type, method: str) -> bool:
    return getattr(getattr(executor, method), "__func__", None) is not getattr(base, method)


class ThreadCalls:
    """A call never waits for a thread, so a hung one holds up no other.

    They are daemon threads, unlike `ThreadPoolExecutor`'s, so that it cannot hold up an exit.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._idle: list[SimpleQueue[tuple[Future[Any], Callable[[], object]] | None]] = []
        self._closed = False
        self.observes = _overrides(executor, Executor, "observe")

    def observe(self, session_id: str, *, again: bool) -> Future[Any]:
        observe = self._executor.observe_again if again else self._executor.observe
        return self._submit(partial(observe, session_id))

    def run(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.run, claim))

    def interrupt(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.interrupt, claim))

    def abort(self, claim: Claim) -> bool:
        return False

    def close(self) -> None:
        self._closed = True
        for mailbox in self._idle:
            mailbox.put(None)

    def _submit(self, call: Callable[[], object]) -> Future[Any]:
        future: Future[Any] = Future()
        if self._idle:
            mailbox = self._idle.pop()
        else:
            mailbox = SimpleQueue()
            name = "peerturn-executor"
            threading.Thread(target=self._serve, args=[mailbox], name=name, daemon=True).start()
        mailbox.put((future, call))
        return future

    def _serve(self, mailbox: SimpleQueue[Any]) -> None:
        while work := mailbox.get():
            future, call = work
            future.set_running_or_notify_cancel()
            try:
                resolve = partial(future.set_result, call())
            except BaseException as error:
                resolve = partial(future.set_exception, error)
            self._idle.append(mailbox)  # First, so that the next call finds this thread.
            resolve()
            if self._closed:  # Behind any call that was given to this thread meanwhile.
                mailbox.put(None)


class LoopCalls:
    """Each call is a task. Its future is done only when the task has really ended."""

    def __init__(self, executor: AsyncExecutor, loop: "asyncio.AbstractEventLoop") -> None:
        self._executor = executor
        self._loop = loop
        self._tasks: dict[asyncio.Task[Any], Claim | None] = {}
        self._interrupts = _overrides(executor, AsyncExecutor, "interrupt")
        self.observes = _overrides(executor, AsyncExecutor, "observe")

    def observe(self, session_id: str, *, again: bool) -> Future[Any]:
        observe = self._executor.observe_again if again else self._executor.observe
        return self._submit(partial(observe, session_id))

    def run(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.run, claim), runs=claim)

    def interrupt(self, claim: Claim) -> Future[Any]:
        interrupt = self._executor.interrupt if self._interrupts else self._cancel
        return self._submit(partial(interrupt, claim))

    def abort(self, claim: Claim) -> bool:
        self._submit(partial(self._cancel, claim))
        return True

    def close(self) -> None:
        self._submit(partial(self._cancel, None))

    async def _cancel(self, claim: Claim | None) -> None:
        """Cancels the task that runs a claim, or with `None`, every task that runs none."""
        for task, runs in self._tasks.items():
            if runs is claim:
                task.cancel()

    def _submit(self, call: Callable[[], Awaitable[Any]], runs: Claim | None = None) -> Future[Any]:
        future: Future[Any] = Future()

        async def perform() -> Any:
            future.set_running_or_notify_cancel()
            return await call()

        def start() -> None:
            task = self._loop.create_task(perform())
            self._tasks[task] = runs
            task.add_done_callback(finish)

        def finish(task: "asyncio.Task[Any]") -> None:
            del self._tasks[task]
            try:
                future.set_result(task.result())
            except BaseException as error:
                future.set_exception(error)

        try:
            self._loop.call_soon_threadsafe(start)
        except RuntimeError as error:  # The loop is closed.
            future.set_exception(error)
        return future
