"""The one poller: a thread that tells this process's waiters when to look at the store again.

SQLite has no way to wake another process, but asking whether anything was committed takes a few
microseconds. So one thread polls that, and reads in the journal what the commits were about.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Protocol

from peerturn.persistence.sqlite.gate import Gate

POLL_SECONDS = 0.005
# A Turn's last commits come close together, so for this long after one it polls more often.
_LIVELY_SECONDS = 0.05
# After this long without a commit it polls half as often, unless a watch is eager.
_QUIET_SECONDS = 1.0
# A holder's death or a deadline commits nothing, so waiters also look this often without a change.
RECHECK_SECONDS = 0.25
# More waiters than this are a crowd. Those whom the news concerns look, and this many in turn.
_IN_TURN = 8
_CROWD_RECHECK_SECONDS = 1.0

Ids = set[str | None]


class _News(Protocol):
    def announced(self) -> Ids | None: ...

    def unannounced(self, watched: list[str]) -> Ids | None: ...


class _Store(Protocol):
    gate: Gate

    @property
    def news(self) -> _News: ...

    def version(self) -> object: ...


class Watch:
    """One waiter's place with the poller. As a context manager it ends with its block."""

    def __init__(self, poller: "Poller", wake: Callable[[], object], about: Iterable[str]) -> None:
        self._poller = poller
        self.wake = wake
        self.about: Ids = set(about) or {None}

    def end(self) -> None:
        self._poller.forget(self)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.end()


class Poller:
    """Its thread lives while something is watched."""

    def __init__(self, store: _Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._watches: OrderedDict[Watch, None] = OrderedDict()
        """The one that was woken longest ago comes first."""
        self._by_id: dict[str | None, set[Watch]] = {}
        """Under `None` are those that every change concerns."""
        self._eager: frozenset[Watch] = frozenset()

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
        seen, news = None, self._store.news
        changed_at = rechecked_at = time.monotonic()
        while self._is_needed():
            now, is_crowd = time.monotonic(), len(self._watches) > _IN_TURN
            try:
                if (version := self._store.version()) != seen:
                    seen, changed_at = version, now
                    self._wake(news.announced() if is_crowd else None)
                if now >= rechecked_at + (_CROWD_RECHECK_SECONDS if is_crowd else RECHECK_SECONDS):
                    rechecked_at = now
                    self._wake(news.unannounced(self._ids()) if is_crowd else None, _IN_TURN)
            except Exception:  # Each waiter meets it in its own look.
                self._wake(None)
                time.sleep(RECHECK_SECONDS)
            time.sleep(self._pause(now - changed_at, is_crowd=is_crowd))

    def _pause(self, since_change: float, *, is_crowd: bool) -> float:
        if self._eager:
            return POLL_SECONDS
        if since_change < _LIVELY_SECONDS and not is_crowd:
            return POLL_SECONDS / 5
        return 2 * POLL_SECONDS if since_change > _QUIET_SECONDS else POLL_SECONDS

    def _is_needed(self) -> bool:
        with self._lock:
            if self._thread is threading.current_thread() and not self._watches:
                self._thread = None
            return self._thread is threading.current_thread()

    def _ids(self) -> list[str]:
        with self._lock:
            return [name for name in self._by_id if name]

    def _wake(self, ids: Ids | None, in_turn: int = 0) -> None:
        with self._lock:
            if ids is None:
                due = set(self._watches)
            else:
                concerned = (self._by_id.get(name, ()) for name in (None, *ids))
                due = set(islice(self._watches, in_turn)).union(*concerned)
            for watch in due:
                self._watches.move_to_end(watch)
        for watch in due:
            watch.wake()
