"""The one poller: a thread that tells this process's waiters when to look at the store again.

SQLite has no way to wake another process, but asking whether anything was committed takes a few
microseconds. So one thread polls that, and reads in the journal what the commits were about.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING

from peerturn.machines.values import keys

if TYPE_CHECKING:
    from peerturn.persistence.store import Store

POLL_SECONDS = 0.005
# A holder's death or a deadline commits nothing, so waiters also look this often without a change.
RECHECK_SECONDS = 0.25
# Each time, this many look in turn whatever they wait for. Any more than that are a crowd.
_IN_TURN = 8
_SURVEY_SECONDS = 1.0
_MOST_EVENTS = 2000


class Watch:
    """One waiter's place with the poller. As a context manager it ends with its block."""

    def __init__(self, poller: "Poller", wake: Callable[[], object], about: Iterable[str]) -> None:
        self._poller = poller
        self.wake = wake
        self.about: set[str | None] = set(about) or {None}

    def end(self) -> None:
        self._poller.forget(self)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.end()


class Poller:
    """Its thread lives while something is watched."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._watches: OrderedDict[Watch, None] = OrderedDict()
        """The one that was woken longest ago comes first."""
        self._by_id: dict[str | None, set[Watch]] = {}
        """Under `None` are those that every change concerns."""
        self._eager: frozenset[Watch] = frozenset()
        self._seq: int | None = None
        self._holders: set[tuple[str, bool]] = set()

    def watch(
        self, wake: Callable[[], object], about: Iterable[str] = (), *, eager: bool = False
    ) -> Watch:
        """Calls `wake`, which must not block, when it is worth looking again. Watch, then look.

        `about` holds session ids, request ids or Turns' keys. Without it, every commit counts.
        An `eager` watch is also woken at once by each of this runtime's commits.
        """
        self._store.gate.require_open()  # Before the lock, which a fork may have left held.
        watch = Watch(self, wake, about)
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._live, name="peerturn-poller", daemon=True)
                thread.start()
                self._thread = thread
            self._watches[watch] = None
            for name in watch.about:
                self._by_id.setdefault(name, set()).add(watch)
            if eager:
                self._eager |= {watch}
        return watch

    def committed(self) -> None:
        for watch in self._eager:
            watch.wake()

    def forget(self, watch: Watch) -> None:
        with self._lock:
            self._watches.pop(watch, None)
            self._eager -= {watch}
            for name in watch.about:
                self._by_id.get(name, set()).discard(watch)
                if not self._by_id.get(name):
                    self._by_id.pop(name, None)

    def _live(self) -> None:
        seen, recheck_at = None, time.monotonic() + RECHECK_SECONDS
        survey_at = recheck_at
        while self._is_needed():
            try:
                if (version := self._store.version()) != seen:
                    seen = version
                    self._wake(self._news())
                if (now := time.monotonic()) >= recheck_at:
                    recheck_at = now + RECHECK_SECONDS
                    self._wake(set())
                if now >= survey_at and len(self._watches) > _IN_TURN:
                    survey_at = now + _SURVEY_SECONDS
                    self._wake(self._survey())
            except Exception:  # Each waiter meets it in its own look.
                self._wake(None)
                time.sleep(RECHECK_SECONDS)
            time.sleep(POLL_SECONDS)

    def _is_needed(self) -> bool:
        with self._lock:
            if self._thread is threading.current_thread() and not self._watches:
                self._thread = self._seq = None
            return self._thread is threading.current_thread()

    def _news(self) -> set[str | None] | None:
        """The ids in the events since the last call, or `None` if they are not all known."""
        since, self._seq = self._seq, None
        if len(self._watches) <= _IN_TURN:
            return None
        journal = self._store.journal
        with self._store.reading:
            self._seq = journal.last_seq()
            if since is None or self._seq - since > _MOST_EVENTS:
                return None
            events = journal.after(since)
        return {name for e in events for name in (e.session_id, e.request_id, e.entity_id)}

    def _survey(self) -> set[str | None] | None:
        """The ids that can move though no event says so, which a crowd would be slow to find.

        A deadline passes, a pause ends, a conversation connects. A holder's death may concern any.
        """
        store = self._store
        with self._lock:
            watched = [name for name in self._by_id if name]
        with store.reading:
            now = store.clock()
            holders = {(name, store.holders.is_gone(name)) for name in store.servers.holders()}
            due = store.entries.keys_due(now)
            ready = store.queues.waiting_conversations(
                "", None, None, watched, len(watched), store.holders.name, now
            )
        changed, self._holders = holders ^ self._holders, holders
        if any(is_gone or (name, False) not in holders for name, is_gone in changed):
            return None
        return {*due, *map(keys.request_of, due), *(session_id for session_id, _ in ready)}

    def _wake(self, ids: set[str | None] | None) -> None:
        with self._lock:
            if ids is None:
                due = set(self._watches)
            else:
                concerned = (self._by_id.get(name, ()) for name in (None, *ids))
                due = set(islice(self._watches, _IN_TURN)).union(*concerned)
            for watch in due & self._watches.keys():
                self._watches.move_to_end(watch)
        for watch in due:
            watch.wake()
