"""Finding ids by how they start. Each query reads one short range of an index."""

from peerturn.persistence.sqlite.connection import Connection

# :end sorts just after every id that starts with the prefix.
_NAMES = "SELECT DISTINCT {1} FROM {0} WHERE {1} >= :prefix AND {1} < :end"
_REQUESTS = """SELECT substr(key, 6) FROM {0}
WHERE key >= 'peer-' || :prefix AND key < 'peer-' || :end AND length(key) = 69"""
# On either side of the peer Turns' keys, of which there may be millions.
_HUMAN_TURNS = """SELECT key FROM {0} WHERE key >= :prefix AND key < min(:end, 'peer-')
UNION ALL SELECT key FROM {0} WHERE key >= max(:prefix, 'peer.') AND key < :end"""

_PRESENT = {
    "session": _NAMES.format("peerturn_conversations", "session_id"),
    "source": _NAMES.format("peerturn_sources", "parent_request_id"),
    "goal": _NAMES.format("peerturn_lifetimes", "goal_id"),
    "request": _REQUESTS.format("peerturn_entries"),
    "turn": _HUMAN_TURNS.format("peerturn_entries"),
}
_PRUNED = {
    "request": _REQUESTS.format("peerturn_tombstones"),
    "turn": _HUMAN_TURNS.format("peerturn_tombstones"),
}


def starting(db: Connection, kind: str, prefix: str, limit: int, *, pruned: bool) -> list[str]:
    """The first ids of one kind that have the prefix. The kind `turn` means human Turns."""
    queries = [_PRESENT[kind], *([_PRUNED[kind]] if pruned and kind in _PRUNED else [])]
    bounds = {"prefix": prefix, "end": f"{prefix}\x7f", "limit": limit}
    rows = (row for sql in queries for row in db.rows(f"{sql} LIMIT :limit", bounds))
    return sorted(row[0] for row in rows)[:limit]
