"""What was asked, answered and cancelled: written once, apart from the rows that change."""

from typing import NamedTuple

from peerturn.machines.errors import unless_damaged
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.values import codec
from peerturn.machines.values.output import Conclusion, Output
from peerturn.machines.values.parties import Recipient
from peerturn.persistence.checksums import checksum, require_intact
from peerturn.persistence.sqlite.connection import LONGEST_RECALLED, Connection, damaged
from peerturn.persistence.tables.conversations import decode_recipient

_ADD_INPUT = """
INSERT INTO peerturn_inputs (
    entry, digest, message, message_checksum, checksum, operation_id, reason, brief, data,
    created_at
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_INPUT = """
SELECT checksum, operation_id, reason, brief, data, created_at
FROM peerturn_inputs WHERE entry = ?"""
_OUTPUT = "SELECT checksum, text, size FROM peerturn_outputs WHERE entry = ?"
_CONCLUSION = """
SELECT coalesce(c.checksum, o.checksum), coalesce(c.text, o.text)
FROM peerturn_outputs o LEFT JOIN peerturn_conclusions c USING (entry) WHERE entry = ?"""
_ROUTE = """
SELECT s.parent_request_id, a.binding_id, a.session_id, a.identity_sha256
FROM peerturn_sources s, peerturn_addresses a WHERE s.id = ? AND a.id = ?"""


class Input(NamedTuple):
    """A revision as its requester sent it. `brief` is canonical JSON."""

    operation_id: str
    reason: str
    brief: str
    created_at: float


class Texts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add_message(self, entry: Entry, data: str | None, now: float) -> None:
        self._add_input(entry, (None, None, None, data), now)

    def add_input(self, entry: Entry, sent: Input) -> None:
        self._add_input(entry, (sent.operation_id, sent.reason, sent.brief, None), sent.created_at)
        self._db.remember(("input", entry.id), sent)

    def input(self, entry: Entry) -> Input:
        sent: Input | None = self._db.recall(("input", entry.id))
        if sent:
            return sent
        operation_id, reason, brief, _, created_at = self._input(entry)
        return Input(operation_id, reason, brief, created_at)

    def has_sound_input(self, entry: Entry) -> bool:
        return bool(unless_damaged(lambda: self._input(entry), None))

    def sent_at(self, entry: Entry) -> float:
        sql = "SELECT CAST(created_at AS REAL) FROM peerturn_inputs WHERE entry = ?"
        return float(self._db.value(sql, (entry.id,)) or 0)

    def data(self, entry: Entry) -> str | None:
        return self._input(entry)[3] if entry.has_data else None

    def add_output(self, entry: Entry, output: Output) -> bool:
        """Whether it was added. Output that is already there is never replaced."""
        self._db.write_work(
            "INSERT OR IGNORE INTO peerturn_outputs VALUES (?, ?, ?, ?)",
            (entry.id, output.size, output.text, checksum(output.text)),
        )
        if (added := self._db.changed_a_row) and output.size <= LONGEST_RECALLED:
            self._db.remember(("output", entry.id), output)
        return added

    def output(self, entry: Entry) -> Output | None:
        recalled: Output | None = self._db.recall(("output", entry.id))
        if recalled:
            return recalled
        for stored, text, size in self._db.rows(_OUTPUT, (entry.id,)):
            require_intact("the output of Turn {}", entry.key, stored, text)
            return Output(text, size)
        return None

    def saved_output(self, entry: Entry) -> Output:
        """The output of a Turn whose state says that it has one."""
        if output := self.output(entry):
            return output
        raise damaged(f"the output of Turn {entry.key} is missing")

    def add_conclusion(self, entry: Entry, conclusion: Conclusion, output: Output) -> None:
        if not conclusion.is_plain_in(output.text):
            self._put("peerturn_conclusions", entry, codec.dumps(conclusion._asdict()))
        self._db.remember(("conclusion", entry.id), conclusion)

    def conclusion(self, entry: Entry) -> Conclusion:
        recalled: Conclusion | None = self._db.recall(("conclusion", entry.id))
        if recalled:
            return recalled
        for stored, text in self._db.rows(_CONCLUSION, (entry.id,)):
            require_intact("the result of Turn {}", entry.key, stored, text)
            return _concluded(entry, text)
        raise damaged(f"the result of Turn {entry.key} is missing")

    def route(self, entry: Entry) -> tuple[str, Recipient]:
        """The parent request and the recipient that a revision is for."""
        for parent_request_id, *to in self._db.settled_rows(_ROUTE, (entry.source, entry.address)):
            return parent_request_id, decode_recipient(*to)
        raise damaged(f"the source or the address of Turn {entry.key} is missing")

    def set_report(self, entry: Entry, report: str) -> None:
        self._put("peerturn_run_reports", entry, report)

    def report(self, entry: Entry) -> str | None:
        if not entry.has_report:
            return None
        sql = "SELECT checksum, text FROM peerturn_run_reports WHERE entry = ?"
        stored, text = self._db.row(sql, (entry.id,)) or (None, "")
        require_intact("the report on Turn {}", entry.key, stored, text)
        return str(text)

    def add_cancellation(self, entry: Entry, operation_id: str, reason: str, now: float) -> None:
        self._db.write_work(
            "INSERT INTO peerturn_cancellations VALUES (?, ?, ?, ?, ?)",
            (entry.id, operation_id, reason, now, checksum(operation_id, reason)),
        )

    def cancellation(self, entry: Entry) -> tuple[str, str, float] | None:
        """Its operation id, its reason and its time."""
        for stored, operation_id, reason, requested_at in self._db.rows(
            """SELECT checksum, operation_id, reason, requested_at
            FROM peerturn_cancellations WHERE entry = ?""",
            (entry.id,),
        ):
            require_intact("the cancellation of {}", entry.key, stored, operation_id, reason)
            return operation_id, reason, requested_at
        return None

    def _add_input(self, entry: Entry, texts: tuple[str | None, ...], now: float) -> None:
        sums = checksum(entry.message), checksum(*texts)
        self._db.write_work(_ADD_INPUT, (entry.id, entry.digest, entry.message, *sums, *texts, now))

    def _input(self, entry: Entry) -> tuple[str, str, str, str | None, float]:
        [row] = self._db.rows(_INPUT, (entry.id,))
        require_intact("the input of Turn {}", entry.key, *row[:5])
        return row[1:]

    def _put(self, table: str, entry: Entry, text: str) -> None:
        sql = f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)"
        self._db.write_work(sql, (entry.id, checksum(text), text))


def _concluded(entry: Entry, text: str) -> Conclusion:
    try:
        return Conclusion.of_published(text)
    except (LookupError, ValueError, TypeError, AttributeError):
        raise damaged(f"the result of Turn {entry.key} cannot be read") from None
