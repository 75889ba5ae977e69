"""Grants and their budgets, and the other facts that eligibility asks about."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.queue import HOUR
from peerturn.machines.lifecycle.sources import Grant
from peerturn.machines.lifecycle.states import GrantState
from peerturn.machines.values.parties import Recipient, RequesterRef, Unavailable
from peerturn.persistence.checksums import shown
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.tables.conversations import decode_recipient
from peerturn.persistence.tables.journal import Journal, grant_id
from peerturn.persistence.tables.requesters import REQUESTER_COLUMNS
from peerturn.persistence.tables.sources import SOURCE_JOINS, SOURCE_TEXTS

_SELECT = f"""
SELECT g.id, g.state, s.parent_request_id, c.address = g.address, g.turns_per_hour,
       (SELECT count(*) FROM peerturn_spending WHERE grant_id = g.id AND at > ?),
       {SOURCE_TEXTS}, a.binding_id, a.session_id, a.identity_sha256, {REQUESTER_COLUMNS}
FROM peerturn_grants g
JOIN peerturn_addresses a ON a.id = g.address
CROSS JOIN peerturn_conversations c ON c.session_id = a.session_id
CROSS JOIN peerturn_sources s ON s.id = g.source {SOURCE_JOINS}"""

_FACTS = """
SELECT s.open AND s.requester = asked.requester, c.address = asked.address, c.unavailable,
       g.state, g.revoked_at, g.id, g.turns_per_hour
