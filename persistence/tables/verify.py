"""The queries of `verify`. None of them writes."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache

from peerturn.persistence import schema
from peerturn.persistence.checksums import require_intact
from peerturn.persistence.sqlite.connection import MEMORY, Connection, Row, damaged
from peerturn.persistence.tables.sources import SOURCE_JOINS

# The migrations' own table is left out, since sqlite-utils decides its shape.
_DEFINITIONS = """
SELECT name, type, sql FROM sqlite_schema
WHERE name GLOB 'peerturn_*' AND tbl_name != 'peerturn_migrations'"""

_DANGLING = """
SELECT parent, count(*) FROM pragma_foreign_key_check(?) GROUP BY parent"""

_MISCOUNTED = """
SELECT agent_id FROM peerturn_requesters r WHERE outstanding IS NOT (
    SELECT count(*) FROM peerturn_entries e WHERE e.outstanding AND e.requester = r.id
)"""

_ROUTE = """
SELECT requester, open, EXISTS (SELECT 1 FROM peerturn_grants WHERE address = ? AND source = s.id)
FROM peerturn_sources s WHERE id = ?"""

# An event without a subject is in order only as the placeholder that pruning leaves.
_STRAY_EVENTS = """
SELECT j.seq FROM peerturn_journal j
LEFT JOIN peerturn_entries e ON e.id = j.subject
LEFT JOIN peerturn_grants g ON g.id = j.subject
LEFT JOIN peerturn_sources s ON s.id = -j.subject
LEFT JOIN peerturn_erased x ON x.subject = j.subject
LEFT JOIN peerturn_journal p ON p.seq = j.previous
WHERE j.seq > ? AND j.seq <= ? AND iif(
    coalesce(e.id, g.id, s.id, x.subject) IS NULL,
    j.seq != ?,
    j.seq > coalesce(e.last_event, g.last_event, s.last_event, x.last_event)
        OR j.subject IS NOT iif(j.previous = 0, coalesce(-s.id, j.seq), p.subject)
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

    def miscounted_agendas(self) -> list[str]:
        return [agent_id for (agent_id,) in self._db.rows(_MISCOUNTED)]

    def require_intact_reports(self) -> None:
        for row in self._db.rows("SELECT identity_sha256, checksum, report FROM peerturn_reports"):
            require_intact("the first report on identity {}", *row)

    def route(self, source: int, address: int) -> Row:
        """A source's requester, whether it is open, and whether it has a grant there."""
        for row in self._db.rows(_ROUTE, (address, source)):
            return row
        raise damaged(f"source {source} is missing")

    def has_inherited_answer(self, entry_id: int) -> bool:
        sql = "SELECT recoverable FROM peerturn_entries WHERE id = ?"
        return bool(self._db.value(sql, (entry_id,)))

    def sources_after(self, source: int, limit: int) -> list[Row]:
        """Sources' ids, names and last events, and whether their Goal's lifetime is live."""
        return self._db.rows(
            f"""SELECT s.id, s.parent_request_id, s.last_event, l.live
            FROM peerturn_sources s {SOURCE_JOINS} WHERE s.id > ? ORDER BY s.id LIMIT ?""",
            (source, limit),
        )

    def grants_after(self, grant: int, limit: int) -> list[Row]:
        """Grants' ids, states, last revokes and last events, and whether their source is open."""
        return self._db.rows(
            """SELECT g.id, g.state, g.revoked_at, g.last_event, s.open
            FROM peerturn_grants g LEFT JOIN peerturn_sources s ON s.id = g.source
            WHERE g.id > ? ORDER BY g.id LIMIT ?""",
            (grant, limit),
        )

    def stray_events(self, after: int, through: int, pruned_through: int) -> list[int]:
        """Events that are not in the chain of any stored source, grant or entry."""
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
