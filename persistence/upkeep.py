"""The queries of `verify` and `prune`: the only ones that go through history, a page at a time."""

from collections.abc import Sequence

from peerturn.machines.entry import Entry
from peerturn.persistence.connection import Connection, Row
from peerturn.persistence.journal import CHAIN

_DEPENDENTS = ("peerturn_inputs", "peerturn_outputs", "peerturn_cancellations")


class Upkeep:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def sqlite_problems(self) -> list[str]:
        found = [text for (text,) in self._db.rows("PRAGMA integrity_check") if text != "ok"]
        dangling = self._db.rows(
            """SELECT m.name, k.parent, count(*)
            FROM sqlite_schema m, pragma_foreign_key_check(m.name) k
            WHERE m.type = 'table' AND m.name GLOB 'peerturn_*' GROUP BY 1, 2"""
        )
        return found + [
            f"{count} rows of {table} refer to rows missing from {parent}."
            for table, parent, count in dangling
        ]

    def entries_after(self, entry_id: int, limit: int) -> list[Row]:
        """Entries' ids and keys."""
        sql = "SELECT id, key FROM peerturn_entries WHERE id > ? ORDER BY id LIMIT ?"
        return self._db.rows(sql, (entry_id, limit))

    def grants_after(self, grant: int, limit: int) -> list[Row]:
        """Grants' ids, states and last events, and whether their source is open."""
        return self._db.rows(
            """SELECT g.id, g.state, g.last_event, s.open
            FROM peerturn_grants g LEFT JOIN peerturn_sources s ON s.id = g.source
            WHERE g.id > ? ORDER BY g.id LIMIT ?""",
            (grant, limit),
        )

    def unaccounted_events(self, after: int, through: int) -> list[int]:
        """Events whose grant or entry is missing, or has not caught up with them."""
        rows = self._db.rows(
            """SELECT j.seq FROM peerturn_journal j
            LEFT JOIN peerturn_entries e ON e.id = j.subject
            LEFT JOIN peerturn_grants g ON g.id = j.subject
            WHERE j.seq > ? AND j.seq <= ? AND j.seq > coalesce(e.last_event, g.last_event, 0)
              AND (e.id OR g.id OR j.seq > (SELECT pruned_through FROM peerturn_settings))""",
            (after, through),
        )
        return [seq for (seq,) in rows]

    def delete(self, entries: Sequence[Entry]) -> None:
        """Deletes a human Turn or a whole request, and leaves a tombstone."""
        self._db.write("INSERT INTO peerturn_tombstones VALUES (?)", (entries[0].key,))
        for entry in entries:
            for table in _DEPENDENTS:
                self._db.write(f"DELETE FROM {table} WHERE entry = ?", (entry.id,))
            self._db.write("DELETE FROM peerturn_entries WHERE id = ?", (entry.id,))
            # The newest row stays as a placeholder, or SQLite would use its seq again.
            self._db.write(
                f"""DELETE FROM peerturn_journal
                WHERE seq IN ({CHAIN}) AND seq < (SELECT max(seq) FROM peerturn_journal)""",
                (entry.last_event,),
            )

    def delete_placeholder(self, seq: int) -> None:
        """Deletes the row that an earlier `delete` had to leave, once there is a newer one."""
        self._db.write(
            """DELETE FROM peerturn_journal
            WHERE seq = ? AND seq < (SELECT max(seq) FROM peerturn_journal)""",
            (seq,),
        )
