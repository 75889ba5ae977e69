"""Entries: finding them, and saving the moves that the rules made.

Every query here starts from a key or from an index of unfinished work, or reads one bounded page.
"""

from functools import cache
from itertools import compress
from operator import attrgetter, itemgetter, ne
from typing import Any

import attrs

from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.machine import CREATE
from peerturn.machines.lifecycle.states import (
    AnswerState,
    Cause,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.lifecycle.tables import ANSWER, RESULT
from peerturn.machines.values import keys
from peerturn.persistence.checksums import new_checksum, require_whole, shown
from peerturn.persistence.sqlite.connection import (
    LONGEST_RECALLED,
    Connection,
    Parameters,
    Row,
    damaged,
)
from peerturn.persistence.tables.journal import Journal

# Each field of an entry is the column of that name.
_FIELDS = tuple(field.name for field in attrs.fields(Entry) if field.name != "moves")
_ELSEWHERE = ("message", "digest", "route_intact")
_FIXED = (
    "id", "key", "session_id", "has_data", "expires_at", "revision", "earlier_results",
    "requester", "source", "address",
)  # fmt: skip
_INDEXED = ("lane", "outstanding", "due_at")
_CHANGING = (*(name for name in _FIELDS if name not in (*_ELSEWHERE, *_FIXED)), *_INDEXED)
_SELECTED = (*_FIELDS, *_INDEXED, "message_checksum", "detail_checksum")

_fields = attrgetter(*_FIELDS)
_fixed, _changing = attrgetter(*_FIXED), attrgetter(*_CHANGING)
_changing_in_row = itemgetter(*map(_SELECTED.index, _CHANGING))
_DETAIL = _CHANGING.index("detail")

SELECT = f"""
SELECT {", ".join(_SELECTED)} FROM peerturn_entries LEFT JOIN peerturn_inputs ON entry = id"""

PLACE = "iif(lane = 'held', 0, position)"
"""The order within a lane, spelled as the index spells it."""

_INSERT = "INSERT INTO peerturn_entries (recoverable, {}) VALUES (0, {})".format(
    ", ".join(_columns := ("route", *_FIXED, *_CHANGING)), ", ".join("?" * len(_columns))
)
_BY_ID = f"{SELECT} WHERE id = ?"
_BY_KEY = f"{SELECT} WHERE key = ?"
_BY_REQUEST = f"{SELECT} WHERE key >= ? AND key < ?"
_USED = """SELECT 1 FROM peerturn_entries WHERE key = ?
UNION ALL SELECT 1 FROM peerturn_tombstones WHERE key = ?"""
_RESULTS = """SELECT key FROM peerturn_entries
WHERE outstanding AND requester = ? AND result_seq > ? AND route_intact
ORDER BY result_seq LIMIT ?"""
_HISTORY = """SELECT * FROM (
    SELECT id FROM peerturn_entries
    WHERE session_id = :session AND (revision > 0) = {} AND position < :before AND {}
    ORDER BY position DESC LIMIT :limit
)"""
_NEWEST = 2**62

_REVISIONS, _TURNS, _ANSWERS, _RESULT_STATES, _CAUSES = (
    {None: None, **{member.value: member for member in enum}}
    for enum in (RevisionState, TurnState, AnswerState, ResultState, Cause)
)


class _Stored(Entry):
    """An entry with the values that its row has, so that saving it writes only what changed."""

    __slots__ = ("row",)
    row: Row


class Entries:
    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def select(self, sql: str, parameters: Parameters = ()) -> list[Entry]:
        """Runs a query that starts with `SELECT`."""
        return [_entry(row) for row in self._db.rows(sql, parameters)]

    def one(self, sql: str, *parameters: object) -> Entry | None:
        rows = self._db.rows(sql, parameters)
        return _entry(rows[0]) if rows else None

    def by_id(self, entry_id: int) -> Entry | None:
        return self.one(_BY_ID, entry_id)

    def by_key(self, key: str) -> Entry | None:
        if recalled := self._db.recall(key):
            entry = _Stored(*recalled[0])
            entry.row = recalled[1]
            return entry
        return self.one(_BY_KEY, key)

    def listed(self, key: str) -> Entry:
        """The entry whose key another index has just given."""
        if entry := self.by_key(key):
            return entry
        raise damaged(f"Turn {key} cannot be found by its key")

    def of_request(self, request_id: str) -> list[Entry]:
        """A request's revisions, oldest first."""
        key = keys.turn_key(request_id)
        if self._db.recall(key) and (first := self.by_key(key)) and not first.superseded:
            return [first]
        # '.' sorts just after the '-' of '-r2', so the range holds exactly one request's keys.
        entries = self.select(_BY_REQUEST, (key, f"{key}."))
        entries.sort(key=attrgetter("revision"))
        return entries

    def revisions(self, entry: Entry) -> list[Entry]:
        """The whole request that a stored revision belongs to."""
        entries = self.of_request(entry.request_id)
        if not any(each.id == entry.id for each in entries):
            raise damaged(f"Turn {entry.key} cannot be found by its key")
        return entries

    def was_used(self, key: str) -> bool:
        """Whether the key is an entry's, or a deleted one's."""
        return bool(self._db.rows(_USED, (key, key)))

    def was_pruned(self, key: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM peerturn_tombstones WHERE key = ?", (key,)))

    def was_erased(self, key: str) -> bool:
        return bool(self._db.value("SELECT erased FROM peerturn_tombstones WHERE key = ?", (key,)))

    def keys_in_lane(self, lane: Lane) -> list[str]:
        """Across all conversations. Keys, so that one unreadable entry hides no other."""
        sql = f"SELECT key FROM peerturn_entries WHERE lane = ? ORDER BY session_id, {PLACE}"
        return [key for (key,) in self._db.rows(sql, (lane,))]

    def keys_due(self, now: float) -> list[str]:
        sql = "SELECT key FROM peerturn_entries WHERE due_at <= ? ORDER BY due_at"
        return [key for (key,) in self._db.rows(sql, (now,))]

    def in_lane(self, lane: Lane, session_id: str | None = None) -> list[Entry]:
        if session_id is None:
            return self.select(f"{SELECT} WHERE lane = ? ORDER BY session_id, {PLACE}", (lane,))
        sql = f"{SELECT} WHERE lane = ? AND session_id = ? ORDER BY {PLACE}"
        return self.select(sql, (lane, session_id))

    def of_source_in_lane(self, source: int, lane: Lane, session_id: str) -> list[Entry]:
        sql = f"{SELECT} WHERE lane = ? AND session_id = ? AND source = ? ORDER BY {PLACE}"
        return self.select(sql, (lane, session_id, source))

    def results(self, requester: int, after: int, limit: int) -> list[Entry]:
        """Unconsumed results whose route is intact, in order of publication."""
        return [self.listed(key) for (key,) in self._db.rows(_RESULTS, (requester, after, limit))]

    def awaited(self, requester: int, limit: int) -> list[Entry]:
        """Outstanding revisions that have no result and whose route is intact, oldest first."""
        return self.select(
            f"""{SELECT} WHERE outstanding AND requester = ? AND result_seq = 0 AND route_intact
            ORDER BY id LIMIT ?""",
            (requester, limit),
        )

    def unanswered(self, requester: int, source: int | None = None) -> list[Entry]:
        """A requester's outstanding revisions that have no result, or those of one source."""
        return self.select(
            f"""{SELECT} WHERE outstanding AND requester = ? AND result_seq = 0
            AND source = coalesce(?, source) ORDER BY id""",
            (requester, source),
        )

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
        position = before.position if before else _NEWEST
        return self.select(
            f"{SELECT} WHERE id IN ({ids}) ORDER BY position DESC LIMIT :limit",
            {"session": session_id, "before": position, "limit": limit},
        )

    def add(self, entry: Entry, now: float) -> None:
        """Stores a new entry. To change it later, load it."""
        entry.id = self._journal.last_seq() + 1
        self._journal_moves(entry, now)
        route = f"{entry.requester}/{entry.source}/{entry.address}"
        values = _changing(entry)
        self._db.write_work(_INSERT, (route, *_fixed(entry), *values))
        self._remember(entry, values)

    def save(self, entry: Entry, now: float) -> None:
        """Writes only the columns that changed, since naming one rewrites every index on it."""
        assert isinstance(entry, _Stored)
        self._journal_moves(entry, now)
        values = _changing(entry)
        changed = tuple(map(ne, values, entry.row))
        if True in changed:
            summed = (new_checksum(entry.detail),) if changed[_DETAIL] else ()
            self._db.write_work(_update(changed), (*compress(values, changed), *summed, entry.id))
            entry.row = values
            self._remember(entry, values)

    def has_unsaved_changes(self, entry: Entry) -> bool:
        assert isinstance(entry, _Stored)
        return any(map(ne, _changing(entry), entry.row))

    def _remember(self, entry: Entry, values: Row) -> None:
        """Spares the next call on it a wide row. A long message's entry is never recalled."""
        if len(entry.message) <= LONGEST_RECALLED:
            self._db.remember(entry.key, (_fields(entry), values))

    def _journal_moves(self, entry: Entry, now: float) -> None:
        for move in entry.moves:
            entry.last_event = seq = self._journal.append(entry.id, entry.last_event, move, now)
            if move.trigger != CREATE:
                continue
            if move.machine == RESULT.name:
                entry.result_seq = seq
            elif move.machine != ANSWER.name:
                entry.position = seq
        entry.moves.clear()


def require_whole_entry(entry: Entry) -> None:
    for text in entry.message, entry.detail:
        require_whole("a text of Turn {}", entry.key, text)


@cache
def _update(changed: tuple[bool, ...]) -> str:
    columns = [*compress(_CHANGING, changed), *["detail_checksum"] * changed[_DETAIL]]
    return (
        f"UPDATE peerturn_entries SET {', '.join(f'{each} = ?' for each in columns)} WHERE id = ?"
    )


def _entry(row: Row, fields: int = len(_FIELDS)) -> Entry:
    entry: Any = _Stored(*row[:fields])
    entry.row = _changing_in_row(row)
    try:
        entry.revision_state = _REVISIONS[entry.revision_state]
        entry.turn_state = _TURNS[entry.turn_state]
        entry.answer_state = _ANSWERS[entry.answer_state]
        entry.result_state = _RESULT_STATES[entry.result_state]
        entry.cause = _CAUSES[entry.cause]
    except KeyError as error:
        raise damaged(f"{error} is not a known state") from None
    if entry.message is None:
        raise damaged(f"the input of Turn {entry.key} is missing")
    entry.message = shown(row[-2], entry.message)
    if entry.detail or row[-1]:
        entry.detail = shown(row[-1], entry.detail)
    loaded: Entry = entry
    return loaded
