"""The stored format, as a list of migrations. A released migration is never edited.

A commit costs what it dirties, and a look-up must not cost more as history grows. So a revision,
its Turn and its result share one narrow row, long texts stand apart from it, and the indexes that
change with its state hold only unfinished work.
"""

import logging
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from peerturn.machines.errors import StoreError
from peerturn.persistence.checksums import checksum
from peerturn.persistence.sqlite.connection import MEMORY, Connection

if TYPE_CHECKING:
    from sqlite_utils import Database

logger = logging.getLogger("peerturn")

_ROWS_AT_A_TIME = 20_000
_QUIET_SECONDS = 1.0

# What each table's checksums cover.
_CHECKSUMS = {
    "conversations": {"checksum": "title, identity"},
    "reports": {"checksum": "report"},
    "sources": {"checksum": "purpose, operator, wants"},
    "cancellations": {"checksum": "operation_id, reason"},
    "inputs": {"message_checksum": "message", "checksum": "operation_id, reason, brief, data"},
    "outputs": {"checksum": "text"},
}


def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")


def _create_version_1(db: "Database") -> None:
    db.executescript(_script("version_1"))
    db.execute(
        """INSERT INTO peerturn_settings VALUES (1, ?, '["codex"]', 100, 100, 1000000, 0)""",
        [secrets.token_hex(16)],
    )


def _upgrade_to_version_2(db: "Database") -> None:
    [(encoding,)] = db.execute("PRAGMA encoding")

    # It takes bytes, so that text which is damaged already does not stop the whole migration.
    def of_bytes(*texts: bytes | None) -> int:
        return checksum(*((text or b"").decode(encoding, "replace") for text in texts))

    db.conn.create_function("peerturn_checksum", -1, of_bytes, deterministic=True)
    db.executescript(_script("version_2"))
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM peerturn_entries")
    for table in ("conversations", "reports", "sources", "cancellations"):
        db.execute(_summing(table))
    for first in _with_progress(range(0, last + 1, _ROWS_AT_A_TIME)):
        for table in ("inputs", "outputs"):
            bounds = [first, first + _ROWS_AT_A_TIME]
            db.execute(f"{_summing(table)} WHERE entry >= ? AND entry < ?", bounds)


def _summing(table: str) -> str:
    def of(columns: str) -> str:
        return ", ".join(f"CAST({column} AS BLOB)" for column in columns.split(", "))

    sums = (f"{name} = peerturn_checksum({of(each)})" for name, each in _CHECKSUMS[table].items())
    return f"UPDATE peerturn_{table} SET {', '.join(sums)}"


def _with_progress(steps: range) -> Iterator[int]:
    began = said_at = time.monotonic()
    for step in steps:
        if time.monotonic() > said_at + _QUIET_SECONDS:
            logger.info("Upgrading the store: %d%%", 100 * step / steps.stop)
            said_at = time.monotonic()
        yield step
    if said_at > began:  # The commit says nothing, and writes as much again.
        logger.info("Upgrading the store: saving it, which can take as long again")


MIGRATIONS: dict[str, Callable[["Database"], None]] = {
    "version_1": _create_version_1,
    "version_2": _upgrade_to_version_2,
}


def is_current(db: Connection) -> bool:
    """Whether no migration is pending. It refuses a store that this version must not touch."""
    applied = set()
    if db.value("SELECT 1 FROM sqlite_schema WHERE name = 'peerturn_migrations'"):
        applied = {name for (name,) in db.rows("SELECT name FROM peerturn_migrations")}
    if unknown := applied - MIGRATIONS.keys():
        raise StoreError(
            f"The store {db.path} was written by a newer peerturn (format {max(unknown)}). "
            "Upgrade peerturn to open it."
        )
    if db.readonly and not applied:
        raise StoreError(
            f"{db.path or MEMORY} holds no peerturn store, and was opened only to read. "
            "Check the path, or connect a conversation to set it up."
        )
    return len(applied) == len(MIGRATIONS)


def migrate(db: Connection) -> None:
    """Applies what is pending. The caller holds the write lock, so processes cannot race."""
    from sqlite_utils import Migrations

    migrations = Migrations("peerturn")
    migrations.migrations_table = "peerturn_migrations"
    for name, migration in MIGRATIONS.items():
        migrations(name=name)(migration)
    try:
        migrations.apply(db.database)
    except sqlite3.Error as error:
        # sqlite3 swallows a Ctrl-C that lands in a function of ours, which cannot otherwise fail.
        if "user-defined function raised" in str(error):
            raise KeyboardInterrupt from None
        raise db.explain(error) from error
