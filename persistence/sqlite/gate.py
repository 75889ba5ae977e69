"""Who may use the connection when: one thread at a time, inside a transaction."""

from typing import Any

from peerturn.machines.errors import UsageError
from peerturn.persistence.sqlite.blocks import Block, Given, OwnedLock
from peerturn.persistence.sqlite.connection import Connection


class Gate:
    """Admits one thread at a time to the connection, until it is shut."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.lock = OwnedLock()
        self.levels: list[Level[Any]] = []
        """The open blocks of the thread that has the lock, outermost first."""
        self.shut_because: str | None = None

    def is_inside(self) -> bool:
        """Whether this thread has a block open. It first ends any that it had abandoned."""
        while self.lock.is_mine() and self.levels:
            if not self.levels[-1].is_abandoned:
                return True
            self.levels[-1].finish()
        return False

    def try_to_enter(self, level: "Level[Any]", seconds: float) -> bool:
        # Before the lock too: after a fork it may be held by a thread that no longer exists.
        self.require_open()
        if not (self.lock.is_mine() or self.lock.acquire(True, seconds)):
            return False
        self.require_open()
        self.levels.append(level)
        return True

    def require_open(self) -> None:
        if self.shut_because:
            raise UsageError(self.shut_because)


class Level(Block[Given]):
    """A block that has the connection."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def undo(self) -> None:
        """Takes back whatever of it is still open. Doing so twice does no more."""
        self._gate.db.rollback()

    def end(self) -> None:
        gate = self._gate
        if gate.lock.is_mine():
            if self in gate.levels:
                if not gate.shut_because:  # A forked child must not end its parent's transaction.
                    self.undo()
                del gate.levels[gate.levels.index(self) :]
            if not gate.levels:
                gate.lock.release()


class Reading(Level[None]):
    """A block in which every query sees one state of the store. It never blocks a writer."""

    def begin(self) -> None:
        gate = self._gate
        if gate.is_inside():
            gate.require_open()
        elif gate.try_to_enter(self, gate.db.busy_timeout):
            gate.db.begin_reading()
        else:
            raise gate.db.busy()


class Glancing(Level[bool]):
    """For one query, if the connection is idle. It gives whether that is so, and never waits."""

    def begin(self) -> bool:
        return not self._gate.is_inside() and self._gate.try_to_enter(self, 0)
