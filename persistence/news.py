"""What a crowd of waiters should look at again: session ids, request ids and Turns' keys."""

from collections.abc import Callable

from peerturn.machines.values import keys
from peerturn.persistence.sqlite.gate import Gate, Reading
from peerturn.persistence.sqlite.holders import Holders
from peerturn.persistence.tables import Tables

_MOST_EVENTS = 2000


class News:
    """Each answer is `None` when it cannot tell, and then anything may have changed."""

    def __init__(
        self, tables: Tables, gate: Gate, holders: Holders, clock: Callable[[], float]
    ) -> None:
        self._tables = tables
        self._gate = gate
        self._holders = holders
        self._clock = clock
        self._seq: int | None = None
        self._gone: dict[str, bool] = {}

    def announced(self) -> set[str | None] | None:
        """The ids in the events since the last call."""
        journal = self._tables.journal
        with Reading(self._gate):
            since, self._seq = self._seq, journal.last_seq()
            if since is None or self._seq - since > _MOST_EVENTS:
                return None
            events = journal.after(since)
        return {name for e in events for name in (e.session_id, e.request_id, e.entity_id)}

    def unannounced(self, watched: list[str]) -> set[str | None] | None:
        """The ids that can move though no event says so.

        A deadline passes, a pause ends, a conversation connects. A holder's death may concern any.
        """
        tables, before = self._tables, self._gone
        with Reading(self._gate):
            now = self._clock()
            self._gone = {name: self._holders.is_gone(name) for name in tables.servers.holders()}
            due = tables.entries.keys_due(now)
            ready = tables.queues.waiting_conversations(
                "", None, None, watched, len(watched), self._holders.name, now
            )
        if any(self._gone.get(name, True) and not before.get(name) for name in before | self._gone):
            return None
        return {*due, *map(keys.request_of, due), *(session_id for session_id, _ in ready)}
