"""The journal, read back as events."""

from collections.abc import Iterable

from peerturn.machines.lifecycle.events import Event
from peerturn.machines.values import keys
from peerturn.persistence.sqlite.connection import Row, damaged
from peerturn.persistence.tables.journal import CHAIN, Journal, grant_id

_EVENTS = """
SELECT j.seq, j.at, j.machine, j.trigger, j.source, j.dest, j.cause, j.subject,
       coalesce(e.session_id, a.session_id, x.session_id),
       coalesce(e.key, s.parent_request_id, x.key),
       coalesce(e.revision, x.revision), coalesce(e.earlier_results, x.earlier_results)
FROM peerturn_journal j
LEFT JOIN peerturn_entries e ON e.id = j.subject
LEFT JOIN peerturn_grants g ON g.id = j.subject
LEFT JOIN peerturn_addresses a ON a.id = g.address
LEFT JOIN peerturn_sources s ON s.id = -j.subject
LEFT JOIN peerturn_erased x ON x.subject = j.subject"""


class Events(Journal):
    def after(self, seq: int, limit: int = -1) -> list[Event]:
        rows = self._db.rows(f"{_EVENTS} WHERE j.seq > ? ORDER BY j.seq LIMIT ?", (seq, limit))
        return [_event(row) for row in rows]

    def chains(self, last_events: Iterable[int]) -> list[Event]:
        """All the events of the subjects whose last events these are, in order."""
        sql = f"{_EVENTS} WHERE j.seq IN ({CHAIN})"
        rows = [row for last in last_events for row in self._db.rows(sql, (last,))]
        return [_event(row) for row in sorted(rows)]


def _event(row: Row) -> Event:
    seq, at, machine, trigger, source, dest, cause, subject, session, key, revision, earlier = row
    if revision and not (isinstance(key, str) and isinstance(earlier, int)):
        raise damaged(f"the Turn of event {seq} cannot be read")
    request_id = keys.request_of(key) if revision else None
    match machine:
        case "grant":
            entity_id = grant_id(subject)
        case "revision" | "answer":
            entity_id = f"{request_id}/{revision}"
        case "result":
            entity_id = f"{request_id}/{keys.result_key(earlier)}"
        case _:
            entity_id = key
    return Event(
        seq=seq,
        at=at,
        machine=machine,
        entity_id=entity_id,
        trigger=trigger,
        source=source or None,
        dest=dest,
        session_id=session,
        request_id=request_id,
        revision=revision or None,
        cause=cause or None,
    )
