"""Conversations, and the addresses that their identities give them."""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from peerturn.machines.errors import DAMAGED, Damaged, InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.parties import Identity, Recipient, Unavailable
from peerturn.persistence.checksums import checksum, new_checksum, require_intact, shown
from peerturn.persistence.sqlite.connection import Connection, Row, damaged

_SELECT = """
SELECT c.session_id, c.checksum, c.title, c.identity, c.connected, c.unavailable, c.address,
       a.binding_id, a.identity_sha256, c.executor, c.native_thread, EXISTS (
           SELECT 1 FROM peerturn_addresses other WHERE other.session_id != c.session_id
           AND other.native_thread = c.native_thread AND other.executor = c.executor
       )
FROM peerturn_conversations c LEFT JOIN peerturn_addresses a ON a.id = c.address
WHERE c.session_id = ?"""

_SAVE = """
INSERT INTO peerturn_conversations
    (session_id, address, connected, title, executor, native_thread, identity, checksum)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (session_id) DO UPDATE SET
    (address, connected, title, executor, native_thread, identity, checksum) = (
        excluded.address, excluded.connected, excluded.title, excluded.executor,
        excluded.native_thread, excluded.identity, excluded.checksum
    )"""


class ConversationRow(NamedTuple):
    session_id: str
    title: str
    identity: Identity
    """Enough to show it and find its thread. To act on it, use `true_identity`."""
    connected: bool
    unavailable: Unavailable | None
    address: int
    recipient: Recipient
    shares_thread: bool
    """Another conversation has, or has had, its native thread."""
    identity_intact: bool

    def true_identity(self) -> Identity:
        if not self.identity_intact:
            raise Damaged(
                f"The identity of conversation {self.session_id} does not match its checksum. "
                "Connect it again, erase it, or restore the store from a backup."
            )
        return self.identity


class Conversations:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._decode = lru_cache(maxsize=256)(_conversation)

    def get(self, session_id: str) -> ConversationRow | None:
        rows = self._db.settled_rows(_SELECT, (session_id,))
        return self._decode(rows[0]) if rows else None

    def session_ids(self) -> list[str]:
        rows = self._db.rows("SELECT session_id FROM peerturn_conversations ORDER BY session_id")
        return [session_id for (session_id,) in rows]

    def connected(self) -> list[str]:
        sql = "SELECT session_id FROM peerturn_conversations WHERE connected ORDER BY session_id"
        return [session_id for (session_id,) in self._db.rows(sql)]

    def on_thread(self, identity: Identity) -> list[str]:
        """The connected conversations that have this identity's executor and native thread."""
        rows = self._db.rows(
            """SELECT session_id FROM peerturn_conversations
            WHERE connected AND executor = ? AND native_thread = ?""",
            (identity.executor, identity.native_thread),
        )
        return [session_id for (session_id,) in rows]

    def with_thread(self, native_thread: str) -> list[str]:
        """Connected or not, and whatever their executor."""
        rows = self._db.rows(
            """SELECT c.session_id FROM peerturn_addresses a
            CROSS JOIN peerturn_conversations c ON c.session_id = a.session_id AND c.address = a.id
            WHERE a.native_thread = ? ORDER BY c.session_id""",
            (native_thread,),
        )
        return [session_id for (session_id,) in rows]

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

    def thread(self, address: int) -> tuple[str, str]:
        """Its executor and native thread, which its conversation may have left since."""
        sql = "SELECT executor, native_thread FROM peerturn_addresses WHERE id = ?"
        for executor, native_thread in self._db.rows(sql, (address,)):
            return executor, native_thread
        raise damaged(f"address {address} is missing")

    def save(self, session_id: str, identity: Identity, title: str, *, connected: bool) -> None:
        address = self._address(session_id, identity)
        encoded = codec.dumps(codec.unstructure(identity))
        thread = identity.executor, identity.native_thread
        summed = new_checksum(title, encoded)
        self._db.write(_SAVE, (session_id, address, connected, title, *thread, encoded, summed))

    def disconnect(self, session_id: str) -> None:
        sql = "UPDATE peerturn_conversations SET connected = 0 WHERE session_id = ?"
        self._db.write(sql, (session_id,))

    def set_unavailable(self, session_id: str, reason: Unavailable | None) -> None:
        self._db.write(
            "UPDATE peerturn_conversations SET unavailable = ? WHERE session_id = ?",
            (reason, session_id),
        )

    def report(self, identity: Identity) -> dict[str, str] | None:
        sql = "SELECT checksum, report FROM peerturn_reports WHERE identity_sha256 = ?"
        for stored, report in self._db.rows(sql, (identity.sha256,)):
            require_intact("the first report on thread {}", identity.native_thread, stored, report)
            return dict(json.loads(report))
        return None

    def add_report(self, identity: Identity, report: Mapping[str, str]) -> None:
        """An identity's first report stands."""
        text = json.dumps(dict(report))
        self._db.write(
            "INSERT OR IGNORE INTO peerturn_reports VALUES (?, ?, ?)",
            (identity.sha256, text, checksum(text)),
        )

    def _address(self, session_id: str, identity: Identity) -> int:
        known = "SELECT {} FROM peerturn_addresses WHERE session_id = ?"
        binding_id = self._db.value(known.format("binding_id") + " LIMIT 1", (session_id,))
        named = session_id, identity.sha256
        self._db.write(
            """INSERT INTO peerturn_addresses VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT
                (session_id, identity_sha256)
            DO UPDATE SET executor = excluded.executor, native_thread = excluded.native_thread""",
            (
                binding_id or secrets.token_hex(12),
                *named,
                identity.executor,
                identity.native_thread,
            ),
        )
        return int(self._db.value(known.format("id") + " AND identity_sha256 = ?", named))


decode_recipient = lru_cache(maxsize=1024)(Recipient)


def _conversation(row: Row) -> ConversationRow:
    session_id, stored, title, encoded, connected, unavailable, address, *rest = row
    binding_id, sha256, executor, native_thread, shares_thread = rest
    title = shown(stored, title, encoded)
    try:
        identity = (
            _vouched_for(encoded, sha256) if title is DAMAGED else Identity(**json.loads(encoded))
        )
        return ConversationRow(
            session_id,
            title,
            identity or Identity(DAMAGED, DAMAGED, DAMAGED, DAMAGED, executor, native_thread),
            bool(connected),
            unavailable and Unavailable(unavailable),
            address,
            decode_recipient(binding_id, session_id, sha256),
            bool(shares_thread),
            identity is not None,
        )
    except (InvalidInput, TypeError, ValueError) as error:
        raise damaged(f"conversation {session_id} cannot be read") from error


def _vouched_for(encoded: str, sha256: str) -> Identity | None:
    """It shares a checksum with the title, so only its address can tell that it is unharmed."""
    with suppress(InvalidInput, TypeError, ValueError):
        if (identity := Identity(**json.loads(encoded))).sha256 == sha256:
            return identity
    return None
