"""What must be true of stored records, and of the journal that led to them."""

from collections.abc import Iterable, Iterator, Mapping

from peerturn.machines.entry import Entry
from peerturn.machines.errors import PeerturnError
from peerturn.machines.machine import CREATE
from peerturn.machines.records import Event
from peerturn.machines.tables import (
    MACHINES,
    RESULT,
    REVISION,
    TURN,
    Cause,
    RevisionState,
    TurnState,
)


def replay(events: Iterable[Event], stored: Mapping[str, str | None]) -> Iterator[str]:
    """Runs one subject's events through the machines, and compares with its stored states."""
    states: dict[str, str] = {}
    for event in events:
        state = states.get(event.machine)
        if event.source != state or event.dest != _dest(event, state):
            yield (
                f"Journal event {event.seq} takes the {event.machine} from {event.source} to "
                f"{event.dest} by {event.trigger}, which cannot follow {state or 'nothing'}."
            )
        states[event.machine] = event.dest
    for machine in sorted(stored.keys() | states.keys()):
        if stored.get(machine) != states.get(machine):
            yield (
                f"Its {machine} is stored as {stored.get(machine) or 'absent'}, "
                f"but the journal leads to {states.get(machine) or 'none'}."
            )


def _dest(event: Event, state: str | None) -> str | None:
    try:
        machine = MACHINES[event.machine]
        if state is None:
            return str(machine.initial) if event.trigger == CREATE else None
        return str(machine.step(state, event.trigger))
    except (KeyError, PeerturnError):
        return None


def states(entry: Entry) -> dict[str, str | None]:
    return {
        REVISION.name: entry.revision_state,
        TURN.name: entry.turn_state,
        RESULT.name: entry.result_state,
    }


def needs_output(entry: Entry) -> bool:
    ended_well = entry.turn_state in (TurnState.SAVED_OUTPUT, TurnState.COMPLETED)
    return ended_well or needs_valid_output(entry)


def needs_valid_output(entry: Entry) -> bool:
    return entry.result_state is not None or bool(entry.recoverable)


def contradictions(entry: Entry, *, is_last: bool) -> Iterator[str]:
    """Combinations of states that no rule produces. `is_last`: no later revision exists."""
    turn = entry.turn_state
    if entry.is_peer and entry.superseded == is_last:
        yield "A revision must be superseded exactly when a later one exists."
    if entry.revision_state is RevisionState.ADMITTED and turn is None:
        yield "Its revision is admitted, but it has no Turn."
    if entry.pending and turn is not None:
        yield "Its revision is pending, but it has a Turn."
    if entry.is_peer and turn is TurnState.QUEUED and not entry.current:
        yield "Its Turn is queued, but its revision is not current."
    if turn is TurnState.PUBLISHED and entry.result_state is None:
        yield "Its Turn is published, but it has no result."
    if entry.result_state and turn is not TurnState.PUBLISHED and not entry.recoverable:
        yield "It has a result that was neither published nor recovered."
    if entry.recoverable and (turn is not TurnState.FAILED or entry.cause is Cause.STOPPED):
        yield "It is marked recoverable, but its Turn did not fail or was stopped."
    if turn is TurnState.FAILED and entry.cause is None:
        yield "Its Turn failed without a cause."
    if entry.held != (entry.holder is not None):
        yield "A Turn must have a holder exactly while it is held."
