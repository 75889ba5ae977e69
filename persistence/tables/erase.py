"""Deleting everything that belongs to one conversation."""

from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.tables.prune import OF_AN_ENTRY

_ENTRIES = "SELECT id FROM peerturn_entries WHERE session_id = :session"
_ADDRESSES = "SELECT id FROM peerturn_addresses WHERE session_id = :session"
_GRANTS = f"SELECT id FROM peerturn_grants WHERE address IN ({_ADDRESSES})"
_STEPS = (
    """INSERT INTO peerturn_tombstones
    SELECT key, true FROM peerturn_entries WHERE session_id = :session AND revision < 2""",
    """INSERT INTO peerturn_erased SELECT id, last_event, session_id, key, revision, earlier_results
    FROM peerturn_entries WHERE session_id = :session""",
    f"""INSERT INTO peerturn_erased (subject, last_event, session_id)
    SELECT id, last_event, :session FROM peerturn_grants WHERE id IN ({_GRANTS})""",
    *(f"DELETE FROM {table} WHERE entry IN ({_ENTRIES})" for table in OF_AN_ENTRY),
    "DELETE FROM peerturn_entries WHERE session_id = :session",
    f"DELETE FROM peerturn_spending WHERE grant_id IN ({_GRANTS})",
    f"DELETE FROM peerturn_grants WHERE id IN ({_GRANTS})",
    """DELETE FROM peerturn_reports WHERE identity_sha256 IN (
        SELECT identity_sha256 FROM peerturn_addresses WHERE session_id = :session
        EXCEPT SELECT identity_sha256 FROM peerturn_addresses WHERE session_id != :session
    )""",
    *(
        f"DELETE FROM peerturn_{table} WHERE session_id = :session"
        for table in ("pauses", "occupied", "conversations", "addresses")
    ),
)


def erase(db: Connection, session_id: str) -> None:
    for sql in _STEPS:
        db.write(sql, {"session": session_id})