FROM (SELECT ? AS requester, ? AS source, ? AS address, ? AS session_id) AS asked
LEFT JOIN peerturn_sources s ON s.id = asked.source
LEFT JOIN peerturn_conversations c ON c.session_id = asked.session_id
LEFT JOIN peerturn_grants g ON g.source = asked.source AND g.address = asked.address"""

_RESOLVE = """
SELECT (SELECT id FROM peerturn_sources WHERE parent_request_id = ?),
       (SELECT id FROM peerturn_addresses
        WHERE session_id = ? AND identity_sha256 = ? AND binding_id = ?)"""


class GrantRow(NamedTuple):
    id: int
    state: GrantState
    last_event: int


class Budget(NamedTuple):
    grant: int
    turns_per_hour: int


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

    def facts(self, entry: Entry, now: float) -> Facts:
        source_open, matches, unavailable, grant, revoked_at, _, _ = self._about(entry)
        return _facts(
            entry.cancelled,
            not entry.superseded,
            source_open,
            entry.route_intact,
            matches,
            unavailable,
            grant,
            0 < entry.id < (revoked_at or 0),  # One that is not yet stored has no id.
            entry.is_overdue(now),
        )

    def budget(self, entry: Entry) -> Budget | None:
        *_, grant, turns_per_hour = self._about(entry)
        return Budget(grant, turns_per_hour) if turns_per_hour else None

    def set_budget(self, grant: int, turns_per_hour: int | None) -> None:
        self._db.write(
            """UPDATE peerturn_grants SET turns_per_hour = ?
            WHERE id = ? AND turns_per_hour IS NOT ?""",
            (turns_per_hour, grant, turns_per_hour),
        )

    def starts(self, grant: int, now: float) -> list[float]:
        """When the Turns that count against its budget started, newest first."""
        sql = "SELECT at FROM peerturn_spending WHERE grant_id = ? AND at > ? ORDER BY at DESC"
        return [at for (at,) in self._db.rows(sql, (grant, now - HOUR))]

    def spend(self, grant: int, entry: Entry, now: float) -> None:
        self._db.write_work(
            "DELETE FROM peerturn_spending WHERE grant_id = ? AND at <= ?", (grant, now - HOUR)
        )
        self._db.write_work(
            "INSERT INTO peerturn_spending VALUES (?, ?, ?)", (grant, now, entry.id)
        )

    def find(self, source: int, address: int) -> GrantRow | None:
        sql = "SELECT id, state, last_event FROM peerturn_grants WHERE source = ? AND address = ?"
        row = self._db.row(sql, (source, address))
        return GrantRow(row[0], _state(row[1]), row[2]) if row else None

    def states(self, source: int | None, session_id: str | None) -> dict[int, GrantState]:
        """Those of a source, of a conversation, or of both. Oldest first."""
        rows = self._db.rows(
            f"""SELECT g.id, g.state FROM peerturn_grants g
            JOIN peerturn_addresses a ON a.id = g.address
            WHERE {"g.source = :source" if source else "true"}
              AND {"a.session_id = :session" if session_id else "true"}""",
            {"source": source, "session": session_id},
        )
        return {grant: _state(state) for grant, state in sorted(rows)}

    def by_id(self, grant: int, now: float) -> Grant:
        for found in self._select("g.id = ?", grant, now):
            return found
        raise damaged(f"{grant_id(grant)} cannot be read")

    def of_source(self, source: int, now: float) -> list[Grant]:
        return self._select("g.source = ?", source, now)

    def of_conversation(self, session_id: str, now: float) -> list[Grant]:
        return self._select("a.session_id = ?", session_id, now)

    def add(self, source: int, address: int, move: Move, now: float) -> int:
        grant = self._journal.append(self._journal.last_seq() + 1, 0, move, now)
        return self._db.write(
            """INSERT INTO peerturn_grants (id, source, address, state, last_event)
            VALUES (?, ?, ?, ?, ?)""",
            (grant, source, address, move.dest, grant),
        )

    def move(self, moves: Mapping[int, Move], now: float) -> None:
        for grant, move in moves.items():
            last = self._db.value("SELECT last_event FROM peerturn_grants WHERE id = ?", (grant,))
            self._db.write(
                """UPDATE peerturn_grants SET state = :state, last_event = :seq,
                    revoked_at = iif(:state = 'revoked', :seq, revoked_at)
                WHERE id = :id""",
                {
                    "state": move.dest,
                    "seq": self._journal.append(grant, last, move, now),
                    "id": grant,
                },
            )

    def _about(self, entry: Entry) -> Row:
        asked = entry.requester, entry.source, entry.address, entry.session_id
        return self._db.settled_rows(_FACTS, asked)[0]

    def _select(self, condition: str, value: object, now: float) -> list[Grant]:
        rows = self._db.rows(f"{_SELECT} WHERE {condition} ORDER BY +g.id", (now - HOUR, value))
        return [_grant(row) for row in rows]


@lru_cache(maxsize=256)
def _facts(
    cancelled: bool,
    current: bool,
    source_open: int | None,
    route_intact: int,
    identity_matches: int | None,
    unavailable: str | None,
    grant: str | None,
    revoked_since: bool,
    expired: bool,
) -> Facts:
    try:
        return Facts(
            cancelled=cancelled,
            current=current,
            source_open=bool(source_open),
            route_intact=bool(route_intact),
            identity_matches=bool(identity_matches),
            unavailable=None if unavailable is None else Unavailable(unavailable),
            grant=None if grant is None else _state(grant),
            revoked_since=revoked_since,
            expired=expired,
        )
    except ValueError:
        raise damaged(f"{unavailable!r} is not a known state") from None


def _state(value: str) -> GrantState:
    try:
        return GrantState(value)
    except ValueError:
        raise damaged(f"{value!r} is not a grant's state") from None


def _grant(row: Row) -> Grant:
    row_id, state, parent_request_id, current, turns_per_hour, turns_spent = row[:6]
    return Grant(
        id=grant_id(row_id),
        requester=RequesterRef(*row[13:]),
        parent_request_id=parent_request_id,
        purpose=shown(*row[6:10]),
        recipient=decode_recipient(*row[10:13]),
        state=_state(state),
        current=bool(current),
        turns_per_hour=turns_per_hour,
        turns_spent=turns_spent,
    )
