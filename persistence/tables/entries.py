"""Entries: finding them, and saving the moves that the rules made.

Every query here starts from a key or from an index of unfinished work, or reads one bounded page.
"""

import json
from collections.abc import Sequence
from functools import cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any

from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.machine import CREATE
from peerturn.machines.lifecycle.tables import RESULT, Cause, ResultState, RevisionState, TurnState
from peerturn.machines.values import keys
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.tables.journal import Journal

# In the order of `Entry`'s fields.
_CHANGING = (
    "revision_state", "turn_state", "result_state", "cause", "detail", "holder", "queued_at",
    "started_at", "ended_at", "published_at", "recoverable", "abandoned", "position",
    "result_seq", "last_event",
)  # fmt: skip
_FIXED = (
    "id", "key", "session_id", "message", "revision", "digest", "earlier_results", "requester",
    "source", "address", "route_intact",
)  # fmt: skip
_SAVED = ("lane", "outstanding", *_CHANGING)
_INSERTED = ("id", "key", "session_id", "revision", "earlier_results")
_ROUTE = ("requester", "source", "address")

_saved = attrgetter(*_SAVED)
_inserted = attrgetter(*_INSERTED, *_ROUTE)

SELECT = f"""
SELECT {", ".join((*_SAVED, *_FIXED))}
FROM peerturn_entries LEFT JOIN peerturn_inputs ON entry = id"""

PLACE = "iif(lane = 'held', 0, position)"
"""The order within a lane, spelled as the index spells it."""

_INSERT = "INSERT INTO peerturn_entries ({}) VALUES ({})".format(
    ", ".join(_columns := (*_INSERTED, *_ROUTE, "route", *_SAVED)), ", ".join("?" * len(_columns))
)
_BY_ID = f"{SELECT} WHERE id = ?"
_BY_KEY = f"{SELECT} WHERE key = ?"
# '.' sorts just after the '-' of '-r2', so the range holds exactly one request's keys.
_BY_REQUEST = f"{SELECT} WHERE key >= ?1 AND key < ?1 || '.'"
_USED = """SELECT 1 FROM peerturn_entries WHERE key = ?1
UNION ALL SELECT 1 FROM peerturn_tombstones WHERE key = ?1"""
_HEAD = f"""SELECT coalesce(
    (SELECT key FROM peerturn_entries WHERE lane = 'held' AND session_id = ?1),
    (SELECT key FROM peerturn_entries WHERE lane = 'queued' AND session_id = ?1
     ORDER BY {PLACE} LIMIT 1)
)"""
_BEHIND = f"""{SELECT} WHERE lane = 'queued' AND session_id = ? AND {PLACE} > ?
ORDER BY {PLACE} LIMIT 1"""
_RESULTS = f"""{SELECT} WHERE outstanding AND requester = ? AND result_seq > ? AND route_intact
ORDER BY result_seq LIMIT ?"""
_HISTORY = """SELECT * FROM (
    SELECT id FROM peerturn_entries
    WHERE session_id = ?1 AND (revision > 0) = {} AND position < ?2 AND {}
    ORDER BY position DESC LIMIT ?3
)"""
_QUEUED = "SELECT id FROM peerturn_entries WHERE lane = 'queued' AND session_id = c.session_id"
# The recursion hops from one conversation to the next, however long their queues are.
_WAITING = f"""
WITH RECURSIVE hop (session_id) AS (
    SELECT ?1
    UNION ALL
    SELECT (SELECT min(session_id) FROM peerturn_entries
            WHERE lane = 'queued' AND session_id > hop.session_id)
    FROM hop WHERE session_id IS NOT NULL AND (?2 IS NULL OR session_id < ?2)
)
SELECT c.session_id, c.unavailable, c.address,
       ({_QUEUED} ORDER BY {PLACE} LIMIT 1), ({_QUEUED} ORDER BY {PLACE} DESC LIMIT 1)
FROM hop CROSS JOIN peerturn_conversations c USING (session_id)
WHERE c.connected AND c.session_id > ?1 AND (?2 IS NULL OR c.session_id <= ?2)
  AND (?3 IS NULL OR c.session_id IN (SELECT value FROM json_each(?3)))
  AND c.executor = coalesce(?5, c.executor)
  AND NOT EXISTS (SELECT 1 FROM peerturn_entries WHERE lane = 'held' AND session_id = c.session_id)
LIMIT ?4"""
_NEWEST = 2**62

_REVISIONS, _TURNS, _RESULT_STATES, _CAUSES = (
    {None: None, **{member.value: member for member in enum}}
    for enum in (RevisionState, TurnState, ResultState, Cause)
)


