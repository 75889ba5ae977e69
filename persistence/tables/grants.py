"""Grants, and the other facts that eligibility asks about."""

from collections.abc import Mapping
from typing import Any

from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.tables import GrantState
from peerturn.machines.records import Grant
from peerturn.machines.values.parties import Recipient, RequesterRef, Unavailable
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.tables.journal import Journal, grant_id
from peerturn.persistence.tables.requesters import REQUESTER_COLUMNS
from peerturn.persistence.tables.sources import SOURCE_JOINS

_SELECT = f"""
SELECT g.id, g.state, s.parent_request_id, s.purpose, c.address = g.address,
       a.binding_id, a.session_id, a.identity_sha256, {REQUESTER_COLUMNS}
FROM peerturn_grants g
JOIN peerturn_addresses a ON a.id = g.address
CROSS JOIN peerturn_conversations c ON c.session_id = a.session_id
CROSS JOIN peerturn_sources s ON s.id = g.source {SOURCE_JOINS}"""

_FACTS = """
SELECT (SELECT open AND requester = ?1 FROM peerturn_sources WHERE id = ?2),
       address = ?3,
       unavailable,
       (SELECT state FROM peerturn_grants WHERE source = ?2 AND address = ?3)
FROM (SELECT 1) LEFT JOIN peerturn_conversations ON session_id = ?4"""

_RESOLVE = """
SELECT (SELECT id FROM peerturn_sources WHERE parent_request_id = ?),
       (SELECT id FROM peerturn_addresses
        WHERE session_id = ? AND identity_sha256 = ? AND binding_id = ?)"""

_STATES: dict[Any, Any] = {None: None} | {state.value: state for state in GrantState}
_UNAVAILABLE: dict[Any, Any] = {None: None} | {reason.value: reason for reason in Unavailable}


class Grants:
    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def resolve(self, parent_request_id: str, to: Recipient) -> tuple[int, int]:
        """The ids of a source and an address. One that is unknown is 0, which fails its check."""
        [(source, address)] = self._db.settled_rows(
            _RESOLVE, (parent_request_id, to.session_id, to.identity_sha256, to.binding_id)
        )
        return source or 0, address or 0

    def facts(self, entry: Entry) -> Facts:
        [(source_open, identity_matches, unavailable, grant)] = self._db.settled_rows(
            _FACTS, (entry.requester, entry.source, entry.address, entry.session_id)
        )
        try:
            return Facts(
                cancelled=entry.cancelled,
                current=not entry.superseded,
                source_open=bool(source_open),
                route_intact=bool(entry.route_intact),
                identity_matches=bool(identity_matches),
                unavailable=_UNAVAILABLE[unavailable],
                grant=_STATES[grant],
            )
        except KeyError as error:
            raise damaged(f"{error} is not a known state") from None

    def find(self, source: int, address: int) -> Row | tuple[None, None, None]:
        """A grant's id, state and last event."""
        sql = "SELECT id, state, last_event FROM peerturn_grants WHERE source = ? AND address = ?"
        row = self._db.row(sql, (source, address))
        return (row[0], _state(row[1]), row[2]) if row else (None, None, None)

    def by_id(self, grant: int) -> Grant:
        for row in self._db.rows(f"{_SELECT} WHERE g.id = ?", (grant,)):
            return _grant(row)
        raise damaged(f"{grant_id(grant)} cannot be read")

    def of_source(self, source: int, session_id: str | None = None) -> dict[int, Grant]:
        """A source's grants to every conversation, or to every identity of one. Oldest first."""
        rows = self._db.rows(
            f"{_SELECT} WHERE g.source = ? AND a.session_id = coalesce(?, a.session_id)",
            (source, session_id),
        )
        return {row[0]: _grant(row) for row in sorted(rows)}

    def of_conversation(self, session_id: str) -> list[Grant]:
        rows = self._db.rows(f"{_SELECT} WHERE a.session_id = ?", (session_id,))
        return [_grant(row) for row in sorted(rows)]

    def add(self, source: int, address: int, move: Move, now: float) -> int:
        grant = self._journal.append(self._journal.last_seq() + 1, 0, move, now)
        return self._db.write(
            "INSERT INTO peerturn_grants VALUES (?1, ?2, ?3, ?4, ?1)",
            (grant, source, address, move.dest),
        )

    def move(self, moves: Mapping[int, Move], now: float) -> None:
        for grant, move in moves.items():
            last = self._db.value("SELECT last_event FROM peerturn_grants WHERE id = ?", (grant,))
            self._db.write(
                "UPDATE peerturn_grants SET state = ?, last_event = ? WHERE id = ?",
                (move.dest, self._journal.append(grant, last, move, now), grant),
            )


def _state(value: str) -> GrantState:
    if value not in _STATES:
        raise damaged(f"{value!r} is not a grant's state")
    return GrantState(value)


def _grant(row: Row) -> Grant:
    row_id, state, parent_request_id, purpose, current = row[:5]
    return Grant(
        id=grant_id(row_id),
        requester=RequesterRef(*row[8:]),
        parent_request_id=parent_request_id,
        purpose=purpose,
        recipient=Recipient(*row[5:8]),
        state=_state(state),
        current=bool(current),
    )
