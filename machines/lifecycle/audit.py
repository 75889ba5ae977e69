"""What must be true of stored records, and of the journal that led to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.machine import CREATE
from peerturn.machines.lifecycle.tables import (
    GRANT,
    MACHINES,
    RESULT,
    REVISION,
    TURN,
    Cause,
    GrantState,
    RevisionState,
    TurnState,
)
from peerturn.machines.records import Event
from peerturn.machines.values import keys
from peerturn.machines.values.output import Output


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


def of_grant(state: str, events: Iterable[Event], *, is_open: bool) -> Iterator[str]:
    yield from replay(events, {GRANT.name: state})
    if (state == GrantState.LAPSED) == is_open:
        yield "A grant must be lapsed exactly when its source is closed."


def against_journal(entry: Entry, events: Sequence[Event]) -> Iterator[str]:
    """Compares an entry's states, places, times and cause with what its events say."""
    yield from replay(
        events,
        {
            REVISION.name: entry.revision_state,
            TURN.name: entry.turn_state,
            RESULT.name: entry.result_state,
        },
    )
    for name, value in _journalled(events).items():
        if (stored := getattr(entry, name)) != value:
            yield f"Its {name} is stored as {stored}, but the journal gives {value}."


def _journalled(events: Iterable[Event]) -> dict[str, object]:
    """The fields of an entry that its events determine."""
    fields: dict[str, object] = dict.fromkeys(
        ("cause", "queued_at", "started_at", "ended_at", "published_at")
    )
    fields["result_seq"] = 0
    for event in events:
        if event.trigger == CREATE and event.machine == RESULT.name:
            fields.update(result_seq=event.seq, published_at=event.at)
        elif event.trigger == CREATE:
            fields["position"] = event.seq
        if event.machine != TURN.name:
            continue
        if event.dest == TurnState.QUEUED:
            fields["queued_at"] = event.at
        elif event.dest == TurnState.RUNNING:
            fields["started_at"] = event.at
        elif event.dest == TurnState.INTERRUPTING:
            fields.pop("cause", None)  # A cancellation can change it without moving the Turn.
        elif event.dest in TURN.final:
            fields.update(ended_at=event.at, cause=event.cause)
    return fields


def needs_output(entry: Entry) -> bool:
    ended_well = entry.turn_state in (TurnState.SAVED_OUTPUT, TurnState.COMPLETED)
    return ended_well or _needs_valid_output(entry)


def _needs_valid_output(entry: Entry) -> bool:
    return entry.result_state is not None or bool(entry.recoverable)


def of_output(entry: Entry, output: Output) -> Iterator[str]:
    if _needs_valid_output(entry) and (fault := turns.fault(entry, output)):
        yield f"Its saved output is no longer a valid answer: {fault}"
    # A completed Turn has a detail only to say that its output was cut.
    if entry.turn_state is TurnState.COMPLETED and bool(output.cut) != bool(entry.detail):
        yield "Its output does not have the size that was saved."


def of_succession(earlier: Entry | None, entry: Entry) -> Iterator[str]:
    """What a revision inherits. `earlier` is the one before it, if that is stored."""
    results = earlier.earlier_results + bool(earlier.result_state) if earlier else 0
    if earlier is None and entry.revision > 1:
        yield "The revision before it is missing."
    elif entry.earlier_results != results:
        yield "It counts its request's earlier results wrongly, so its result has the wrong key."


def of_source(entry: Entry, requester: int, *, is_open: bool) -> Iterator[str]:
    if entry.requester != requester:
        yield "Its source is another requester's."
    if (entry.abandoned and is_open) or (entry.unanswered and not (entry.abandoned or is_open)):
        yield "An unanswered revision must be abandoned exactly when its source is closed."


def contradictions(entry: Entry, *, is_last: bool) -> Iterator[str]:
    """Combinations of states that no rule produces. `is_last`: no later revision exists."""
    turn = entry.turn_state
    if not _key_names_the_revision(entry):
        yield "Its key does not name its revision."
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


def _key_names_the_revision(entry: Entry) -> bool:
    if not entry.key.startswith(keys.PEER_PREFIX):
        return not entry.is_peer
    return entry.is_peer and entry.key == keys.turn_key(entry.request_id, entry.revision)
