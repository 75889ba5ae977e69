"""The one writer: a thread that puts every call that is ready into one commit.

A call is a plain function. Its own `with store.writing` is a savepoint in the shared commit, so it
keeps or undoes just what it would alone. Only its answer waits for the commit.
"""

import atexit
import logging
import threading
import time
import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from copy import copy
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar, cast

from attrs import define, field

from peerturn.machines.errors import Busy, StoreError

if TYPE_CHECKING:
    import asyncio

    from peerturn.persistence.store import Store

Value = TypeVar("Value")

logger = logging.getLogger("peerturn")

# This process's readers, and every other writer, wait while a commit is open.
_FILLING_SECONDS = 0.005
_BREATHING_SECONDS = 0.0002
_IDLE_SECONDS = 1.0


@define(eq=False)
class _Call:
    function: Callable[[], object]
    future: "Future[Any] | asyncio.Future[None]"
    insists: bool = True
    if_lost: Callable[[], object] | None = None
    context: Context = field(factory=copy_context)
    since: float = field(factory=time.monotonic)
    begun: bool = False
    sequel: Callable[[], object] | None = None
    value: Any = None
    error: BaseException | None = None

    @property
    def is_unwanted(self) -> bool:
        return not self.insists and self.future.cancelled()

    def lose(self, error: BaseException) -> None:
        self.value, self.sequel, self.error = None, None, error
        if self.if_lost:
            with suppress(TypeError):  # It is given the call's own arguments, which may be wrong.
                self.if_lost()