class Entries:
    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def select(self, sql: str, parameters: Sequence[object] = ()) -> list[Entry]:
        """Runs a query that starts with `SELECT`."""
        try:
            return [_entry(row) for row in self._db.rows(sql, parameters)]
        except KeyError as error:
            raise damaged(f"{error} is not a known state") from None

    def _one(self, sql: str, *parameters: object) -> Entry | None:
        entries = self.select(sql, parameters)
        return entries[0] if entries else None

    def by_id(self, entry_id: int) -> Entry | None:
        return self._one(_BY_ID, entry_id)

    def by_key(self, key: str) -> Entry | None:
        return self._one(_BY_KEY, key)

    def of_request(self, request_id: str) -> list[Entry]:
        """A request's revisions, oldest first."""
        entries = self.select(_BY_REQUEST, (keys.turn_key(request_id),))
        entries.sort(key=attrgetter("revision"))
        return entries

    def revisions(self, entry: Entry) -> list[Entry]:
        """The whole request that a stored revision belongs to."""
        entries = self.of_request(entry.request_id)
        if not any(each.id == entry.id for each in entries):
            raise damaged(f"Turn {entry.key} cannot be found by its key")
        return entries

    def was_used(self, key: str) -> bool:
        """Whether the key is an entry's, or a pruned one's."""
        return bool(self._db.rows(_USED, (key,)))

    def was_pruned(self, key: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM peerturn_tombstones WHERE key = ?", (key,)))

    def keys_in_lane(self, lane: Lane) -> list[str]:
        """Across all conversations. Keys, so that one unreadable entry hides no other."""
        sql = f"SELECT key FROM peerturn_entries WHERE lane = ? ORDER BY session_id, {PLACE}"
        return [key for (key,) in self._db.rows(sql, (lane,))]

    def head(self, session_id: str) -> Entry | None:
        """A conversation's held Turn, or else its first queued one."""
        key = self._db.value(_HEAD, (session_id,))
        return None if key is None else self.by_key(key)

    def behind(self, entry: Entry) -> Entry | None:
        """The next queued Turn after this one."""
        return self._one(_BEHIND, entry.session_id, entry.position)

    def waiting_conversations(
        self,
        after: str,
        through: str | None,
        executor: str | None,
        among: Sequence[str] | None,
        limit: int,
    ) -> list[tuple[str, object]]:
        """Connected conversations with a Turn queued and none held, by session id.

        Each comes with a mark that changes when its queue or its availability does.
        """
        named = None if among is None else json.dumps(among)
        rows = self._db.rows(_WAITING, (after, through, named, limit, executor))
        return [(row[0], row[1:]) for row in rows]

    def queued_peer_turns(self, session_id: str) -> int:
        count: int = self._db.value(
            """SELECT count(*) FROM peerturn_entries INDEXED BY peerturn_lanes
            WHERE lane = 'queued' AND session_id = ? AND revision > 0""",
            (session_id,),
        )
        return count

    def results(self, requester: int, after: int, limit: int) -> list[Entry]:
        """Unconsumed results whose route is intact, in order of publication."""
        return self.select(_RESULTS, (requester, after, limit))

    def awaited(self, requester: int, limit: int) -> list[Entry]:
        """Outstanding revisions that have no result and whose route is intact, oldest first."""
        return self.select(
            f"""{SELECT} WHERE outstanding AND requester = ? AND result_seq = 0 AND route_intact
            ORDER BY id LIMIT ?""",
            (requester, limit),
        )

    def outstanding_of_source(self, requester: int, source: int) -> list[Entry]:
        return self.select(
            f"{SELECT} WHERE outstanding AND requester = ? AND result_seq = 0 AND source = ?",
            (requester, source),
        )

    def count_outstanding(self, requester: int) -> int:
        count: int = self._db.value(
            "SELECT count(*) FROM peerturn_entries WHERE outstanding AND requester = ?",
            (requester,),
        )
        return count

    def misrouted(self, requester: int) -> list[Entry]:
        return self.select(f"{SELECT} WHERE NOT route_intact AND requester = ?", (requester,))

    def turns(self, session_id: str, before: Entry | None, limit: int) -> list[Entry]:
        """A page of a conversation's Turns, newest first."""
        human, peer = (_HISTORY.format(is_peer, "turn_state IS NOT NULL") for is_peer in (0, 1))
        return self._history(f"{human} UNION ALL {peer}", session_id, before, limit)

    def first_revisions(self, session_id: str, before: Entry | None, limit: int) -> list[Entry]:
        """A page of a conversation's requests, newest first."""
        return self._history(_HISTORY.format(1, "revision < 2"), session_id, before, limit)

    def _history(self, ids: str, session_id: str, before: Entry | None, limit: int) -> list[Entry]:
        return self.select(
            f"{SELECT} WHERE id IN ({ids}) ORDER BY position DESC LIMIT ?3",
            (session_id, before.position if before else _NEWEST, limit),
        )

    def add(self, entry: Entry, now: float) -> None:
        entry.id = self._journal.last_seq() + 1
        self._journal_moves(entry, now)
        entry.stored = _saved(entry)
        route = f"{entry.requester}/{entry.source}/{entry.address}"
        self._db.write_work(_INSERT, (*_inserted(entry), route, *entry.stored))

    def save(self, entry: Entry, now: float) -> None:
        """Writes only the columns that changed, since naming one rewrites every index on it."""
        self._journal_moves(entry, now)
        values = _saved(entry)
        changed = tuple(map(ne, values, entry.stored))
        if True in changed:
            self._db.write_work(_update(changed), (*compress(values, changed), entry.id))
            entry.stored = values

    def has_unsaved_changes(self, entry: Entry) -> bool:
        return any(map(ne, _saved(entry), entry.stored))

    def _journal_moves(self, entry: Entry, now: float) -> None:
        for move in entry.moves:
            entry.last_event = seq = self._journal.append(entry.id, entry.last_event, move, now)
            if move.trigger != CREATE:
                continue
            if move.machine == RESULT.name:
                entry.result_seq = seq
            else:
                entry.position = seq
        entry.moves.clear()


@cache
def _update(changed: tuple[bool, ...]) -> str:
    assignments = ", ".join(f"{column} = ?" for column in compress(_SAVED, changed))
    return f"UPDATE peerturn_entries SET {assignments} WHERE id = ?"


def _entry(row: Row) -> Entry:
    states: Any = _REVISIONS[row[2]], _TURNS[row[3]], _RESULT_STATES[row[4]], _CAUSES[row[5]]
    entry = Entry(*states, *row[6:])
    entry.stored = row
    if entry.message is None:
        raise damaged(f"the input of Turn {entry.key} is missing")
    return entry
