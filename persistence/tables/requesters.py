"""Goal lifetimes, and the Agents registered in them."""

import secrets

from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.sqlite.connection import Connection, damaged

REQUESTER_COLUMNS = "l.goal_id, l.goal_instance_id, r.agent_id"
REQUESTER_TABLES = "peerturn_requesters r JOIN peerturn_lifetimes l ON l.id = r.lifetime"


class Requesters:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def live_instance(self, goal_id: str) -> str | None:
        instance: str | None = self._db.value(
            "SELECT goal_instance_id FROM peerturn_lifetimes WHERE goal_id = ? AND live", (goal_id,)
        )
        return instance

    def has_lifetime(self, goal_id: str, goal_instance_id: str | None = None) -> bool:
        """Whether the Goal ever had this lifetime, or with `None`, any."""
        return bool(
            self._db.value(
                """SELECT 1 FROM peerturn_lifetimes
                WHERE goal_id = ? AND goal_instance_id = coalesce(?, goal_instance_id) LIMIT 1""",
                (goal_id, goal_instance_id),
            )
        )

    def start_lifetime(self, goal_id: str, goal_instance_id: str | None) -> str:
        instance = goal_instance_id or f"ginst_{secrets.token_hex(16)}"
        self._db.write("INSERT INTO peerturn_lifetimes VALUES (NULL, ?, ?, 1)", (goal_id, instance))
        return instance

    def end_lifetime(self, goal_id: str) -> list[int]:
        """Ends the Goal's live lifetime, and returns its requesters."""
        rows = self._db.rows(
            f"SELECT r.id FROM {REQUESTER_TABLES} WHERE l.goal_id = ? AND l.live", (goal_id,)
        )
        self._db.write(
            "UPDATE peerturn_lifetimes SET live = 0 WHERE goal_id = ? AND live", (goal_id,)
        )
        return [requester for (requester,) in rows]

    def add(self, ref: RequesterRef) -> int:
        # Random, so that a handle from a rolled-back registration can never be someone else's.
        return self._db.write(
            """INSERT INTO peerturn_requesters (id, lifetime, agent_id)
            SELECT ?, id, ? FROM peerturn_lifetimes WHERE goal_id = ? AND goal_instance_id = ?""",
            (secrets.randbits(46) + 1, ref.agent_id, ref.goal_id, ref.goal_instance_id),
        )

    def find(
        self, goal_id: str, agent_id: str, goal_instance_id: str | None
    ) -> tuple[int, RequesterRef] | None:
        """The Agent in that lifetime, or with `None`, in the latest one that it joined."""
        row = self._db.row(
            f"""SELECT r.id, {REQUESTER_COLUMNS} FROM {REQUESTER_TABLES}
            WHERE l.goal_id = ? AND r.agent_id = ?
              AND l.goal_instance_id = coalesce(?, l.goal_instance_id)
            ORDER BY l.id DESC LIMIT 1""",
            (goal_id, agent_id, goal_instance_id),
        )
        return (row[0], RequesterRef(*row[1:])) if row else None

    def speaks_from(self, requester: int) -> str | None:
        sql = "SELECT session_id FROM peerturn_requesters WHERE id = ?"
        rows = self._db.settled_rows(sql, (requester,))
        return rows[0][0] if rows else None

    def link(self, requester: int, session_id: str) -> None:
        self._db.write(
            "UPDATE peerturn_requesters SET session_id = ? WHERE id = ? AND session_id IS NOT ?",
            (session_id, requester, session_id),
        )

    def outstanding(self, requester: int) -> int:
        """How many entries are on its agenda. Triggers keep the count."""
        sql = "SELECT outstanding FROM peerturn_requesters WHERE id = ?"
        return self._db.value(sql, (requester,)) or 0

    def is_live(self, requester: int) -> bool:
        sql = f"SELECT l.live FROM {REQUESTER_TABLES} WHERE r.id = ?"
        return bool(self._db.value(sql, (requester,)))

    def get(self, requester: int) -> RequesterRef:
        sql = f"SELECT {REQUESTER_COLUMNS} FROM {REQUESTER_TABLES} WHERE r.id = ?"
        for row in self._db.rows(sql, (requester,)):
            return RequesterRef(*row)
        raise damaged(f"requester {requester} is missing")
