"""Which conversation a worker serves next."""

import time
from collections.abc import Collection, Sequence

from peerturn.persistence.store import Store
from peerturn.reads import serving

_REST_SECONDS = 1.0


class Rota:
    """Offers conversations in a circle, one Turn each, so that a busy one starves no other."""

    def __init__(self, store: Store, executor: str | None, sessions: Sequence[str] | None) -> None:
        self._store = store
        self._executor = executor
        self._sessions = sessions
        self._last = ""
        self._resting: dict[str, tuple[object, float]] = {}

    def take(self, count: int, busy: Collection[str]) -> dict[str, object]:
        """Up to `count` conversations with something queued, each with a mark of its state."""
        taken: dict[str, object] = {}
        if not count:
            return taken
        enough = count + len(busy) + len(self._resting)
        for after, through in ((self._last, None), ("", self._last)):
            for session_id, mark in serving.waiting_conversations(
                self._store, after, through, self._executor, self._sessions, enough
            ):
                if session_id not in busy and self._resting.get(session_id, (None,))[0] != mark:
                    taken[session_id] = mark
                    self._last = session_id
                    if len(taken) == count:
                        return taken
        return taken

    def rest(self, session_id: str, mark: object) -> None:
        """Nothing could start there. It is passed over until it changes, or a while has passed."""
        self._resting[session_id] = mark, time.monotonic() + _REST_SECONDS

    def wake(self, *, everyone: bool = False) -> None:
        now = time.monotonic()
        resting = self._resting.items()
        self._resting = {} if everyone else {key: rest for key, rest in resting if rest[1] > now}
