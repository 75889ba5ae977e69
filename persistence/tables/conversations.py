"""Conversations, and the addresses that their identities give them."""

import json
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.parties import Identity, Recipient, Unavailable
from peerturn.persistence.sqlite.connection import Connection, Row, damaged

_SELECT = """
SELECT c.session_id, c.title, c.identity, c.connected, c.unavailable, c.address,
       a.binding_id, a.identity_sha256
FROM peerturn_conversations c LEFT JOIN peerturn_addresses a ON a.id = c.address"""

_SAVE = """
INSERT INTO peerturn_conversations
    (session_id, address, connected, title, executor, native_thread, identity)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (session_id) DO UPDATE SET
    address = ?2, connected = ?3, title = ?4, executor = ?5, native_thread = ?6, identity = ?7"""


class ConversationRow(NamedTuple):
    session_id: str
    title: str
    identity: Identity
    connected: bool
    unavailable: Unavailable | None
    address: int
    recipient: Recipient


class Conversations:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, session_id: str) -> ConversationRow | None:
        row = self._db.row(f"{_SELECT} WHERE c.session_id = ?", (session_id,))
        return _conversation(row) if row else None

    def session_ids(self) -> list[str]:
        rows = self._db.rows("SELECT session_id FROM peerturn_conversations ORDER BY session_id")
        return [session_id for (session_id,) in rows]

    def on_thread(self, identity: Identity) -> list[str]:
        """The connected conversations that have this identity's executor and native thread."""
        rows = self._db.rows(
            """SELECT session_id FROM peerturn_conversations
            WHERE connected AND executor = ? AND native_thread = ?""",
            (identity.executor, identity.native_thread),
        )
        return [session_id for (session_id,) in rows]

    def connected_identity(self, session_id: str) -> str | None:
        """The identity, for `decode_identity`, or `None` unless the conversation is connected."""
        rows = self._db.settled_rows(
            "SELECT identity FROM peerturn_conversations WHERE session_id = ? AND connected",
            (session_id,),
        )
        return rows[0][0] if rows else None

    def uses(self, session_id: str, executor: str | None) -> bool:
        """Whether the conversation has this executor. `None` stands for any."""
        sql = "SELECT executor FROM peerturn_conversations WHERE session_id = ?"
        return executor is None or executor == self._db.value(sql, (session_id,))

    def recipient(self, address: int) -> Recipient:
        row = self._db.row(
            "SELECT binding_id, session_id, identity_sha256 FROM peerturn_addresses WHERE id = ?",
            (address,),
        )
        if row is None:
            raise damaged(f"address {address} is missing")
        return decode_recipient(*row)

    def save(self, session_id: str, identity: Identity, title: str, *, connected: bool) -> None:
        address = self._address(session_id, identity.sha256)
        encoded = codec.dumps(codec.unstructure(identity))
        thread = identity.executor, identity.native_thread
        self._db.write(_SAVE, (session_id, address, connected, title, *thread, encoded))

    def set_unavailable(self, session_id: str, reason: Unavailable | None) -> None:
        self._db.write(
            "UPDATE peerturn_conversations SET unavailable = ? WHERE session_id = ?",
            (reason, session_id),
        )

    def report(self, identity: Identity) -> dict[str, str] | None:
        sql = "SELECT report FROM peerturn_reports WHERE identity_sha256 = ?"
        rows = self._db.rows(sql, (identity.sha256,))
        return dict(json.loads(rows[0][0])) if rows else None

    def add_report(self, identity: Identity, report: Mapping[str, str]) -> None:
        """An identity's first report stands."""
        self._db.write(
            "INSERT OR IGNORE INTO peerturn_reports VALUES (?, ?)",
            (identity.sha256, json.dumps(dict(report))),
        )

    def _address(self, session_id: str, identity_sha256: str) -> int:
        known = "SELECT {} FROM peerturn_addresses WHERE session_id = ?"
        address: int | None = self._db.value(
            known.format("id") + " AND identity_sha256 = ?", (session_id, identity_sha256)
        )
        if address is not None:
            return address
        binding_id = self._db.value(known.format("binding_id") + " LIMIT 1", (session_id,))
        return self._db.write(
            "INSERT INTO peerturn_addresses VALUES (NULL, ?, ?, ?)",
            (binding_id or secrets.token_hex(12), session_id, identity_sha256),
        )


decode_recipient = lru_cache(maxsize=1024)(Recipient)


def decode_identity(encoded: str) -> Identity:
    return Identity(**json.loads(encoded))


def _conversation(row: Row) -> ConversationRow:
    session_id, title, identity, connected, unavailable, address, binding_id, sha256 = row
    try:
        return ConversationRow(
            session_id,
            title,
            decode_identity(identity),
            bool(connected),
            unavailable and Unavailable(unavailable),
            address,
            Recipient(binding_id, session_id, sha256),
        )
    except (InvalidInput, TypeError, ValueError) as error:
        raise damaged(f"conversation {session_id} cannot be read") from error
