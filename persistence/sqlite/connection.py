"""One SQLite connection: running statements, waiting for its locks, explaining its failures."""

import os
import random
import sqlite3
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from peerturn.machines.errors import Busy, Damaged, PeerturnError, StoreError, UsageError
from peerturn.persistence.sqlite.files import MAKE_WRITABLE, Files
from peerturn.persistence.sqlite.log import DURABLE, LOG_BYTES, Log

if TYPE_CHECKING:
    import sqlite_utils

MEMORY = ":memory:"
OLDEST_SQLITE = (3, 33, 0)  # The first with `sqlite_schema` and `UPDATE FROM`.

Row = tuple[Any, ...]
Parameters = Sequence[object] | Mapping[str, object]

_MOST_RECALLED = 512  # A few for each conversation and each Turn that is at work.
LONGEST_RECALLED = 20_000
"""Characters. A longer text is not worth the memory."""

_RESTORE = "Run `peerturn verify`, and restore the store from a backup."
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "Check the path: this is some other kind of file.",
    sqlite3.SQLITE_FULL: "Free some disk space, then retry.",
    sqlite3.SQLITE_IOERR: "Check that the disk works and has space, then retry.",
    sqlite3.SQLITE_READONLY: MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: "Check that it is a file, and that it and its folder are writable.",
}


