"""The journal: one row for every transition, in the transaction that made it."""

from peerturn.machines.lifecycle.machine import Move
from peerturn.persistence.sqlite.connection import Connection

_APPEND = """
INSERT INTO peerturn_journal (subject, previous, at, machine, trigger, source, dest, cause, format)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, 2)"""

CHAIN = """
WITH RECURSIVE chain (seq) AS (
    SELECT ? UNION SELECT previous FROM peerturn_journal JOIN chain USING (seq)
) SELECT seq FROM chain"""
"""The seqs of one subject's events, given its last."""


class Journal:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def last_seq(self) -> int:
        """It only ever grows, because pruning leaves the newest row."""
        return self._db.value("SELECT max(seq) FROM peerturn_journal") or 0

    def time_of(self, seq: int) -> float | None:
        sql = "SELECT at FROM peerturn_journal WHERE seq = ? AND typeof(at) = 'real'"
        at: float | None = self._db.value(sql, (seq,))
        return at

    def append(self, subject: int, previous: int, move: Move, at: float) -> int:
        return self._db.write_work(_APPEND, (subject, previous, at, *move))


def grant_id(row_id: int) -> str:
    return f"grant-{row_id}"
