"""What holders say of themselves: whom they serve, and what keeps them from it."""

import secrets
from collections.abc import Sequence

from peerturn.machines.lifecycle.queue import Server
from peerturn.persistence.checksums import checksum, shown
from peerturn.persistence.sqlite.connection import Connection

_OF_CONVERSATION = """
SELECT holder, exclusive FROM peerturn_servers
WHERE (session_id = ? OR session_id IS NULL) AND coalesce(executor = ?, true)"""


class Servers:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def of_conversation(self, session_id: str, executor: str) -> list[Server]:
        rows = self._db.settled_rows(_OF_CONVERSATION, (session_id, executor))
        return [Server(holder, bool(exclusive)) for holder, exclusive in rows]

    def reservations(self, session_id: str | None = None) -> list[tuple[str, str]]:
        """The holder and the conversation of each exclusive row, or of one conversation's."""
        sql = "SELECT holder, session_id FROM peerturn_servers WHERE exclusive"
        if session_id is None:
            return self._db.rows(sql)
        return self._db.rows(f"{sql} AND session_id = ?", (session_id,))

    def holders(self) -> list[str]:
        sql = "SELECT holder FROM peerturn_servers UNION SELECT holder FROM peerturn_occupied"
        return [holder for (holder,) in self._db.rows(sql)]

    def add(
        self, holder: str, executor: str | None, sessions: Sequence[str] | None, *, exclusive: bool
    ) -> int:
        token = secrets.randbits(62)
        for session_id in [None] if sessions is None else sessions:
            self._db.write_settled(
                "INSERT INTO peerturn_servers VALUES (?, ?, ?, ?, ?)",
                (token, holder, executor, session_id, exclusive),
            )
        return token

    def withdraw(self, token: int) -> None:
        self._db.write_settled("DELETE FROM peerturn_servers WHERE token = ?", (token,))

    def unreserve(self, holder: str, session_id: str) -> None:
        self._db.write_settled(
            "DELETE FROM peerturn_servers WHERE session_id = ? AND holder = ?", (session_id, holder)
        )

    def forget(self, holder: str) -> None:
        """Its reservations stay, since each has to be ended in its own way."""
        self._db.write_settled(
            "DELETE FROM peerturn_servers WHERE holder = ? AND NOT exclusive", (holder,)
        )
        self._db.write_settled("DELETE FROM peerturn_occupied WHERE holder = ?", (holder,))

    def occupied(self, session_id: str) -> tuple[str, str] | None:
        """The holder that found its thread occupied, and the executor's words."""
        sql = "SELECT holder, words, checksum FROM peerturn_occupied WHERE session_id = ?"
        for holder, words, stored in self._db.settled_rows(sql, (session_id,)):
            return holder, shown(stored, words)
        return None

    def set_occupied(self, session_id: str, note: tuple[str, str] | None) -> None:
        if note is None:
            self._db.write_settled(
                "DELETE FROM peerturn_occupied WHERE session_id = ?", (session_id,)
            )
        else:
            self._db.write_settled(
                "INSERT OR REPLACE INTO peerturn_occupied VALUES (?, ?, ?, ?)",
                (session_id, *note, checksum(note[1])),
            )
