"""What a crowd of waiters should look at again: session ids, request ids and Turns' keys."""

from peerturn.machines.values import keys
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables.events import Events

_MOST_EVENTS = 2000


class News:
    """Each answer is `None` when it cannot tell, and then anything may have changed."""

    def __init__(self, store: ReadableStore, events: Events) -> None:
        self._store = store
        self._events = events
        self._seq: int | None = None
        self._gone: dict[str, bool] = {}

    def announced(self) -> set[str | None] | None:
        """The ids in the events since the last call."""
        with self._store.reading:
            since, self._seq = self._seq, self._events.last_seq()
            if since is None or self._seq - since > _MOST_EVENTS:
                return None
            events = self._events.after(since)
        return {name for e in events for name in (e.session_id, e.request_id, e.entity_id)}

    def unannounced(self, watched: list[str]) -> set[str | None] | None:
        """The ids that can move though no event says so.

        A deadline passes, a pause ends, a conversation connects. A holder's death may concern any.
        """
        store, before = self._store, self._gone
        with store.reading:
            now = store.clock()
            self._gone = {name: store.holders.is_gone(name) for name in store.servers.holders()}
            due = store.entries.keys_due(now)
            ready = store.queues.waiting_conversations(
                "", None, None, watched, len(watched), store.holders.name, now
            )
        if any(self._gone.get(name, True) and not before.get(name) for name in before | self._gone):
            return None
        return {*due, *map(keys.request_of, due), *(session_id for session_id, _ in ready)}
