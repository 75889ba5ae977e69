"""Sources: the requesters' own parent requests."""

from collections.abc import Iterator

from peerturn.machines.errors import DAMAGED
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.lifecycle.states import SourceState
from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.checksums import checksum, new_checksum, shown
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.tables.journal import Journal
from peerturn.persistence.tables.requesters import REQUESTER_COLUMNS

SOURCE_JOINS = """
CROSS JOIN peerturn_requesters r ON r.id = s.requester
CROSS JOIN peerturn_lifetimes l ON l.id = r.lifetime"""

SOURCE_TEXTS = "s.checksum, s.purpose, s.operator, s.wants"

_SELECT = f"""
SELECT s.id, s.parent_request_id, {SOURCE_TEXTS}, s.open, s.waiting, s.opened_at, r.session_id,
       {REQUESTER_COLUMNS}
FROM peerturn_sources s {SOURCE_JOINS}"""

_PAGE = 100
_NEWEST = 2**62


class Sources:
    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def find(self, parent_request_id: str) -> tuple[int, Source] | tuple[None, None]:
        row = self._db.row(f"{_SELECT} WHERE s.parent_request_id = ?", (parent_request_id,))
        return (row[0], _source(row)) if row else (None, None)

    def parent_request_id(self, source: int) -> str:
        sql = "SELECT parent_request_id FROM peerturn_sources WHERE id = ?"
        for (parent_request_id,) in self._db.rows(sql, (source,)):
            return str(parent_request_id)
        raise damaged(f"source {source} is missing")

    def requester(self, source: int) -> int:
        sql = "SELECT requester FROM peerturn_sources WHERE id = ?"
        return int(self._db.value(sql, (source,)))

    def open(
        self,
        after: int | None = None,
        *,
        requester: int | None = None,
        operator: str | None = None,
        waiting: bool = False,
        newest_first: bool = False,
    ) -> Iterator[tuple[int, Source]]:
        """Open sources: all, a requester's, or those that an operator may see."""
        beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
        pages = " UNION ALL ".join(
            f"SELECT id FROM peerturn_sources INDEXED BY {index} "
            f"WHERE {rule} AND id {beyond} :after"
            for index, rule in _indexes(requester, operator, waiting)
        )
        ids = f"{pages} ORDER BY id {order} LIMIT {_PAGE}"
        sql = f"{_SELECT} WHERE s.id IN ({ids}) ORDER BY s.id {order}"
        after = after or (_NEWEST if newest_first else 0)
        whose = {"requester": requester, "operator": operator}
        while rows := self._db.rows(sql, {"after": after, **whose}):
            yield from ((row[0], _source(row)) for row in rows)
            after = onward(after, rows[-1][0], descending=newest_first)

    def naming_a_conversation(self) -> list[tuple[int, Source]]:
        rows = self._db.rows(f"{_SELECT} WHERE s.wants IS NOT NULL")
        return [(row[0], _source(row)) for row in rows]

    def that_may_quote_briefs(self, session_id: str) -> list[tuple[str, bool]]:
        """Of the sources that only this conversation has allowed, the ids of two kinds.

        With true come those whose purpose is a brief's, or may have been before either was
        damaged, and with false those that have no briefs.
        """
        rows = self._db.rows(
            f"""WITH quoting (source, quotes, sums) AS (
                SELECT e.source, max(s.purpose = i.message),
                       group_concat(DISTINCT i.message_checksum)
                FROM peerturn_entries e
                JOIN peerturn_inputs i ON i.entry = e.id JOIN peerturn_sources s ON s.id = e.source
                WHERE e.session_id = :session GROUP BY e.source
            )
            SELECT s.parent_request_id, quotes, sums, {SOURCE_TEXTS}
            FROM peerturn_sources s LEFT JOIN quoting ON source = s.id
            WHERE s.id IN (
                SELECT g.source FROM peerturn_addresses a JOIN peerturn_grants g ON g.address = a.id
                WHERE a.session_id = :session
            ) AND NOT EXISTS (
                SELECT 1 FROM peerturn_grants g JOIN peerturn_addresses a ON a.id = g.address
                WHERE g.source = s.id AND a.session_id != :session
            )""",
            {"session": session_id},
        )
        found = []
        for name, quotes, sums, *texts in rows:
            purpose = shown(*texts)
            if quotes or purpose is DAMAGED or str(checksum(purpose)) in (sums or "").split(","):
                found.append((name, True))
            elif quotes is None:
                found.append((name, False))
        return found

    def add(
        self, parent_request_id: str, requester: int, purpose: str, operator: str | None, now: float
    ) -> int:
        """It is stored in no state. `move` gives it its first."""
        return self._db.write(
            """INSERT INTO peerturn_sources
                (parent_request_id, requester, open, opened_at, purpose, operator, checksum)
            VALUES (?, ?, 0, ?, ?, ?, ?)""",
            (parent_request_id, requester, now, purpose, operator, checksum(purpose, operator, "")),
        )

    def move(self, source: int, move: Move | None, now: float) -> None:
        if move is None:
            return
        last = self._db.value("SELECT last_event FROM peerturn_sources WHERE id = ?", (source,))
        self._db.write(
            "UPDATE peerturn_sources SET open = ?, waiting = ?, last_event = ? WHERE id = ?",
            (
                move.dest != SourceState.CLOSED,
                move.dest == SourceState.WAITING,
                self._journal.append(-source, last, move, now),
                source,
            ),
        )

    def reword(self, source_id: int, source: Source) -> None:
        """Stores its purpose, and the name that it wants, as they are in this record."""
        self._db.write(
            "UPDATE peerturn_sources SET purpose = ?, wants = ?, checksum = ? WHERE id = ?",
            (
                source.purpose,
                source.to,
                new_checksum(source.purpose, source.operator, source.to),
                source_id,
            ),
        )


def _indexes(requester: int | None, operator: str | None, waiting: bool) -> list[tuple[str, str]]:
    """Where to look, and for what, so as to pass over no closed source."""
    if requester is not None:
        return [("peerturn_open_sources", "open AND requester = :requester")]
    if waiting:
        return [("peerturn_waiting_sources", "waiting AND coalesce(operator = :operator, true)")]
    if operator is None:
        return [("peerturn_sources_in_order", "open")]
    whose = "operator IS NULL", "operator = :operator"
    return [("peerturn_sources_by_operator", f"open AND {each}") for each in whose]


def _source(row: Row) -> Source:
    _, name, stored, purpose, operator, to, is_open, waiting, opened_at, session_id, *ref = row
    if (purpose := shown(stored, purpose, operator, to)) is DAMAGED:
        operator, to = operator and DAMAGED, to and DAMAGED
    return Source(
        parent_request_id=name,
        requester=RequesterRef(*ref),
        purpose=purpose,
        open=bool(is_open),
        opened_at=opened_at,
        operator=operator,
        waiting=bool(waiting),
        to=to,
        session_id=session_id,
    )
