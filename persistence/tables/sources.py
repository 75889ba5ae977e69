"""Sources: the requesters' own parent requests."""

from peerturn.machines.records import Source
from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.tables.requesters import REQUESTER_COLUMNS

SOURCE_JOINS = """
CROSS JOIN peerturn_requesters r ON r.id = s.requester
CROSS JOIN peerturn_lifetimes l ON l.id = r.lifetime"""

_SELECT = f"""
SELECT s.id, s.parent_request_id, s.purpose, s.open, s.opened_at, {REQUESTER_COLUMNS}
FROM peerturn_sources s {SOURCE_JOINS}"""


class Sources:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def find(self, parent_request_id: str) -> tuple[int, Source] | tuple[None, None]:
        row = self._db.row(f"{_SELECT} WHERE s.parent_request_id = ?", (parent_request_id,))
        return (row[0], _source(row)) if row else (None, None)

    def parent_request_id(self, source: int) -> str:
        sql = "SELECT parent_request_id FROM peerturn_sources WHERE id = ?"
        for (parent_request_id,) in self._db.rows(sql, (source,)):
            return str(parent_request_id)
        raise damaged(f"source {source} is missing")

    def open(self, requester: int | None = None) -> dict[int, Source]:
        """The open sources of one requester, or of all, oldest first."""
        if requester is None:
            # The unary plus keeps SQLite on the index of open sources, and out of history.
            rows = self._db.rows(f"{_SELECT} WHERE s.open ORDER BY +s.id")
        else:
            sql = f"{_SELECT} WHERE s.open AND s.requester = ? ORDER BY s.id"
            rows = self._db.rows(sql, (requester,))
        return {row[0]: _source(row) for row in rows}

    def add(self, parent_request_id: str, requester: int, purpose: str, now: float) -> None:
        self._db.write(
            "INSERT INTO peerturn_sources VALUES (NULL, ?, ?, 1, ?, ?)",
            (parent_request_id, requester, now, purpose),
        )

    def close(self, source: int) -> None:
        self._db.write("UPDATE peerturn_sources SET open = 0 WHERE id = ? AND open", (source,))


def _source(row: Row) -> Source:
    _, parent_request_id, purpose, is_open, opened_at, *requester = row
    return Source(parent_request_id, RequesterRef(*requester), purpose, bool(is_open), opened_at)