class Connection:
    """Runs statements. Not safe between threads by itself: a `Gate` guards it."""

    def __init__(self, path: str, *, readonly: bool, busy_timeout: float) -> None:
        _require_recent_sqlite()
        # Resolved once, so that every spelling of the path finds the same holder locks.
        self.path = None if path == MEMORY else Path(os.path.realpath(path))
        self.readonly = readonly
        self.busy_timeout = busy_timeout
        self.files = Files(self.path, readonly=readonly) if self.path else None
        address = _uri(self.path, readonly=readonly) if self.path else MEMORY
        self.log = Log(self.files, partial(connect, address)) if self.files else None
        self.commits = 0
        """How many transactions have changed something."""
        self.on_commit: Callable[[], object] = lambda: None
        self._changes = 0
        self._data_version = 0
        self._recalled: OrderedDict[object, tuple[object, ...]] = OrderedDict()
        self._settled: dict[object, Sequence[Row]] = {}
        self._may_recall = False
        self._forbidden: set[object] = set()
        try:
            self.use(connect(address))
        except sqlite3.Error as error:
            raise self.explain(error) from error

    def use(self, raw: sqlite3.Connection) -> None:
        self.raw = raw
        self._cursor = raw.cursor()
        self._execute = self._cursor.execute

    def prepare_to_write(self) -> None:
        if not self.value("PRAGMA page_count"):
            # SQLite takes a file of one byte for an empty database, and would overwrite it.
            if self.path and self.path.stat().st_size == 1:
                remedy = _REMEDIES[sqlite3.SQLITE_NOTADB]
                raise StoreError(f"{self.path} is not a database. {remedy}")
            # A commit writes whole pages to change a few short rows, so smaller ones are cheaper.
            self.rows("PRAGMA page_size = 2048")
        self.rows("PRAGMA wal_autocheckpoint = 0")  # See `Log`.
        self.rows(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        if self.value("PRAGMA journal_mode = WAL") not in ("wal", "memory"):
            raise StoreError(f"{self.path} cannot use WAL. Keep the store on a local disk.")
        for pragma in DURABLE:
            self.rows(pragma)
        self.rows("PRAGMA secure_delete = ON")  # `scrub` counts on freed pages being zeroed.
        if self.files:
            self.data_version()  # The first read opens the log.
            self.files.watch_log()

    def close(self) -> None:
        if self.files:
            self.files.close()
        if self.log:
            self.log.close()
        with suppress(sqlite3.ProgrammingError):  # It is closed already.
            self._cursor.close()  # It can hold a failed statement, which would keep the file open.
        self.raw.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        try:
            return self._execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            return self._retry(sql, parameters, error)
        except UnicodeDecodeError as error:  # SQLite's message quotes a corrupt schema.
            raise damaged("its schema cannot be read") from error

    def row(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def recall(self, key: object) -> Any:
        """What `remember` was given, if nothing can have changed it since.

        It lasts from one write transaction to the next, until another connection commits, a
        host's SQL runs, anything is rolled back, or `write` is called.
        """
        return self._recalled.get(key) if self._may_recall else None

    def remember(self, key: object, row: tuple[object, ...]) -> None:
        """Takes only a tuple of immutable values, so that no caller can change what is kept."""
        if self._may_recall:
            if len(self._recalled) >= _MOST_RECALLED:
                self._recalled.popitem(last=False)
            self._recalled[key] = row

    def settled_rows(self, sql: str, parameters: tuple[object, ...] = ()) -> Sequence[Row]:
        """`rows`, recalled. It is for a query that reads no table that `write_work` writes."""
        if not self._may_recall:
            return self.rows(sql, parameters)
        if (rows := self._settled.get(key := (sql, parameters))) is None:
            if len(self._settled) >= _MOST_RECALLED:
                self._settled.clear()
            rows = self._settled[key] = tuple(self.rows(sql, parameters))
        return rows

    def _forget(self) -> None:
        self._recalled.clear()
        self._settled.clear()

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Runs a statement under the write lock, and returns the id of any row it inserted."""
        self._forget()
        return self.write_work(sql, parameters)

    def write_settled(self, sql: str, parameters: Parameters = ()) -> None:
        """`write`, to a table of which nothing was given to `remember`."""
        self._settled.clear()
        self.write_work(sql, parameters)

    def write_work(self, sql: str, parameters: Parameters = ()) -> int:
        """`write`, to entries, texts or the journal. The caller keeps what it remembers true."""
        try:
            return self._execute(sql, parameters).lastrowid or 0
        except sqlite3.Error as error:
            raise self.explain(error) from error

    @property
    def changed_a_row(self) -> bool:
        """Whether the last statement did."""
        return self._cursor.rowcount > 0

    def data_version(self) -> int:
        """A number that changes with other connections' commits."""
        version: int = self.rows("PRAGMA data_version")[0][0]
        return version

    def begin_reading(self) -> None:
        self._may_recall = False
        self.write_work("BEGIN -- peerturn")

    def try_to_begin_writing(self) -> bool:
        if self.readonly:
            raise UsageError("This runtime is read-only. Open it without readonly to write.")
        if self.files:
            self.files.require_together()
        if not self._try_to_lock():
            return False
        if self.log and self.log.is_long():
            self.log.copy_back()
            self.rollback()  # Only a transaction that begins after that starts the log afresh.
            if not self._try_to_lock():
                return False
        version = self.data_version()
        if version != self._data_version or self.raw.total_changes != self._changes:
            self._forget()
            self._data_version = version
        self._may_recall = True
        return True

    def _try_to_lock(self) -> bool:
        # The comment keeps a host's statement from reusing ours, which the authorizer has passed.
        try:
            self._execute("BEGIN IMMEDIATE -- peerturn")
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                return False
            raise self.explain(error) from error
        return True

    def require_transaction(self) -> None:
        if not self.raw.in_transaction:
            raise StoreError(
                "An earlier error made SQLite roll the whole transaction back. Retry all of it."
            )

    def commit(self) -> None:
        self._forbidden.clear()
        if changed := self.raw.total_changes != self._changes:
            self.commits += 1  # First, so that no signal hides the commit from a waiter.
            self._changes = self.raw.total_changes
        self.write_work("COMMIT -- peerturn")
        self._may_recall = False  # So that the end of a read is not taken for a rollback.
        if changed:
            self.on_commit()

    def rollback(self) -> bool:
        """Returns whether a transaction was open. A full disk, for one, has already ended it."""
        self._forbidden.clear()
        was_open = self.raw.in_transaction
        if self._may_recall:
            self._forget()
        with suppress(sqlite3.Error):  # Then the next BEGIN fails, and this is tried again.
            # Even an empty statement ends a query that a signal left half read, and its lock.
            self._execute("ROLLBACK -- peerturn" if was_open else "")
        return was_open

    def begin_savepoint(self, name: object) -> None:
        self.require_transaction()
        self.write_work(f"SAVEPOINT peerturn_{name}")

    def release_savepoint(self, name: object) -> None:
        self.write_work(f"RELEASE peerturn_{name}")

    def undo_savepoint(self, name: object) -> bool:
        """Returns whether there was one."""
        self._forget()
        try:
            self._execute(f"ROLLBACK TO peerturn_{name}")
            self._execute(f"RELEASE peerturn_{name}")
        except sqlite3.Error as error:
            if "no such savepoint" in str(error):
                return False
            self.rollback()  # What cannot be undone alone must not be committed with the rest.
        return True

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

    def _retry(self, sql: str, parameters: Parameters, error: sqlite3.Error) -> list[Row]:
        """Even a reader can meet a lock, while another process opens or closes the file."""
        since = time.monotonic()
        while _code(error) == sqlite3.SQLITE_BUSY:
            self.pause(since)
            try:
                return self._execute(sql, parameters).fetchall()
            except sqlite3.Error as again:
                error = again
        if "checksum" in sql and str(error).startswith("Could not decode to UTF-8"):
            return self._rows_with_bad_bytes(sql, parameters)
        raise self.explain(error) from error

    def _rows_with_bad_bytes(self, sql: str, parameters: Parameters) -> list[Row]:
        """One text that is no longer UTF-8 fails its own checksum, and not every row's query."""
        usual = self.raw.text_factory
        try:
            self.raw.text_factory = partial(str, encoding="utf-8", errors="replace")
            return self.rows(sql, parameters)
        finally:
            self.raw.text_factory = usual

    def explain(self, error: sqlite3.Error) -> PeerturnError:
        remedy = _REMEDIES.get(_code(error), _RESTORE)
        return StoreError(f"Cannot use the store {self.path or MEMORY}: {error}. {remedy}")

    @cached_property
    def database(self) -> "sqlite_utils.Database":
        import sqlite_utils  # Late, since it takes longer to import than most commands to run.

        # sqlite3 would swallow a Ctrl-C that landed in a Python function, so this is all built-in.
        # It gives OK, or else the forbidden action, which fails the statement as "malfunction".
        self.raw.set_authorizer(partial(max, sqlite3.SQLITE_OK, key=self._forbidden.__contains__))
        return sqlite_utils.Database(self.raw, execute_plugins=False)

    def lend(self) -> "sqlite_utils.Database":
        """The database, for a host's own SQL, which may not end the open transaction."""
        self.require_transaction()
        self._forget()
        self._may_recall = False
        self._forbidden.add(sqlite3.SQLITE_TRANSACTION)
        return self.database


def _uri(path: Path, *, readonly: bool) -> str:
    # Not `Path.as_uri`, which from Python 3.14 imports an HTTP client.
    return f"file:{quote(bytes(path))}?mode={'ro' if readonly else 'rw'}"


def connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(
        address,
        uri=True,
        timeout=0,  # See `pause`.
        isolation_level=None,
        check_same_thread=False,
        cached_statements=256,
    )


def refuse_if_forbidden(error: BaseException | None) -> None:
    """Explains the error that a host's SQL gets for what `lend` forbids."""
    if isinstance(error, sqlite3.Error) and "authorizer malfunction" in str(error):
        raise UsageError(
            "SQL in a hook or a transaction may not begin, commit or roll back. "
            "Return to commit, or raise to roll back."
        ) from error


def damaged(what: object) -> Damaged:
    return Damaged(f"The store is damaged: {what}. {_RESTORE}")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"This Python uses SQLite {sqlite3.sqlite_version}, and peerturn needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Upgrade the system's SQLite, or use a "
            "Python that brings its own, such as uv's or conda's."
        )