class Writer:
    """Runs calls in order, each in its caller's context. Its thread lives while there is work."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._ready: deque[_Call] = deque()
        self._unanswered: set[_Call] = set()
        self._lock = threading.Lock()
        self._answered = threading.Condition(self._lock)
        self._bell: SimpleQueue[None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._wheel = threading.Lock()
        """Held by whichever thread is making a commit and answering its calls."""
        self._driver: int | None = None
        self._running: _Call | None = None

    def submit(self, function: Callable[[], Value]) -> Future[Value]:
        """Hands over a call from any thread. Its future ends after the commit."""
        future: Future[Value] = Future()
        future.set_running_or_notify_cancel()
        self._accept(_Call(function, future))
        self._bell.put(None)
        return future

    def call(self, function: Callable[[], Value]) -> Value:
        """`submit`, waited for. If the writer is idle this thread stands in, which saves two hops.

        It is not for the main thread, where a signal could strand other calls.
        """
        future: Future[Value] = Future()
        self._accept(_Call(function, future))
        self._take_a_round(blocking=False)
        return future.result()

    async def run(
        self,
        function: Callable[[], Value],
        *,
        insist: bool = False,
        if_lost: Callable[[], object] | None = None,
    ) -> Value:
        """`submit` for asyncio. Cancelled, it withdraws a call that has not begun, unless `insist`.

        `if_lost` runs if the call could not be committed, to correct what is kept in memory.
        """
        import asyncio  # Late, since it is slow to import and most programs never need it.

        self._store.writing.refuse_inside("An async call")
        loop = asyncio.get_running_loop()
        answered = loop.create_future()
        self._accept(call := _Call(function, answered, insist, if_lost))
        loop.call_soon(self._bell.put, None)  # By then the other tasks that are ready have joined.
        await answered
        if call.error is not None:
            raise call.error
        return cast(Value, call.value)

    def once_committed(self, sequel: Callable[[], Value]) -> Value:
        """Ends a call of two commits: `return writer.once_committed(second_half)`.

        Outside a shared commit the first half is on disk already, so the second runs at once.
        """
        if self._driver != threading.get_ident() or self._running is None:
            return sequel()
        self._running.sequel = sequel
        return cast(Value, None)

    def flush(self) -> None:
        """Waits until every call made so far has been answered or withdrawn."""
        if self._store.gate.shut_because or self._driver == threading.get_ident():
            return
        self._bell.put(None)
        with self._lock:
            earlier = {call for call in self._unanswered if not call.is_unwanted or call.begun}
            self._answered.wait_for(lambda: earlier.isdisjoint(self._unanswered))

    def _accept(self, call: _Call) -> None:
        self._store.gate.require_open()  # Before the lock, which a fork may have left held.
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._live, name="peerturn-writer", daemon=True)
                thread.start()
                self._thread = thread
                _writers.add(self)
            self._ready.append(call)
            self._unanswered.add(call)

    def _live(self) -> None:
        with self._lock:
            if self._thread is not threading.current_thread():  # A signal cut `_accept` short.
                return
        while self._await_calls():
            self._take_a_round(blocking=True)

    def _take_a_round(self, *, blocking: bool) -> None:
        if not self._wheel.acquire(blocking):
            self._bell.put(None)
            return
        try:
            if self._ready:
                self._driver = threading.get_ident()
                calls = self._commit()
                self._run_after_hooks()
                backlog = bool(self._ready)
                self._answer(calls)
                if backlog:  # Locks are not fair, so those who wait would never get in.
                    time.sleep(_BREATHING_SECONDS)
        finally:
            self._driver = None
            self._wheel.release()
            if self._ready:
                self._bell.put(None)

    def _await_calls(self) -> bool:
        while not self._bell.empty():
            self._bell.get()
        while not self._ready:
            try:
                self._bell.get(timeout=_IDLE_SECONDS)
            except Empty:
                with self._lock:
                    if not self._ready:
                        self._thread = None
                        return False
        return True

    def _commit(self) -> list[_Call]:
        """Takes calls from the queue, and returns them with their outcomes."""
        calls: list[_Call] = []
        try:
            with self._store.writing.shared(self._ready[0].since):
                full_at = time.monotonic() + _FILLING_SECONDS
                while self._ready and self._store.db.raw.in_transaction:
                    calls.append(call := self._ready.popleft())
                    self._perform(call)
                    if time.monotonic() >= full_at:
                        break
        except BaseException as error:
            calls = calls or self._turn_away(error)
            # Even a refusal is void, since it may rest on what another call wrote.
            for call in calls:
                call.lose(call.error if isinstance(call.error, StoreError) else copy(error))
        return calls

    def _turn_away(self, error: BaseException) -> list[_Call]:
        """The calls that fail because no commit could begin. Each has its own time to wait."""
        patience = self._store.db.busy_timeout if isinstance(error, Busy) else 0
        overdue = time.monotonic() - patience
        calls = [self._ready.popleft()]
        while self._ready and self._ready[0].since <= overdue:
            calls.append(self._ready.popleft())
        return calls

    def _perform(self, call: _Call) -> None:
        call.begun = True  # Before the check, as `flush` looks in the other order.
        if call.is_unwanted:
            return
        self._running = call
        try:
            call.value = call.context.run(call.function)
        except BaseException as error:
            call.error = error
        self._running = None

    def _run_after_hooks(self) -> None:
        try:
            self._store.hooks.run_after()
        except BaseException:  # An exit or a cancellation, and no one call is there to raise it.
            logger.exception("An after_commit hook failed")

    def _answer(self, calls: list[_Call]) -> None:
        by_loop: defaultdict[asyncio.AbstractEventLoop, list[asyncio.Future[None]]]
        by_loop = defaultdict(list)
        finished = [call for call in calls if not call.sequel]
        for call in calls:
            if call.sequel:
                call.function, call.sequel, call.since = call.sequel, None, time.monotonic()
                self._ready.append(call)
            elif not isinstance(call.future, Future):
                by_loop[call.future.get_loop()].append(call.future)
            elif call.error is None:
                call.future.set_result(call.value)
            else:
                call.future.set_exception(call.error)
        with self._lock:
            self._unanswered.difference_update(finished)
            self._answered.notify_all()
        for loop, futures in by_loop.items():
            with suppress(RuntimeError):  # The loop is closed, so nobody waits.
                loop.call_soon_threadsafe(_wake, futures)


def _wake(futures: "list[asyncio.Future[None]]") -> None:
    for future in futures:
        if not future.cancelled():
            future.set_result(None)


_writers: "weakref.WeakSet[Writer]" = weakref.WeakSet()


@atexit.register
def _flush_all() -> None:
    for writer in list(_writers):
        writer.flush()
