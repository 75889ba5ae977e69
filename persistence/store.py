"""The store: one connection, and the tables' queries over it."""

from collections.abc import Callable

from peerturn.machines.errors import StoreError
from peerturn.persistence import schema
from peerturn.persistence.sqlite import forks
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.holders import Holders
from peerturn.persistence.sqlite.hooks import Hooks
from peerturn.persistence.sqlite.transactions import Gate, Reading, Writing
from peerturn.persistence.tables import Tables

_WAL_BYTES = 8_192_000  # Twice SQLite's default: the same few pages are copied back half as often.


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
        self.hooks = Hooks(db)
        self.reading = Reading(db, self.gate)
        self.writing = Writing(db, self.gate, self.journal, self.hooks, clock)
        self.holders = Holders(db.path)
        self._data_version = 0
        forks.open_stores.add(self)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        current = schema.is_current(self.db)  # First, so that a refused file is left untouched.
        if self.db.readonly:
            return
        if not self.db.value("PRAGMA page_count"):
            self.db.require_empty()
            # A commit writes whole pages to change a few short rows, so smaller ones are cheaper.
            self.db.rows("PRAGMA page_size = 2048")
        self.db.rows(
            f"PRAGMA wal_autocheckpoint = {_WAL_BYTES // self.db.value('PRAGMA page_size')}"
        )
        if self.db.value("PRAGMA journal_mode = WAL") not in ("wal", "memory"):
            raise StoreError(f"{self.db.path} cannot use WAL. Keep the store on a local disk.")
        self.db.rows("PRAGMA synchronous = FULL")
        self.db.rows("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the disk's cache.
        self.db.rows("PRAGMA temp_store = MEMORY")  # For what a savepoint would undo.
        if not current:
            with self.writing:
                if not schema.is_current(self.db):
                    schema.migrate(self.db)

    def version(self) -> tuple[int, int]:
        """A value that changes when any process commits, this one included. It never waits."""
        if self.gate.lock.acquire(blocking=False):
            try:
                self.gate.require_open()
                self._data_version = self.db.value("PRAGMA data_version")
            finally:
                self.gate.lock.release()
        return self._data_version, self.writing.commits

    def close(self) -> None:
        if self.gate.shut_because:
            return
        self.writing.refuse_inside("close")
        with self.gate.lock:
            self.gate.shut_because = "This runtime is closed. Open another."
            forks.open_stores.discard(self)
            self.db.close()
            self.holders.release()

    def abandon_in_child(self, *, idle: bool) -> bool:
        """Gives up an inherited store. Returns whether SQLite can still lock its file here."""
        self.gate.shut_because = "A runtime cannot cross a fork. Open another in this process."
        self.holders.disown()
        # SQLite keeps one record of a file's locks for a process, and a child inherits the record
        # without the locks. Closing clears it, but would also end a transaction of the parent's.
        if idle and not self.db.raw.in_transaction:
            self.db.close()
            return True
        return False
