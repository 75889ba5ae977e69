"""The one writer: a thread that puts every call that is ready into one commit.

A call is a plain function. Its own `with store.writing` is a savepoint in the shared commit, so it
keeps or undoes just what it would alone. Only its answer waits for the commit.
"""

import atexit
import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from copy import copy
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar, cast

from peerturn.machines.errors import Busy, StoreError
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.gate import Gate
from peerturn.persistence.sqlite.hooks import Hooks
from peerturn.persistence.sqlite.transactions import Writing
from peerturn.persistence.sqlite.writer_calls import Call, answer

Value = TypeVar("Value")

logger = logging.getLogger("peerturn")

# This process's readers, and every other writer, wait while a commit is open.
_FILLING_SECONDS = 0.005
_BREATHING_SECONDS = 0.0002
_IDLE_SECONDS = 1.0


class _Store(Protocol):
    db: Connection
    gate: Gate
    hooks: Hooks

    @property
    def writing(self) -> Writing: ...


class Writer:
    """Runs calls in order, each in its caller's context. Its thread lives while there is work."""

    def __init__(self, store: _Store) -> None:
        self._store = store
        self._ready: deque[Call] = deque()
        self._unanswered: set[Call] = set()
        self._lock = threading.Lock()
        self._flushing: list[SimpleQueue[None]] = []
        self._bell: SimpleQueue[None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._wheel = threading.Lock()
        """Held by whichever thread is making a commit and answering its calls."""
        self._driver: int | None = None
        self._running: Call | None = None

    def submit(self, function: Callable[[], Value]) -> Future[Value]:
        """Hands over a call from any thread. Its future ends after the commit."""
        future: Future[Value] = Future()
        future.set_running_or_notify_cancel()
        self._accept(Call(function, future))
        self._bell.put(None)
        return future

    def call(self, function: Callable[[], Value]) -> Value:
        """`submit`, waited for. If the writer is idle this thread stands in, which saves two hops.

        It is not for the main thread, where a signal could strand other calls.
        """
        future: Future[Value] = Future()
        self._accept(Call(function, future))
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
        if self._accept(call := Call(function, answered, insist, if_lost)):
            loop.call_soon(self._bell.put, None)  # By then the other ready tasks have joined it.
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
        with self._lock:
            earlier = {call for call in self._unanswered if not call.is_unwanted or call.begun}
        progress = SimpleQueue[None]()  # A signal can leave a `Condition`'s lock in any state.
        while earlier:
            with self._lock:
                earlier &= self._unanswered
                self._flushing.append(progress)
            if earlier:
                self._bell.put(None)
                progress.get()

    def _accept(self, call: Call) -> bool:
        """Queues a call, and returns whether it is the first in line."""
        self._store.gate.require_open()  # Before the lock, which a fork may have left held.
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._live, name="peerturn-writer", daemon=True)
                thread.start()
                self._thread = thread
                _writers.add(self)
            self._ready.append(call)
            self._unanswered.add(call)
            return len(self._ready) <= 1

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

    def _commit(self) -> list[Call]:
        """Takes calls from the queue, and returns them with their outcomes."""
        calls: list[Call] = []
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

    def _turn_away(self, error: BaseException) -> list[Call]:
        """The calls that fail because no commit could begin. Each has its own time to wait."""
        patience = self._store.db.busy_timeout if isinstance(error, Busy) else 0
        overdue = time.monotonic() - patience
        calls = [self._ready.popleft()]
        while self._ready and self._ready[0].since <= overdue:
            calls.append(self._ready.popleft())
        return calls

    def _perform(self, call: Call) -> None:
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

    def _answer(self, calls: list[Call]) -> None:
        finished = [call for call in calls if not call.sequel]
        for call in calls:
            if call.sequel:
                call.function, call.sequel, call.since = call.sequel, None, time.monotonic()
                self._ready.append(call)
        with self._lock:
            self._unanswered.difference_update(finished)
            while self._flushing:
                self._flushing.pop().put(None)
        answer(finished)


_writers: "weakref.WeakSet[Writer]" = weakref.WeakSet()


@atexit.register
def _flush_all() -> None:
    for writer in list(_writers):
        writer.flush()
