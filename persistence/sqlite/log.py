"""SQLite's write-ahead log: copying it back into the store, which is called a checkpoint.

Before 3.51.3, SQLite can lose commits if a checkpoint starts just as another connection's commit
starts the log afresh (https://sqlite.org/wal.html#walresetbug). Its automatic checkpoints hold no
write lock, and its other kinds go ahead without one if they cannot have it. So these are run here,
on a second connection, while the first holds the write lock. The one that SQLite runs on closing
is safe: it does that only with an exclusive lock on the file, when nobody else has it open.
"""

import sqlite3
from collections.abc import Callable

from peerturn.persistence.sqlite.files import Files, StoreGone

# Twice SQLite's default: the same few pages are copied back half as often.
LOG_BYTES = 8_192_000

DURABLE = (
    "PRAGMA synchronous = FULL",
    "PRAGMA fullfsync = ON",  # On macOS a plain fsync stops at the disk's cache.
)


class Log:
    def __init__(self, files: Files, connect: Callable[[], sqlite3.Connection]) -> None:
        self._files = files
        self._connect = connect
        self._second: sqlite3.Connection | None = None

    def is_long(self) -> bool:
        """A commit that starts it afresh also cuts its file back to `LOG_BYTES`."""
        return self._files.log_size() > LOG_BYTES

    def copy_back(self) -> bool:
        """Call it under the write lock. Returns whether no reader or failure held any back."""
        try:
            if self._second is None:
                self._files.require_in_place()
                second = self._connect()
                for pragma in DURABLE:
                    second.execute(pragma)
                self._second = second
            [(busy, frames, copied)] = self._second.execute("PRAGMA wal_checkpoint").fetchall()
        except (sqlite3.Error, StoreGone):  # The log keeps everything, so a later try will do.
            return False
        return bool(not busy and frames == copied)

    def close(self) -> None:
        if self._second:
            self._second.close()
