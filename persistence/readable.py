"""A store as far as reading goes: one connection, and the tables' queries over it."""

import time
from collections.abc import Callable

from peerturn.persistence import schema
from peerturn.persistence.preview import Preview
from peerturn.persistence.sqlite import forks
from peerturn.persistence.sqlite.blocks import Holding
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.gate import Gate, Glancing, Reading
from peerturn.persistence.sqlite.holders import Holders
from peerturn.persistence.tables import Tables

CLOSED = "This runtime is closed. Open another."


class ReadableStore(Tables):
    """Every query runs inside `with store.reading:`. It has no block that writes."""

    def __init__(
        self,
        path: str,
        *,
        busy_timeout: float,
        readonly: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        forks.require_lockable(path)
        db = Connection(path, readonly=readonly, busy_timeout=busy_timeout)
        try:
            self.was_current = schema.is_current(db)  # First, so a refused file is left untouched.
        except BaseException:
            db.close()
            raise
        self.db = db = Preview(db) if readonly and not self.was_current else db
        super().__init__(db)
        self.clock = clock
        self.gate = Gate(db)
        self.holders = Holders(db.files)
        self._data_version = 0
        forks.watch(self.gate, self.holders)

    @property
    def reading(self) -> Reading:
        return Reading(self.gate)

    def version(self) -> tuple[int, int]:
        """A value that changes when any process commits, this one included. It never waits."""
        with Glancing(self.gate) as may_read:
            if may_read:
                self._data_version = self.db.data_version()
        return self._data_version, self.db.commits

    def require_in_place(self) -> None:
        """Raises `StoreGone` if the store has been moved, deleted or replaced."""
        if self.db.files:
            self.db.files.require_in_place()

    def close(self) -> None:
        with Holding(self.gate.lock):
            self.gate.shut_because = CLOSED
            self.holders.release()
            self.db.close()
            forks.forget(self.gate)
