"""What earlier Turns still need of an executor: an answer read back, or an observation."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from peerturn.machines.records import Turn
from peerturn.persistence.store import Store
from peerturn.reads import serving
from peerturn.worker.calls import Calls
from peerturn.worker.policy import Policy

_FIRST_REST_SECONDS = 1.0
_LONGEST_REST_SECONDS = 30.0


class _Rest(NamedTuple):
    seconds: float
    until: float


class Arrears:
    """Says which conversations have any, and when it is worth trying them again."""

    def __init__(self, store: Store, calls: Calls, policy: Policy) -> None:
        self._store = store
        self._calls = calls
        self._policy = policy
        self._behind: set[str] = set()
        self._resting: dict[str, _Rest] = {}
        self._now = 0.0
        self._asked: dict[str, bool] = {}
        """For each lost Turn that the executor was asked about, whether it could say."""
        self.barred: set[str] = set()
        """Where an agent may still be at a lost Turn, so that no other may start."""

    def refresh(self) -> None:
        with self._store.reading:
            lost = self._lost(self._policy.sessions)
            unverified = self._unverified(self._policy.sessions)
        self._asked = {turn.key: self._asked[turn.key] for turn in lost if turn.key in self._asked}
        self.barred = {turn.session_id for turn in lost if turn.key not in self._asked}
        unread = {turn.session_id for turn in lost if not self._asked.get(turn.key)}
        self._behind = unread | unverified.keys()
        self._resting = {each: self._resting[each] for each in self._behind & self._resting.keys()}

    def wake(self, *, everyone: bool = False) -> None:
        self._now = time.monotonic()
        if everyone:
            self._resting.clear()

    def take(self, count: int, busy: Collection[str]) -> list[str]:
        due = (
            each
            for each in self._behind
            if each not in busy
            and (each not in self._resting or self._resting[each].until <= self._now)
        )
        return sorted(due)[:count]

    def rest(self, session_id: str) -> None:
        """It has been tried. What is left waits longer each time, unless the queue waits for it."""
        seconds = _FIRST_REST_SECONDS
        if session_id in self._resting and session_id not in self.barred:
            seconds = min(2 * self._resting[session_id].seconds, _LONGEST_REST_SECONDS)
        self._resting[session_id] = _Rest(seconds, time.monotonic() + seconds)
        self.refresh()

    def lost(self, session_id: str) -> list[Turn]:
        with self._store.reading:
            return [turn for turn in self._lost([session_id]) if not self._asked.get(turn.key)]

    def unverified(self, session_id: str) -> list[str]:
        with self._store.reading:
            return self._unverified([session_id]).get(session_id, [])

    def finds_unasked(self, session_id: str) -> bool:
        """Looks again as a Turn is about to start, since a holder may only just have been lost."""
        if any(turn.key not in self._asked for turn in self.lost(session_id)):
            self.refresh()
        return session_id in self.barred

    def note_asked(self, key: str, *, answered: bool) -> None:
        self._asked[key] = answered

    def _lost(self, among: Sequence[str] | None) -> list[Turn]:
        if not self._calls.reads_back:
            return []
        return serving.lost(self._store, self._policy.serves, among)

    def _unverified(self, among: Sequence[str] | None) -> dict[str, list[str]]:
        if not self._calls.observes:
            return {}
        return serving.unverified(self._store, self._policy.serves, among)
