"""One SQLite connection: opening it, waiting for its locks, and explaining its failures."""

import os
import random
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerturn.machines.errors import Busy, PeerturnError, StoreError, UsageError
from peerturn.persistence.sqlite.recall import Recall

if TYPE_CHECKING:
    import sqlite_utils

MEMORY = ":memory:"

Row = tuple[Any, ...]

creating = threading.RLock()

# SQLite goes on writing to a file that has lost its name, so a writer looks this often.
_FILE_CHECK_SECONDS = 0.05

_RESTORE = "Run `peerturn verify`, and restore the store from a backup."
_MAKE_WRITABLE = "Make it, its folder and any -wal and -shm files writable, then open it again."
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "Check the path: this is some other kind of file.",
    sqlite3.SQLITE_FULL: "Free some disk space, then retry.",
    sqlite3.SQLITE_IOERR: "Check that the disk works and has space, then retry.",
    sqlite3.SQLITE_READONLY: _MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: "Check that it is a file, and that it and its folder are writable.",
}


class Connection:
    """Runs statements. Not safe between threads by itself: a `Gate` guards it."""

    def __init__(self, path: str, *, readonly: bool, busy_timeout: float) -> None:
        # Resolved once, so that every spelling of the path finds the same holder locks.
        self.path = None if path == MEMORY else Path(os.path.realpath(path))
        self.readonly = readonly
        self.busy_timeout = busy_timeout
        self.recall = Recall()
        self._data_version = 0
        self._guests = 0
        try:
            self.raw = sqlite3.connect(
                self._address(),
                uri=True,
                timeout=0,  # See `pause`.
                isolation_level=None,
                check_same_thread=False,
                cached_statements=256,
            )
        except sqlite3.Error as error:
            raise self.explain(error) from error
        self._file = self._identify_file()
        self._file_checked_at = time.monotonic()
        self._cursor = self.raw.cursor()
        self._execute = self._cursor.execute

    def close(self) -> None:
        self._cursor.close()  # It can hold a failed statement, which would keep the file open.
        self.raw.close()

    def _address(self) -> str:
        if self.path is None:
            return MEMORY
        if os.path.isdir(self.path):
            raise StoreError(
                f"{self.path} is a folder, and a store is a file. Name a file inside it."
            )
        if not self.readonly:
            _create_privately(self.path)
            _require_writable(self.path)
        elif not os.path.exists(self.path):
            raise StoreError(
                f"There is no store at {self.path}. "
                "Check the path, or connect a conversation to create one (`peerturn connect` does)."
            )
        return f"{self.path.as_uri()}?mode={'ro' if self.readonly else 'rw'}"

    def _identify_file(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path) if self.path else None
        except OSError:
            return None
        return (status.st_dev, status.st_ino) if status else None

    def require_empty(self) -> None:
        """SQLite takes a file of one byte for an empty database, and would overwrite it."""
        if self.path and self.path.stat().st_size == 1:
            raise StoreError(f"{self.path} is not a database. {_REMEDIES[sqlite3.SQLITE_NOTADB]}")

    def require_transaction(self) -> None:
        if not self.raw.in_transaction:
            raise StoreError(
                "An earlier error made SQLite roll the whole transaction back. Retry all of it."
            )

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            return self._execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            return self._retry(sql, parameters, error)
        except UnicodeDecodeError as error:  # SQLite's message quotes a corrupt schema.
            raise damaged("its schema cannot be read") from error

    def row(self, sql: str, parameters: Sequence[object] = ()) -> Row | None:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def settled_rows(self, sql: str, parameters: tuple[object, ...] = ()) -> list[Row]:
        """`rows`, for a query that reads no table that `write_work` writes."""
        key = sql, parameters
        rows: list[Row] | None = self.recall.get(key)
        if rows is None:
            rows = self.rows(sql, parameters)
            self.recall.keep(key, rows)
        return rows

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Runs a statement under the write lock, and returns the id of any row it inserted."""
        self.recall.forget()
        return self.write_work(sql, parameters)

    def write_work(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """`write`, to an entry, its texts or the journal. The caller keeps `recall` true."""
        try:
            return self._execute(sql, parameters).lastrowid or 0
        except sqlite3.Error as error:
            raise self.explain(error) from error

    @property
    def changed_a_row(self) -> bool:
        """Whether the last statement did."""
        return self._cursor.rowcount > 0

    def try_to_begin_writing(self) -> bool:
        if self.readonly:
            raise UsageError("This runtime is read-only. Open it without readonly to write.")
        if (now := time.monotonic()) > self._file_checked_at + _FILE_CHECK_SECONDS:
            if self._identify_file() != self._file:
                raise StoreError(f"The store {self.path} was deleted or replaced. Open it again.")
            self._file_checked_at = now
        # The comment keeps a host's statement from reusing ours, which `_authorize` has passed.
        try:
            self._execute("BEGIN IMMEDIATE -- peerturn")
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                return False
            raise self.explain(error) from error
        # The first changes with other connections' commits, the second with this one's writes.
        [(self._data_version,)] = self.rows("PRAGMA data_version")
        self.recall.resume((self._data_version, self.raw.total_changes))
        return True

    def begin_reading(self) -> None:
        self.write_work("BEGIN -- peerturn")

    def end_reading(self) -> None:
        if self.raw.in_transaction:
            self.write_work("ROLLBACK -- peerturn")

    def commit(self) -> None:
        self.write_work("COMMIT -- peerturn")
        self.recall.suspend((self._data_version, self.raw.total_changes))

    def rollback(self) -> None:
        self.recall.suspend()
        if self.raw.in_transaction:  # A full disk, for one, has already ended it.
            self.write("ROLLBACK -- peerturn")

    def pause(self, since: float) -> None:
        """Waits before another try at a lock, or raises `Busy`.

        SQLite's own handler backs off further and further, so the writer that has waited longest
        is the least likely to get in. This one tries more often the longer it has waited.
        """
        waited = time.monotonic() - since
        if waited >= self.busy_timeout:
            raise self.busy()
        time.sleep(random.uniform(0.5, 1.5) * (0.0005 if 0.06 < waited < 1 else 0.008))

    def busy(self) -> Busy:
        return Busy(
            f"Another writer has held the store for over {self.busy_timeout:g} seconds. "
            "Nothing was written: retry, or end the other transaction."
        )

    def _retry(self, sql: str, parameters: Sequence[object], error: sqlite3.Error) -> list[Row]:
        """Even a reader can meet a lock, while another process opens or closes the file."""
        since = time.monotonic()
        while _code(error) == sqlite3.SQLITE_BUSY:
            self.pause(since)
            try:
                return self._execute(sql, parameters).fetchall()
            except sqlite3.Error as again:
                error = again
        raise self.explain(error) from error

    def explain(self, error: sqlite3.Error) -> PeerturnError:
        remedy = _REMEDIES.get(_code(error), _RESTORE)
        return StoreError(f"Cannot use the store {self.path or MEMORY}: {error}. {remedy}")

    @cached_property
    def database(self) -> "sqlite_utils.Database":
        import sqlite_utils  # Late, since it takes longer to import than most commands to run.

        self.raw.set_authorizer(self._authorize)
        return sqlite_utils.Database(self.raw, execute_plugins=False)

    @contextmanager
    def lend(self) -> Iterator["sqlite_utils.Database"]:
        """The database, for a host's own SQL, which may not end the open transaction."""
        self.require_transaction()
        database = self.database
        self.recall.suspend()
        self.recall.forget()
        self._guests += 1
        try:
            yield database
        except sqlite3.Error as error:
            if _code(error) != sqlite3.SQLITE_AUTH:
                raise
            raise UsageError(
                "SQL in a hook or a transaction may not begin, commit or roll back. "
                "Return to commit, or raise to roll back."
            ) from error
        finally:
            self._guests -= 1

    def _authorize(self, action: int, *_: str | None) -> int:
        denied = self._guests and action == sqlite3.SQLITE_TRANSACTION
        return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def damaged(what: object) -> StoreError:
    return StoreError(f"The store is damaged: {what}. {_RESTORE}")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _require_writable(path: Path) -> None:
    # SQLite would open it to read, and leave behind a log that stays read-only for good.
    as_we_are = os.access in os.supports_effective_ids
    if os.path.exists(path) and not os.access(path, os.W_OK, effective_ids=as_we_are):
        raise StoreError(f"The store {path} is read-only. {_MAKE_WRITABLE}")


def _create_privately(path: Path) -> None:
    # Closing a file that SQLite has open in this process would drop SQLite's locks on it. So the
    # file is opened only if it is new, and no other thread connects until it is closed again.
    try:
        with creating, suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise StoreError(
            f"Cannot create the store {path}: {error.strerror}. "
            "Check that its folder exists and is writable."
        ) from error
