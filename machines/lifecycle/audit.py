"""What must be true of stored records, and of the journal that led to them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.machine import CREATE
from peerturn.machines.lifecycle.states import (
    Cause,
    GrantState,
    RevisionState,
    SourceState,
    TurnState,
)
from peerturn.machines.lifecycle.tables import (
    ANSWER,
    GRANT,
    MACHINES,
    RESULT,
    REVISION,
    SOURCE,
    TURN,
)
from peerturn.machines.values import keys
from peerturn.machines.values.output import Output
from peerturn.machines.values.parties import Recipient, RequesterRef


class Sent(NamedTuple):
    """A revision as it was sent, with all that its id and digest were made from."""

    requester: RequesterRef
    parent_request_id: str
    to: Recipient
    operation_id: str
    reason: str
    brief: str


def replay(
    events: Sequence[Event], stored: Mapping[str, str | None], inherited: str | None = None
) -> Iterator[str]:
    """Runs one subject's events through the machines, and compares with its stored states.

    `inherited` names a machine that got its first state from a migration, and not from an event.
    """
    states: dict[str, str] = {}
    if inherited:
        sources = (event.source for event in events if event.machine == inherited)
        if first := next(sources, stored[inherited]):
            states[inherited] = first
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


def of_source(state: SourceState, events: Sequence[Event], *, goal_live: bool) -> Iterator[str]:
    yield from replay(events, {SOURCE.name: state}, inherited=SOURCE.name)
    if state is not SourceState.CLOSED and not goal_live:
        yield "It is open, but its Goal has ended."


def of_grant(
    state: str, revoked_at: int, events: Sequence[Event], *, is_open: bool
) -> Iterator[str]:
    yield from replay(events, {GRANT.name: state})
    if revoked_at != max((event.seq for event in events if event.trigger == "revoke"), default=0):
        yield "It does not record its last revoke as the journal has it."
    if (state == GrantState.LAPSED) == is_open:
        yield "A grant must be lapsed exactly when its source is closed."


def against_journal(
    entry: Entry, events: Sequence[Event], *, answer_inherited: bool
) -> Iterator[str]:
    """Compares an entry's states, places, times and cause with what its events say."""
    yield from replay(
        events,
        {
            REVISION.name: entry.revision_state,
            TURN.name: entry.turn_state,
            ANSWER.name: entry.answer_state,
            RESULT.name: entry.result_state,
        },
        inherited=ANSWER.name if answer_inherited else None,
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
        elif event.trigger == CREATE and event.machine != ANSWER.name:
            fields["position"] = event.seq
        if event.machine != TURN.name:
            continue
        if event.dest == "queued":
            fields["queued_at"] = event.at
        elif event.dest == "running":
            fields["started_at"] = event.at
        elif event.dest == "interrupting":
            fields.pop("cause", None)  # A later stop can change it without moving the Turn.
        elif event.dest == "saved-output":
            fields["cause"] = None
        elif event.dest in TURN.final:
            fields.update(ended_at=event.at, cause=event.cause)
    return fields


def needs_output(entry: Entry) -> bool:
    ended_well = entry.turn_state in (TurnState.SAVED_OUTPUT, TurnState.COMPLETED)
    return ended_well or entry.has_conclusion


def of_output(entry: Entry, output: Output) -> Iterator[str]:
    # A completed Turn has a detail only to say that its output was cut.
    if entry.turn_state is TurnState.COMPLETED and bool(output.cut) != bool(entry.detail):
        yield "Its output does not have the size that was saved."


def of_route(entry: Entry, *, has_cancellation: bool) -> Iterator[str]:
    if not entry.route_intact:
        yield "Its return route is missing or disagrees with the request."
    if entry.cancelled != has_cancellation:
        yield "A revision must have a cancellation exactly when it is cancelled."


def of_sent(entry: Entry, sent: Sent) -> Iterator[str]:
    if sent.to.session_id != entry.session_id:
        yield "It is in another conversation than its recipient's."
    if entry.digest != keys.revision_digest(
        entry.request_id, sent.parent_request_id, sent.to, entry.revision, sent.brief, sent.reason
    ):
        yield "Its digest does not match its source, recipient, brief and reason."
    elif entry.message != json.loads(sent.brief)["purpose"]:
        yield "The message that its owner sees is not its brief's purpose."
    if entry.revision == 1 and entry.request_id != keys.request_id(
        sent.requester, sent.operation_id
    ):
        yield "Its request id does not match its requester and operation id."


def of_succession(earlier: Entry | None, entry: Entry) -> Iterator[str]:
    """What a revision inherits. `earlier` is the one before it, if that is stored."""
    results = earlier.earlier_results + bool(earlier.result_state) if earlier else 0
    if earlier is None and entry.revision > 1:
        yield "The revision before it is missing."
    elif entry.earlier_results != results:
        yield "It counts its request's earlier results wrongly, so its result has the wrong key."


def under_source(entry: Entry, requester: int, *, is_open: bool, granted: bool) -> Iterator[str]:
    if not granted:
        yield "The grant that it was sent under is missing."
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
    if entry.dismissed and turn is not TurnState.FAILED:
        yield "It is dismissed, but its Turn did not fail."
    if entry.revision_state is RevisionState.ADMITTED and turn is None:
        yield "Its revision is admitted, but it has no Turn."
    if entry.pending and turn is not None:
        yield "Its revision is pending, but it has a Turn."
    if entry.is_peer and turn is TurnState.QUEUED and not entry.current:
        yield "Its Turn is queued, but its revision is not current."
    if turn is TurnState.PUBLISHED and entry.result_state is None:
        yield "Its Turn is published, but it has no result."
    if entry.result_state and turn is not TurnState.PUBLISHED and not entry.recovered:
        yield "It has a result that was neither published nor recovered."
    if entry.answer_state and (turn is not TurnState.FAILED or entry.cause is Cause.STOPPED):
        yield "It has an answer to recover, but its Turn did not fail or was stopped."
    if entry.keeps_answer and not entry.unanswered:
        yield "It keeps an answer, but its revision is answered or not current."
    if turn is TurnState.FAILED and entry.cause is None:
        yield "Its Turn failed without a cause."
    if entry.held != (entry.holder is not None):
        yield "A Turn must have a holder exactly while it is held."


def _key_names_the_revision(entry: Entry) -> bool:
    if not entry.key.startswith(keys.PEER_PREFIX):
        return not entry.is_peer
    return entry.is_peer and entry.key == keys.turn_key(entry.request_id, entry.revision)
