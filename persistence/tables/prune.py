"""Going through history a page at a time, and deleting from it."""

from collections.abc import Sequence

from peerturn.machines.lifecycle.entry import Entry
from peerturn.persistence.sqlite.connection import Connection, Row
from peerturn.persistence.tables.journal import CHAIN

OF_AN_ENTRY = tuple(
    f"peerturn_{name}"
    for name in ("inputs", "outputs", "conclusions", "run_reports", "cancellations")
)


class Upkeep:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def entries_after(self, entry_id: int, limit: int) -> list[Row]:
        """Entries' ids and keys."""
        sql = "SELECT id, key FROM peerturn_entries WHERE id > ? ORDER BY id LIMIT ?"
        return self._db.rows(sql, (entry_id, limit))

    def delete(self, entries: Sequence[Entry]) -> None:
        """Deletes a human Turn or a whole request, and leaves a tombstone."""
        self._db.write("INSERT INTO peerturn_tombstones VALUES (?, false)", (entries[0].key,))
        for entry in entries:
            for table in OF_AN_ENTRY:
                self._db.write(f"DELETE FROM {table} WHERE entry = ?", (entry.id,))
            self._db.write("DELETE FROM peerturn_entries WHERE id = ?", (entry.id,))
            self._delete_events(entry.last_event)

    def erased_before(self, moment: float, limit: int) -> list[Row]:
        """The ids and last events of grants and entries that were erased, and had ended by then."""
        return self._db.rows(
            """SELECT x.subject, x.last_event FROM peerturn_erased x
            CROSS JOIN peerturn_journal j ON j.seq = x.last_event WHERE j.at < ? LIMIT ?""",
            (moment, limit),
        )

    def delete_erased(self, subject: int, last_event: int) -> None:
        self._db.write("DELETE FROM peerturn_erased WHERE subject = ?", (subject,))
        self._delete_events(last_event)

    def delete_placeholder(self, seq: int) -> None:
        """Deletes the row that an earlier `delete` had to leave, once there is a newer one."""
        self._db.write(
            """DELETE FROM peerturn_journal
            WHERE seq = ? AND seq < (SELECT max(seq) FROM peerturn_journal)""",
            (seq,),
        )

    def _delete_events(self, last_event: int) -> None:
        # The newest row stays as a placeholder, or SQLite would use its seq again.
        self._db.write(
            f"""DELETE FROM peerturn_journal
            WHERE seq IN ({CHAIN}) AND seq < (SELECT max(seq) FROM peerturn_journal)""",
            (last_event,),
        )
