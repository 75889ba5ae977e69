"""What was asked, answered and cancelled: written once, apart from the rows that change."""

from typing import NamedTuple

from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Cancellation
from peerturn.machines.values.output import Conclusion, Output
from peerturn.machines.values.parties import Recipient
from peerturn.persistence.sqlite.connection import Connection, damaged
from peerturn.persistence.tables.conversations import decode_recipient

_OF_RESULT = """
SELECT o.text, i.brief, s.parent_request_id, a.binding_id, a.session_id, a.identity_sha256
FROM peerturn_outputs o, peerturn_inputs i, peerturn_sources s, peerturn_addresses a
WHERE o.entry = ?1 AND i.entry = ?1 AND s.id = ?2 AND a.id = ?3"""


class Input(NamedTuple):
    """A revision as its requester sent it. `brief` is canonical JSON."""

    operation_id: str
    reason: str
    brief: str
    created_at: float


class Texts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add_message(self, entry: Entry, now: float) -> None:
        self._db.write_work(
            "INSERT INTO peerturn_inputs (entry, created_at, digest, message) VALUES (?, ?, '', ?)",
            (entry.id, now, entry.message),
        )

    def add_input(self, entry: Entry, sent: Input) -> None:
        self._db.write_work(
            """INSERT INTO peerturn_inputs
                (entry, digest, message, operation_id, reason, brief, created_at)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (entry.id, entry.digest, entry.message, *sent),
        )

    def input(self, entry: Entry) -> Input:
        sql = "SELECT operation_id, reason, brief, created_at FROM peerturn_inputs WHERE entry = ?"
        return Input(*self._db.rows(sql, (entry.id,))[0])

    def add_output(self, entry: Entry, output: Output) -> bool:
        """Whether it was added. Output that is already there is never replaced."""
        self._db.write_work(
            "INSERT OR IGNORE INTO peerturn_outputs VALUES (?, ?, ?)",
            (entry.id, output.size, output.text),
        )
        return self._db.changed_a_row

    def output(self, entry: Entry) -> Output | None:
        rows = self._db.rows("SELECT text, size FROM peerturn_outputs WHERE entry = ?", (entry.id,))
        return Output(*rows[0]) if rows else None

    def saved_output(self, entry: Entry) -> Output:
        """The output of a Turn whose state says that it has one."""
        if output := self.output(entry):
            return output
        raise damaged(f"the output of Turn {entry.key} is missing")

    def conclusion(self, entry: Entry) -> Conclusion:
        return _conclusion(entry, self.saved_output(entry).text)

    def of_result(self, entry: Entry) -> tuple[Conclusion, str, str, Recipient]:
        """A result's conclusion, and the brief, parent request and recipient that it is for."""
        rows = self._db.rows(_OF_RESULT, (entry.id, entry.source, entry.address))
        if not rows:
            raise damaged(f"the result of Turn {entry.key} is missing")
        output, brief, parent_request_id, *address = rows[0]
        return _conclusion(entry, output), brief, parent_request_id, decode_recipient(*address)

    def add_cancellation(self, entry: Entry, cancellation: Cancellation) -> None:
        self._db.write_work(
            "INSERT INTO peerturn_cancellations VALUES (?, ?, ?, ?)",
            (entry.id, cancellation.operation_id, cancellation.reason, cancellation.requested_at),
        )

    def cancellation(self, entry: Entry) -> Cancellation | None:
        row = self._db.row(
            "SELECT operation_id, reason, requested_at FROM peerturn_cancellations WHERE entry = ?",
            (entry.id,),
        )
        return Cancellation(*row) if row else None


def _conclusion(entry: Entry, output: str) -> Conclusion:
    try:
        return Conclusion.of_published(output)
    except (LookupError, ValueError, TypeError, AttributeError):
        raise damaged(f"the result of Turn {entry.key} cannot be read") from None
