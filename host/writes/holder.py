"""A runtime as the holder of Turns: those that it starts, and those it has still to settle."""

import logging
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from peerturn.machines.errors import Busy, OperationConflict, PeerturnError, StoreError
from peerturn.machines.lifecycle.tables import Cause
from peerturn.persistence.store import Store
from peerturn.reads import find
from peerturn.writes import turns

logger = logging.getLogger("peerturn")


class _Left(NamedTuple):
    key: str
    reason: str
    unsaved: str | None


class Holder:
    """While a runtime lives nobody else may end its Turns, so it must forget none of them."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._left: deque[_Left] = deque()

    @property
    def has_left(self) -> bool:
        return bool(self._left)

    def start_next(self, session_id: str, turn_key: str | None = None) -> turns.Started | None:
        """Starts a Turn for a caller who runs it by hand."""
        self.settle()
        store, started = self.store, None
        try:
            with store.writing:
                started = turns.start_next(store, session_id, turn_key)
        except BaseException:
            # If that came after the commit, the Turn is held and nobody will get its claim.
            if started and not store.writing.is_open_here:
                with store.reading:
                    stored = find.held_once(store, started.entry.key)
                if (stored.holder, stored.started_at) == (
                    store.holders.name,
                    started.turn.started_at,
                ):
                    self.leave(stored.key, "It was interrupted before the model ran.")
                    self.settle()
            raise
        return started

    def leave(self, key: str, reason: str, unsaved: str | None = None) -> None:
        """Notes a Turn that nobody will run further, with any output that could not be saved."""
        self._left.append(_Left(key, reason, unsaved))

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
            except (Busy, StoreError) as error:
                self._left.append(left)
                logger.warning("A Turn is still held. %s", error)
            except PeerturnError as error:
                logger.info("A Turn that was left is no longer this runtime's to settle. %s", error)

    def close(self) -> None:
        try:
            self.settle()
        finally:
            self.store.close()

    def _settle(self, left: _Left) -> None:
        if left.unsaved is not None:
            with suppress(OperationConflict):
                turns.save_output(self.store, left.key, left.unsaved, may_complete=True)
        turns.settle(self.store, left.key, Cause.EXECUTOR_ERROR, left.reason)
