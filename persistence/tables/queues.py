"""What is in each conversation's queue, and whether it is paused."""

import json
from collections.abc import Callable, Iterator, Sequence

from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.queue import ErasedRun, Pause
from peerturn.persistence.checksums import new_checksum, shown
from peerturn.persistence.sqlite.connection import Connection, Row, damaged
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.tables.entries import PLACE, SELECT, Entries

_HELD = """SELECT key, id FROM peerturn_entries INDEXED BY peerturn_lanes
WHERE lane = 'held' AND session_id = ?"""
_HELD_ON_THREAD = f"""{SELECT} WHERE id IN (
    SELECT e.id FROM peerturn_addresses ours
    JOIN peerturn_addresses a USING (native_thread, executor)
    CROSS JOIN peerturn_entries e INDEXED BY peerturn_lanes
        ON e.lane = 'held' AND e.session_id = a.session_id AND e.ran_on = a.id
    WHERE ours.id = ?
)"""
_BEHIND = f"""SELECT key, position FROM peerturn_entries
WHERE lane = 'queued' AND session_id = ? AND {PLACE} > ? ORDER BY {PLACE} LIMIT 1"""
_LENGTH = """SELECT count(*) FROM peerturn_entries INDEXED BY peerturn_lanes
WHERE lane = 'queued' AND session_id = ?"""
_TAKES_A_PLACE = "lane = 'queued' AND session_id = ? AND coalesce(due_at > ?, true)"
_ANY_AFTER = "SELECT 1 FROM peerturn_entries WHERE lane = 'queued' AND session_id > ? LIMIT 1"

# Each hop goes to the next connected conversation and from there to the next with a queue, so it
# passes over any run of idle or of disconnected ones, however long their queues are.
_HOPS = """
WITH RECURSIVE hop (session_id) AS (
    SELECT :after
    UNION ALL
    SELECT (
        SELECT min(session_id) FROM peerturn_entries WHERE lane = 'queued' AND session_id >= (
            SELECT min(session_id) FROM peerturn_conversations INDEXED BY peerturn_connected
            WHERE connected AND session_id > hop.session_id
        )
    )
    FROM hop WHERE session_id IS NOT NULL AND (:through IS NULL OR session_id < :through)
)"""
_NAMED = "WITH hop (session_id) AS (SELECT DISTINCT value FROM json_each(:among) ORDER BY value)"
_QUEUED = "SELECT id FROM peerturn_entries WHERE lane = 'queued' AND session_id = c.session_id"
_RESERVED = "SELECT 1 FROM peerturn_servers WHERE exclusive AND session_id = c.session_id"
_WAITING = f"""
SELECT c.session_id, c.unavailable, c.address,
       ({_QUEUED} ORDER BY {PLACE} LIMIT 1) AS first, ({_QUEUED} ORDER BY {PLACE} DESC LIMIT 1)
FROM hop CROSS JOIN peerturn_conversations c USING (session_id)
WHERE c.connected AND c.session_id > :after AND (:through IS NULL OR c.session_id <= :through)
  AND c.executor = coalesce(:executor, c.executor) AND first IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM peerturn_entries WHERE lane = 'held' AND session_id = c.session_id)
  AND (
      NOT EXISTS (SELECT 1 FROM peerturn_pauses WHERE session_id = c.session_id AND until > :now)
      OR EXISTS ({_RESERVED}) AND EXISTS ({_QUEUED} AND revision = 0)
  )
  AND NOT EXISTS ({_RESERVED} AND holder IS NOT :holder)
LIMIT :limit"""
_HOPPING, _AMONG_NAMED = _HOPS + _WAITING, _NAMED + _WAITING

_NO_PAUSE = Pause()


