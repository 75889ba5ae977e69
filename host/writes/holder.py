"""A runtime as the holder of Turns: those that it starts, and those it has still to settle."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from peerturn.machines.errors import Busy, OperationConflict, PeerturnError, StoreError
from peerturn.machines.lifecycle.states import Cause
from peerturn.persistence.sqlite.files import StoreGone
from peerturn.persistence.store import Store
from peerturn.writes import starts, turns

logger = logging.getLogger("peerturn")


class _Left(NamedTuple):
    key: str
    end: Callable[[], object]
    unsaved: str | None


class Holder:
    """While a runtime lives nobody else may end its Turns, so it must forget none of them."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._left: deque[_Left] = deque()
        self._lock = threading.Lock()
        self._runs = 0
        self.is_closing = False

    @property
    def has_left(self) -> bool:
        return bool(self._left)

    def start_next(self, session_id: str, turn_key: str | None = None) -> starts.Started | None:
        """Starts a Turn for a caller who runs it by hand."""
        self.settle()
        block, started = self.store.writing, None
        try:
            with block as now:
                started = starts.start(self.store, session_id, now, turn_key)
        except BaseException:
            if started and block.kept:  # The Turn is held, and nobody will get its claim.
                key, reason = started.entry.key, "It was interrupted before the model ran."
                self.leave(key, Cause.SHUTDOWN, reason)
                self.settle()
            raise
        return started

    def leave(self, key: str, cause: Cause, reason: str, unsaved: str | None = None) -> None:
        """Notes a Turn that nobody will run further, with any output that could not be saved."""
        end = partial(turns.settle, self.store, key, cause, reason)
        self.leave_to(end, key, unsaved)

    def leave_to(self, end: Callable[[], object], key: str, unsaved: str | None = None) -> None:
        """`leave`, for a caller who knows which write is to end the Turn."""
        self._left.append(_Left(key, end, unsaved))

    def settle(self) -> None:
        """Ends the Turns that were left, as far as the store now lets it."""
        if not self._left or self.store.writing.is_open_here:
            return
        for _ in range(len(self._left)):
            try:
                left = self._left.popleft()
            except IndexError:  # Another thread took the last.
                return
            try:
                self._settle(left)
            except StoreGone as error:
                lost = left.unsaved
                kept_here = f" The output of {left.key} is kept only here:\n{lost}" if lost else ""
                logger.error("A Turn cannot be ended. %s%s", error, kept_here)
            except (Busy, StoreError) as error:
                self._left.append(left)
                logger.warning("A Turn is still held. %s", error)
            except PeerturnError as error:
                logger.info("A Turn that was left is no longer this runtime's to settle. %s", error)
            except BaseException:
                self._left.append(left)
                raise

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """For a worker's Turn. Closing the store would free it while its model is still at work."""
        with self._lock:
            self._runs += 1
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
            if self.is_closing:
                self.close()

    def close(self) -> None:
        """Closes the store now, or else when the last Turn that a worker runs has ended."""
        if self.store.gate.shut_because:
            return
        self.store.writing.refuse_inside("close")
        self.store.writer.flush()
        self.is_closing = True
        if not self._runs:
            try:
                self.settle()
            finally:
                self.store.close()

    def _settle(self, left: _Left) -> None:
        if left.unsaved is not None:
            with suppress(OperationConflict):
                turns.save_output(self.store, left.key, left.unsaved, may_complete=True)
        left.end()
