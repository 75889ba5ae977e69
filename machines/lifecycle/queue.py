"""Which Turn is next, and what makes a queue wait: a pause, a budget, or a circle of askers."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.lifecycle.states import Cause, TurnState
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.values import codec
from peerturn.machines.values.output import shorten
from peerturn.machines.values.parties import Identity

HOUR = 3_600
FAILURES_IN_AN_OUTAGE = 3
FIRST_BACK_OFF = 15.0
LONGEST_BACK_OFF = 900.0
LONGEST_PAUSE = 7 * 24 * HOUR
_ERASED_RUN_SECONDS = 60


class Failure(NamedTuple):
    """What a holder says of a run. A Turn that was being stopped ends with another cause."""

    cause: Cause
    detail: str
    retry_after: float | None = None


class Pause(NamedTuple):
    """How a conversation's executor has fared since a Turn last got an answer."""

    failures: int = 0
    back_off: float = 0.0
    until: float | None = None
    reason: str | None = None
    people_first: bool = False

    def holds(self, now: float) -> bool:
        return self.until is not None and now < self.until

    def after(
        self, ran: Entry, said: Failure | None, now: float, *, person_waiting: bool
    ) -> "Pause":
        """How it stands after the moves that a holder has just made for this Turn."""
        if not any(move.machine == TURN.name for move in ran.moves):
            return self
        if ran.turn_state in (TurnState.SAVED_OUTPUT, TurnState.COMPLETED):
            return Pause(people_first=self.people_first and person_waiting)
        if said and said.cause is Cause.OUTAGE:
            return self._begun(shorten(said.detail), said.retry_after, now)
        if ran.cause not in (Cause.EXECUTOR_ERROR, Cause.TIMED_OUT):
            return self
        if self.failures + 1 < FAILURES_IN_AN_OUTAGE:
            return self._replace(failures=self.failures + 1)
        return self._begun(ran.detail, None, now)

    def _begun(self, reason: str | None, retry_after: float | None, now: float) -> "Pause":
        back_off = min(2 * self.back_off or FIRST_BACK_OFF, LONGEST_BACK_OFF)
        seconds = back_off if retry_after is None else min(retry_after, LONGEST_PAUSE)
        return Pause(FAILURES_IN_AN_OUTAGE, back_off, now + seconds, reason, self.people_first)

    def resumed(self) -> "Pause":
        """One more failure pauses it again, so a resume that comes too soon costs one Turn."""
        return self._replace(until=None, reason=None)

    def after_input(self) -> "Pause":
        """A person who writes is there to see what happens, so their Turns are tried at once."""
        return self.resumed()._replace(people_first=True) if self.back_off else self


class ErasedRun(NamedTuple):
    """A Turn that was erased as it ran, and whose model may still be at work."""

    key: str
    holder: str
    thread: str
    until: float
    """Nobody can force a Turn that is gone to stop, so a hung one keeps its thread only so long."""

    @classmethod
    def of(cls, entry: Entry, thread: tuple[str, str], now: float) -> "ErasedRun":
        """`thread` is the executor and the native thread that it started on."""
        return cls(entry.key, entry.holder or "", _digest(*thread), now + _ERASED_RUN_SECONDS)

    def takes(self, identity: Identity, now: float) -> bool:
        return now < self.until and self.thread == _digest(
            identity.executor, identity.native_thread
        )


def _digest(executor: str, native_thread: str) -> str:
    return codec.digest([executor, native_thread])


def places_taken(entry: Entry, queued: int, over_budget: Iterable[tuple[Entry, int]]) -> int:
    """How full a queue is for a revision. Others' Turns that are over budget keep nobody out."""
    return queued - sum(count for other, count in over_budget if other.source != entry.source)


def over_budget_until(starts: Sequence[float], turns_per_hour: int) -> float | None:
    """`starts` has the times, newest first, at which a grant's Turns started in the last hour."""
    return starts[turns_per_hour - 1] + HOUR if len(starts) >= turns_per_hour else None


def is_open(for_a_person: Situation) -> bool:
    """Whether any Turn could start. A person's has only the conversation's obstacles to pass."""
    return TURN.permits(TURN.initial, "start", for_a_person)


def next_turn(
    line: Iterable[Entry], situation: Callable[[Entry], Situation], *, people_first: bool
) -> Entry | None:
    """The first Turn that may start. One that must wait holds up no other."""
    first = None
    for entry in line:
        if TURN.permits(entry.turn_state, "start", situation(entry)):
            if not (people_first and entry.is_peer):
                return entry
            first = first or entry
    return first


def is_in_cycle(
    request: Entry,
    held_ahead: Callable[[Entry], Entry | None],
    asked_in: Callable[[Entry], Iterable[Entry]],
) -> bool:
    """Whether a queued request waits, directly or through others, on the Turn that asks it."""
    waiting, seen = [request] if request.queued and request.asked_in else [], set()
    while waiting:
        entry = waiting.pop()
        turn = held_ahead(entry) if entry.queued else entry
        if turn and turn.held and turn.id not in seen:
            seen.add(turn.id)
            waiting += asked_in(turn)
    return request.asked_in in seen


class Server(NamedTuple):
    """A worker, or a runtime that claims by hand."""

    holder: str
    exclusive: bool


def entitled(servers: Sequence[Server]) -> list[str]:
    """The holders that may serve a conversation. Even a dead exclusive one shuts out the rest."""
    exclusive = [server.holder for server in servers if server.exclusive]
    return exclusive or [server.holder for server in servers]


def is_attended(servers: Sequence[Server]) -> bool:
    """An exclusive holder has its person at the screen, so no pause holds up their own Turns."""
    return any(server.exclusive for server in servers)
