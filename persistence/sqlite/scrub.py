"""Leaving no byte of a deleted row in the store's files.

SQLite's `secure_delete` zeroes a row where it lies, but not the copies that were left in the unused
middle of other pages when rows were moved between them. No SQL reaches those, short of freeing the
page. `VACUUM` would, but may renumber a host's rows. So each of our tables is written afresh.
"""

import time
from collections.abc import Callable

from peerturn.machines.errors import Busy
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.transactions import Writing

# Other writers get in between two tables, once a transaction has taken this long.
_WORK_SECONDS = 0.1
_BREATHING_SECONDS = 0.005
_READER_SECONDS = 0.05

_FILLER_BYTES = 2**24
_LOG_HEADERS = 32 + 24  # The file's, and one page's.

_OUR_TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'peerturn_*'"
_DEFINITIONS = """
SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL
ORDER BY type != 'table', rowid"""


def scrub(db: Connection, writing: Callable[[], Writing]) -> None:
    """It changes the connection's settings, so give it one of its own."""
    db.rows("PRAGMA temp_store = FILE")
    db.rows("PRAGMA ignore_check_constraints = ON")  # The rows go back as they were.
    with writing():
        _zero_free_pages(db)
        tables = [name for (name,) in db.rows(_OUR_TABLES)]
    while tables:
        with writing():
            until = time.monotonic() + _WORK_SECONDS
            _rewrite(db, tables.pop())
            while tables and time.monotonic() < until:
                _rewrite(db, tables.pop())
        time.sleep(_BREATHING_SECONDS)
    _empty_the_log(db, writing)


def _zero_free_pages(db: Connection) -> None:
    """Takes them all and frees them again, since they may date from before `secure_delete`."""
    page_size = db.value("PRAGMA page_size")
    db.write("CREATE TABLE peerturn_filler (zeroes)")
    while free := db.value("PRAGMA freelist_count"):
        size = min(free * (page_size - 4), _FILLER_BYTES)  # Four bytes lead to the next page.
        db.write("INSERT INTO peerturn_filler VALUES (zeroblob(?))", (size,))
    db.write("DROP TABLE peerturn_filler")


def _rewrite(db: Connection, table: str) -> None:
    [create, *indexes_and_triggers] = [sql for (sql,) in db.rows(_DEFINITIONS, (table,))]
    stored = db.rows("SELECT name FROM pragma_table_info(?)", (table,))
    columns, name = ", ".join(_quoted(column) for (column,) in stored), _quoted(table)
    db.write(f"CREATE TEMP TABLE kept AS SELECT {columns} FROM {name}")
    db.write(f"DROP TABLE {name}")
    db.write(create)
    db.write(f"INSERT INTO {name} ({columns}) SELECT * FROM temp.kept")
    db.write("DROP TABLE temp.kept")
    for sql in indexes_and_triggers:
        db.write(sql)


def _empty_the_log(db: Connection, writing: Callable[[], Writing]) -> None:
    """Has a commit of the schema's first page start the log afresh, and cut off all the rest.

    A truncating checkpoint would be shorter, but goes on without the write lock: see `Log`.
    """
    assert db.files
    one_page = _LOG_HEADERS + db.value("PRAGMA page_size")
    db.rows("PRAGMA journal_size_limit = 0")
    since = time.monotonic()
    while True:
        with writing():
            copied = _copy_back_past_brief_readers(db)
        if copied:
            with writing():
                db.write(f"PRAGMA user_version = {db.value('PRAGMA user_version')}")
            if db.files.log_size() <= one_page:
                return
        if time.monotonic() - since >= db.busy_timeout:
            raise Busy(
                f"The rows are deleted, but their text is still in the files of {db.path}, because "
                f"a reader has kept a transaction open for over {db.busy_timeout:g} seconds, or "
                "the disk is full. End that transaction or free some space, then repeat the call."
            )
        time.sleep(_READER_SECONDS)


def _copy_back_past_brief_readers(db: Connection) -> bool:
    assert db.log
    until = time.monotonic() + _READER_SECONDS
    while not db.log.copy_back():
        if time.monotonic() >= until:
            return False
        time.sleep(_BREATHING_SECONDS)
    time.sleep(_BREATHING_SECONDS)  # Those who began meanwhile are still reading the log.
    return True


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
