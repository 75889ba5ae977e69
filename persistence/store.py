"""The store: one connection, and the tables' queries over it."""

from collections.abc import Callable

from peerturn.persistence import schema
from peerturn.persistence.sqlite import forks
from peerturn.persistence.sqlite.blocks import Holding
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.gate import Gate, Glancing, Reading
from peerturn.persistence.sqlite.holders import Holders
from peerturn.persistence.sqlite.hooks import Hooks
from peerturn.persistence.sqlite.poller import Poller
from peerturn.persistence.sqlite.transactions import Transaction, Writing
from peerturn.persistence.sqlite.writer import Writer
from peerturn.persistence.tables import Tables

_CLOSED = "This runtime is closed. Open another."


class Store(Tables):
    """Every query runs inside `with store.reading:` or `with store.writing as now:`."""

    def __init__(
        self, path: str, *, readonly: bool, busy_timeout: float, clock: Callable[[], float]
    ) -> None:
        forks.require_lockable(path)
        self.db = db = Connection(path, readonly=readonly, busy_timeout=busy_timeout)
        super().__init__(db)
        self.clock = clock
        self.gate = Gate(db)
        self.hooks = Hooks(db, self.journal)
        self.holders = Holders(db.files)
        self.writer = Writer(self)
        self.poller = Poller(self)
        db.on_commit = self.poller.committed
        self._data_version = 0
        forks.watch(self.gate, self.holders)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    @property
    def reading(self) -> Reading:
        return Reading(self.gate)

    @property
    def writing(self) -> Writing:
        return Writing(self.gate, self.hooks, self.clock)

    def transaction(self) -> Transaction:
        return Transaction(self.gate, self.hooks, self.clock)

    def _prepare(self) -> None:
        current = schema.is_current(self.db)  # First, so that a refused file is left untouched.
        if self.db.readonly:
            return
        self.db.prepare_to_write()
        if not current:
            with self.writing:
                if not schema.is_current(self.db):
                    schema.migrate(self.db)
        self.db.rows("PRAGMA temp_store = MEMORY")  # For what a savepoint would undo.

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
        if self.gate.shut_because not in (None, _CLOSED):
            return
        self.writing.refuse_inside("close")
        self.writer.flush()
        with Holding(self.gate.lock):
            self.gate.shut_because = _CLOSED
            self.holders.release()
            self.db.close()
            forks.forget(self.gate)