class Queues:
    def __init__(self, db: Connection, entries: Entries) -> None:
        self._db = db
        self._entries = entries

    def held(self, session_id: str) -> Entry | None:
        rows = self._db.rows(_HELD, (session_id,))
        return self._entries.listed(rows[0][0]) if rows else None

    def held_id(self, session_id: str) -> int | None:
        rows = self._db.rows(_HELD, (session_id,))
        return rows[0][1] if rows else None

    def held_on_thread(self, address: int) -> Entry | None:
        """The Turn, of any conversation, that is held on this address's native thread."""
        return self._entries.one(_HELD_ON_THREAD, address)

    def queued(self, session_id: str) -> Iterator[Entry]:
        """In order, each read only when it is reached."""
        position = 0
        while rows := self._db.rows(_BEHIND, (session_id, position)):
            [(key, reached)] = rows
            position = onward(position, reached)
            yield self._entries.listed(key)

    def length(self, session_id: str) -> int:
        """People's Turns included, which the index alone can tell."""
        count: int = self._db.value(_LENGTH, (session_id,))
        return count

    def queued_peer_turns(self, session_id: str, now: float) -> int:
        """Without those past their deadline, which will never start."""
        count: int = self._db.value(
            f"""SELECT count(*) FROM peerturn_entries INDEXED BY peerturn_lanes
            WHERE {_TAKES_A_PLACE} AND revision > 0""",
            (session_id, now),
        )
        return count

    def queued_by_source(self, session_id: str, now: float) -> list[tuple[Entry, int]]:
        """Of `queued_peer_turns`, for each grant with a budget, one Turn and their number."""
        rows = self._db.rows(
            f"""SELECT key, count(*) FROM peerturn_entries INDEXED BY peerturn_lanes
            CROSS JOIN peerturn_grants USING (source, address)
            WHERE {_TAKES_A_PLACE} AND turns_per_hour GROUP BY source, address""",
            (session_id, now),
        )
        return [(self._entries.listed(key), count) for key, count in rows]

    def has_human_turn(self, session_id: str) -> bool:
        return bool(
            self._db.rows(
                """SELECT 1 FROM peerturn_entries INDEXED BY peerturn_lanes
                WHERE lane = 'queued' AND session_id = ? AND revision = 0 LIMIT 1""",
                (session_id,),
            )
        )

    def asked_in(self, turn: Entry) -> list[Entry]:
        return self._entries.select(f"{SELECT} WHERE asked_in = ?", (turn.id,))

    def left_running(self) -> list[Entry]:
        ids = "SELECT id FROM peerturn_entries INDEXED BY peerturn_lost_turns WHERE left_running"
        return self._entries.select(f"{SELECT} WHERE id IN ({ids})")

    def erased_runs(self) -> list[ErasedRun]:
        sql = "SELECT key, holder, thread, until FROM peerturn_erased_runs"
        return [_erased_run(row) for row in self._db.settled_rows(sql)]

    def add_erased_run(self, run: ErasedRun) -> None:
        self._db.write("INSERT INTO peerturn_erased_runs VALUES (?, ?, ?, ?)", run)

    def end_erased_run(self, key: str) -> None:
        self._db.write("DELETE FROM peerturn_erased_runs WHERE key = ?", (key,))

    def waiting_conversations(
        self,
        after: str,
        through: str | None,
        executor: str | None,
        among: Sequence[str] | None,
        limit: int,
        holder: str | None,
        now: float,
    ) -> list[tuple[str, object]]:
        """The conversations in which it is worth trying to start a Turn, by session id.

        Each comes with a mark that changes when its queue or its availability does.
        """
        if not self._db.rows(_ANY_AFTER, (after,)):  # It takes a tenth of the time to find none.
            return []
        rows = self._db.rows(
            _HOPPING if among is None else _AMONG_NAMED,
            {
                "after": after,
                "through": through,
                "executor": executor,
                "among": None if among is None else json.dumps(among),
                "limit": limit,
                "holder": holder,
                "now": now,
            },
        )
        return [(row[0], row[1:]) for row in rows]

    def pause(self, session_id: str) -> Pause:
        for failures, back_off, until, reason, people_first, stored in self._db.settled_rows(
            """SELECT failures, back_off, until, reason, people_first, checksum
            FROM peerturn_pauses WHERE session_id = ?""",
            (session_id,),
        ):
            return Pause(failures, back_off, until, shown(stored, reason), bool(people_first))
        return _NO_PAUSE

    def change_pause(self, session_id: str, change: Callable[[Pause], Pause]) -> None:
        pause = change(before := self.pause(session_id))
        if pause == before:
            return
        self._db.write("DELETE FROM peerturn_pauses WHERE session_id = ?", (session_id,))
        if pause != _NO_PAUSE:
            self._db.write(
                "INSERT INTO peerturn_pauses VALUES (?, ?, ?, ?, ?, ?, ?)",
                (session_id, *pause, new_checksum(pause.reason)),
            )


def _erased_run(row: Row) -> ErasedRun:
    if not all(map(isinstance, row, (str, str, str, float))):
        raise damaged("the record of an erased Turn cannot be read")
    return ErasedRun(*row)
