"""The queries behind `Runtime.status`.

Each hops along the index of unfinished work or stops after one page. Only a filter can make one
search further.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.states import GrantState
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.tables.entries import PLACE
from peerturn.persistence.tables.requesters import REQUESTER_TABLES

_LANES = "peerturn_entries INDEXED BY peerturn_lanes"
_STATES = "json_array(revision_state, turn_state, result_state)"
_FINISHED = """SELECT * FROM (
    SELECT id, position FROM peerturn_entries INDEXED BY peerturn_histories
    WHERE session_id = :session AND (revision > 0) = {is_peer}
      AND (lane IS NULL OR lane = 'dropped') AND {matches}
    ORDER BY position DESC LIMIT :limit
)"""


class Overview:
    """A store's work, or only that of some requesters, or only what is in the states of `like`."""

    def __init__(
        self, db: Connection, requesters: Sequence[int] | None, like: Iterable[Entry] | None
    ) -> None:
        self._db = db
        states = {(each.revision_state, each.turn_state, each.result_state) for each in like or ()}
        self._filters = {"requesters": json.dumps(requesters), "states": json.dumps(list(states))}
        self._by_state = like is not None
        conditions = []
        if requesters is not None:
            conditions.append("requester IN (SELECT value FROM json_each(:requesters))")
        if like is not None:
            conditions.append(f"{_STATES} IN (SELECT value FROM json_each(:states))")
        self.filtered = bool(conditions)
        self._matches = " AND ".join(conditions) or "true"

    def _column(self, sql: str, **parameters: object) -> list[Any]:
        return [row[0] for row in self._db.rows(sql, self._filters | parameters)]

    def sessions_in(self, lane: Lane) -> Iterator[str]:
        sql = f"""SELECT session_id FROM {_LANES}
        WHERE lane = :lane AND session_id > :after AND {self._matches}
        ORDER BY session_id LIMIT 1"""
        last = ""
        while found := self._column(sql, lane=lane, after=last):
            yield (last := onward(last, found[0]))

    def sessions_withholding(self, *, among: int) -> list[str]:
        """No index finds a withheld answer, so it looks among only this many failures."""
        return self._column(
            f"""SELECT DISTINCT session_id FROM (
                SELECT session_id, answer_state FROM {_LANES}
                WHERE lane = 'failed' AND {self._matches} LIMIT :limit
            ) WHERE answer_state = 'withheld' ORDER BY session_id""",
            limit=among,
        )

    def sessions(self) -> Iterator[str]:
        sql = "SELECT min(session_id) FROM peerturn_conversations WHERE session_id > ?"
        last = ""
        while session_id := self._db.value(sql, (last,)):
            yield (last := onward(last, session_id))

    def count_sessions(self) -> int:
        count: int = self._db.value("SELECT count(*) FROM peerturn_conversations")
        return count

    def in_lane(self, lane: Lane, session_id: str, limit: int, *, oldest_first: bool) -> list[int]:
        return self._column(
            f"""SELECT id FROM {_LANES}
            WHERE lane = :lane AND session_id = :session AND {self._matches}
            ORDER BY {PLACE} {"ASC" if oldest_first else "DESC"} LIMIT :limit""",
            lane=lane,
            session=session_id,
            limit=limit,
        )

    def counts(self, lanes: Sequence[Lane], session_id: str, most: int) -> dict[Lane, int]:
        found = self._column(
            f"""SELECT (SELECT count(*) FROM (
                SELECT 1 FROM {_LANES}
                WHERE lane = asked.value AND session_id = :session AND {self._matches} LIMIT :limit
            )) FROM json_each(:lanes) AS asked ORDER BY asked.rowid""",
            lanes=json.dumps(lanes),
            session=session_id,
            limit=most,
        )
        return dict(zip(lanes, found, strict=True))

    def finished(self, session_id: str, limit: int) -> list[int]:
        """Newest first. An earlier revision is among them only when its state was asked for."""
        matches = self._matches
        if not self._by_state:
            matches += " AND revision_state IS NOT 'superseded'"
        origins = (1,) if self.filtered else (0, 1)
        pages = " UNION ALL ".join(_FINISHED.format(is_peer=o, matches=matches) for o in origins)
        return self._column(
            f"{pages} ORDER BY position DESC LIMIT :limit", session=session_id, limit=limit
        )


def place(db: Connection, queued: Entry) -> int:
    sql = f"SELECT count(*) FROM {_LANES} WHERE lane = 'queued' AND session_id = ? AND {PLACE} <= ?"
    return int(db.value(sql, (queued.session_id, queued.position)))


def requesters_named(db: Connection, name: str) -> list[int]:
    rows = db.rows(
        f"""SELECT r.id FROM {REQUESTER_TABLES}
        WHERE ? IN (l.goal_id, r.agent_id, l.goal_id || '/' || r.agent_id)""",
        (name,),
    )
    return [requester for (requester,) in rows]


def grants(
    db: Connection, session_id: str | None, states: Sequence[GrantState], limit: int
) -> list[int]:
    """Ids in the order of the indexes, so that nothing past `limit` is read."""
    rows = db.rows(
        f"""SELECT g.id FROM peerturn_addresses a CROSS JOIN peerturn_grants g ON g.address = a.id
        WHERE {"a.session_id = :session" if session_id else "true"}
          AND g.state IN (SELECT value FROM json_each(:states))
        ORDER BY a.session_id, a.identity_sha256, g.state, g.id LIMIT :limit""",
        {"session": session_id, "states": json.dumps(states), "limit": limit},
    )
    return [grant for (grant,) in rows]
