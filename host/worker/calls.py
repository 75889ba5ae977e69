"""Calling an executor without waiting for it: on threads, or on an asyncio loop."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, get_args

from peerturn.handles.claim import Claim
from peerturn.worker.executor import AsyncExecutor, Executor
from peerturn.worker.steps import Question

if TYPE_CHECKING:
    import asyncio


class Calls(ABC):
    """An optional method that the executor leaves as it is in `base` need not be called."""

    def __init__(self, executor: Executor | AsyncExecutor, base: type) -> None:
        self._overridden = own = {
            name
            for name in ("interrupt", *get_args(Question))
            if getattr(getattr(executor, name), "__func__", None) is not getattr(base, name)
        }
        self.observes = "observe" in own or "observe_again" in own
        self.observes_only_again = self.observes and "observe" not in own
        self.reads_back = "read_back" in own

    @abstractmethod
    def ask(self, question: Question, about: object) -> Future[Any]: ...

    @abstractmethod
    def run(self, claim: Claim) -> Future[Any]: ...

    @abstractmethod
    def interrupt(self, claim: Claim) -> Future[Any]: ...

    @abstractmethod
    def abort(self, call: Future[Any]) -> bool:
        """Ends a call that is no longer wanted, if there is a way to."""

    @abstractmethod
    def close(self) -> None: ...


class ThreadCalls(Calls):
    """A call never waits for a thread, so a hung one holds up no other.

    They are daemon threads, unlike `ThreadPoolExecutor`'s, so that it cannot hold up an exit.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._idle: list[SimpleQueue[tuple[Future[Any], Callable[[], object]] | None]] = []
        self._closed = False
        super().__init__(executor, Executor)

    def ask(self, question: Question, about: object) -> Future[Any]:
        return self._submit(partial(getattr(self._executor, question), about))

    def run(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.run, claim))

    def interrupt(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.interrupt, claim))

    def abort(self, call: Future[Any]) -> bool:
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
        mailbox.put((future, partial(copy_context().run, call)))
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


class LoopCalls(Calls):
    """Each call is a task. Its future is done only when the task has really ended."""

    def __init__(self, executor: AsyncExecutor) -> None:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        self._executor = executor
        self._loop = asyncio.get_running_loop()
        self._tasks: dict[asyncio.Task[Any], tuple[Future[Any], Claim | None]] = {}
        super().__init__(executor, AsyncExecutor)

    def ask(self, question: Question, about: object) -> Future[Any]:
        return self._submit(partial(getattr(self._executor, question), about))

    def run(self, claim: Claim) -> Future[Any]:
        return self._submit(partial(self._executor.run, claim), runs=claim)

    def interrupt(self, claim: Claim) -> Future[Any]:
        interrupt = self._executor.interrupt if "interrupt" in self._overridden else self._cancel
        return self._submit(partial(interrupt, claim))

    def abort(self, call: Future[Any]) -> bool:
        self._submit(partial(self._cancel, call))
        return True

    def close(self) -> None:
        self._submit(partial(self._cancel, None))

    async def _cancel(self, which: Future[Any] | Claim | None) -> None:
        """Cancels the task of a call or a claim, or with `None`, every task that runs no claim."""
        for task, names in self._tasks.items():
            if which in names:
                task.cancel()

    def _submit(self, call: Callable[[], Awaitable[Any]], runs: Claim | None = None) -> Future[Any]:
        future: Future[Any] = Future()

        async def perform() -> Any:
            future.set_running_or_notify_cancel()
            return await call()

        def start() -> None:
            task = self._loop.create_task(perform())
            self._tasks[task] = future, runs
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
