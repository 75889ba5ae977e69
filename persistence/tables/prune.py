"""Going through history a page at a time, and deleting from it."""

from collections.abc import Sequence

from peerturn.machines.lifecycle.entry import Entry
from peerturn.persistence.sqlite.connection import Connection, Row
from peerturn.persistence.tables.journal import CHAIN

_DEPENDENTS = ("peerturn_inputs", "peerturn_outputs", "peerturn_cancellations")


class Upkeep:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def entries_after(self, entry_id: int, limit: int) -> list[Row]:
        """Entries' ids and keys."""
        sql = "SELECT id, key FROM peerturn_entries WHERE id > ? ORDER BY id LIMIT ?"
        return self._db.rows(sql, (entry_id, limit))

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
