"""The queries of `verify`. None of them writes."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache

from peerturn.persistence import schema
from peerturn.persistence.sqlite.connection import MEMORY, Connection, Row, damaged

# The migrations' own table is left out, since sqlite-utils decides its shape.
_DEFINITIONS = """
SELECT name, type, sql FROM sqlite_schema
WHERE name GLOB 'peerturn_*' AND tbl_name != 'peerturn_migrations'"""

_DANGLING = """
SELECT parent, count(*) FROM pragma_foreign_key_check(?) GROUP BY parent"""

_OPEN_AFTER_THEIR_GOAL = """
SELECT s.parent_request_id FROM peerturn_sources s
JOIN peerturn_requesters r ON r.id = s.requester
JOIN peerturn_lifetimes l ON l.id = r.lifetime
WHERE s.open AND NOT l.live"""

_ROUTE = """
SELECT parent_request_id, requester, open,
       EXISTS (SELECT 1 FROM peerturn_grants WHERE source = ?1 AND address = ?2)
FROM peerturn_sources WHERE id = ?1"""

# An event without a subject is in order only as the placeholder that pruning leaves.
_STRAY_EVENTS = """
SELECT j.seq FROM peerturn_journal j
LEFT JOIN peerturn_entries e ON e.id = j.subject
LEFT JOIN peerturn_grants g ON g.id = j.subject
LEFT JOIN peerturn_journal p ON p.seq = j.previous
WHERE j.seq > ?1 AND j.seq <= ?2 AND iif(
    coalesce(e.id, g.id) IS NULL,
    j.seq != ?3,
    j.seq > coalesce(e.last_event, g.last_event)
        OR j.subject IS NOT iif(j.previous = 0, j.seq, p.subject)
)"""


class Inspection:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def schema_problems(self) -> Iterator[str]:
        found = set(self._db.rows(_DEFINITIONS))
        for name, kind, sql in _definitions():
            if (name, kind, sql) not in found:
                yield f"The {kind} {name} is missing or altered."

    def tables(self) -> list[str]:
        """Ours alone: a host's may need functions or collations that only the host has."""
        return [name for name, kind, _ in _definitions() if kind == "table"]

    def integrity_problems(self, table: str) -> list[str]:
        """What SQLite finds in a table and its indexes, and with sqlite_schema, free pages."""
        rows = self._db.rows(f"PRAGMA integrity_check({table})")
        return [" ".join(text.split()) for (text,) in rows if text != "ok"]

    def row_problems(self, table: str) -> Iterator[str]:
        for parent, count in self._db.rows(_DANGLING, (table,)):
            yield f"{count:,} of the rows of {table} refer to rows missing from {parent}."
        columns = self._db.rows("SELECT name, lower(type) FROM pragma_table_info(?)", (table,))
        mistyped = " ".join(
            f"WHEN typeof(\"{name}\") != '{kind}' AND \"{name}\" NOTNULL THEN '{name}'"
            for name, kind in columns
        )
        sql = f"SELECT DISTINCT CASE {mistyped} END AS name_ FROM {table} WHERE name_ NOTNULL"
        for (name,) in self._db.rows(sql):
            yield f"{table}.{name} holds a value of the wrong type."

    def sources_open_after_their_goal(self) -> list[str]:
        return [parent_request_id for (parent_request_id,) in self._db.rows(_OPEN_AFTER_THEIR_GOAL)]

    def route(self, source: int, address: int) -> Row:
        """A source's id and requester, whether it is open, and whether it has a grant there."""
        for row in self._db.rows(_ROUTE, (source, address)):
            return row
        raise damaged(f"source {source} is missing")

    def grants_after(self, grant: int, limit: int) -> list[Row]:
        """Grants' ids, states and last events, and whether their source is open."""
        return self._db.rows(
            """SELECT g.id, g.state, g.last_event, s.open
            FROM peerturn_grants g LEFT JOIN peerturn_sources s ON s.id = g.source
            WHERE g.id > ? ORDER BY g.id LIMIT ?""",
            (grant, limit),
        )

    def stray_events(self, after: int, through: int, pruned_through: int) -> list[int]:
        """Events that are not in the chain of any stored grant or entry."""
        return [seq for (seq,) in self._db.rows(_STRAY_EVENTS, (after, through, pruned_through))]

    def seqs_after(self, seq: int, limit: int) -> list[int]:
        sql = "SELECT seq FROM peerturn_journal WHERE seq > ? ORDER BY seq LIMIT ?"
        return [found for (found,) in self._db.rows(sql, (seq, limit))]


@cache
def _definitions() -> list[Row]:
    """The tables and indexes of a new store."""
    new = Connection(MEMORY, readonly=False, busy_timeout=0)
    with closing(new):
        new.try_to_begin_writing()
        schema.migrate(new)
        return new.rows(_DEFINITIONS)
