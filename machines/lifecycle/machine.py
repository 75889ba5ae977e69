"""A state machine as one table, run by `transitions`."""

import logging
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, partial
from typing import Any, Final, Generic, NamedTuple, TypeVar

import transitions
from attrs import frozen

from peerturn.machines.errors import IllegalTransition, InvalidInput, PeerturnError
from peerturn.machines.lifecycle.guards import Guard, Situation

State = TypeVar("State", bound=StrEnum)
Trigger = TypeVar("Trigger", bound=str)

CREATE: Final = "create"
"""The trigger that the journal gives to a record's first state."""

_UNBORN = "unborn"

# `transitions` logs every step. This drops ours, and leaves those of a host's own machines.
_LOG_NAME = "peerturn"
logging.getLogger("transitions.core").addFilter(
    lambda record: not record.getMessage().startswith(f"{_LOG_NAME}: ")
)


@frozen(slots=False)
class Transition(Generic[State, Trigger]):
    """One row of a table. It is taken only when all its guards hold."""

    trigger: Trigger
    sources: tuple[State, ...]
    dest: State
    guards: tuple[Guard, ...] = ()

    @property
    def when(self) -> str:
        return ", ".join(guard.label for guard in self.guards)


class Move(NamedTuple):
    """A transition that was taken, as the journal has it. What does not apply is empty."""

    machine: str
    trigger: str
    source: str
    dest: str
    cause: str = ""


class _Token:
    """What `transitions` moves in a record's place, so that one machine serves all records."""

    def __init__(self, state: str, situation: Situation | None) -> None:
        self.state = state
        self.situation = situation
        self.refused_by: Guard | None = None


def _condition(guard: Guard, token: _Token) -> bool:
    if token.situation is not None and not guard.holds(token.situation):
        token.refused_by = guard
    return token.refused_by is None


def _configure(
    trigger: str, sources: Iterable[str], dest: str, guards: Iterable[Guard]
) -> dict[str, object]:
    conditions = [partial(_condition, guard) for guard in guards]
    return {
        "trigger": trigger,
        "source": [*map(str, sources)],
        "dest": str(dest),
        "conditions": conditions,
    }


class StateMachine(Generic[State, Trigger]):
    """A table of transitions. It holds no state of its own, so threads may share it."""

    def __init__(
        self,
        name: str,
        initial: State,
        *table: Transition[State, Trigger],
        creation_guards: tuple[Guard, ...] = (),
    ) -> None:
        self.name = name
        self.initial = initial
        self.transitions = table
        self.creation_guards = creation_guards
        self.states = tuple(type(initial))
        self.final = frozenset(state for state in self.states if not self.legal(state))
        self._by_value = {state.value: state for state in self.states}
        rows: list[Any] = [
            _configure(CREATE, [_UNBORN], initial, creation_guards),
            *(_configure(row.trigger, row.sources, row.dest, row.guards) for row in table),
        ]
        self._events = transitions.Machine(
            model=None,
            name=_LOG_NAME,
            states=[_UNBORN, *self._by_value],
            initial=_UNBORN,
            transitions=rows,
            auto_transitions=False,
        ).events
        # Guards are pure and situations are few, so `transitions` is asked once for each.
        self._run = cache(self._ask_transitions)

    def step(
        self, state: State | str, trigger: Trigger, situation: Situation | None = None
    ) -> State:
        """The state that `trigger` leads to, or `IllegalTransition`.

        Given a situation it evaluates the row's guards too, and the first to fail raises.
        """
        return self.move(state, trigger, situation)[0]

    def move(
        self, state: State | str, trigger: Trigger, situation: Situation | None
    ) -> tuple[State, Move]:
        """`step`, and its record for a journal."""
        try:
            outcome = self._run(state, trigger, situation)
        except (KeyError, TypeError, ValueError, transitions.MachineError):
            raise IllegalTransition(self.name, state, trigger, self.legal(state)) from None
        if isinstance(outcome, Guard):
            raise self._refusal(outcome, state, trigger, situation)
        return outcome

    def create(self, situation: Situation | None = None) -> tuple[State, Move]:
        """The `move` that gives a new record its first state."""
        outcome = self._run(_UNBORN, CREATE, situation)
        if isinstance(outcome, Guard):
            raise self._refusal(outcome, "new", CREATE, situation)
        return outcome

    def permits(self, state: State | None, trigger: Trigger, situation: Situation) -> bool:
        """Whether the row leads out of this state, and its guards hold."""
        return state is not None and isinstance(self._try(state, trigger, situation), tuple)

    def permits_creation(self, situation: Situation) -> bool:
        return isinstance(self._run(_UNBORN, CREATE, situation), tuple)

    def legal(self, state: State | str) -> tuple[Trigger, ...]:
        """The triggers that lead out of `state`, in the table's order."""
        if state not in self.states:
            raise InvalidInput(
                f"{state!r} is not a {self.name} state. Use one of: {', '.join(self.states)}."
            )
        return tuple(row.trigger for row in self.transitions if state in row.sources)

    def _try(self, state: State, trigger: Trigger, situation: Situation) -> object:
        leads_out = state in self._events[trigger].transitions
        return leads_out and self._run(state, trigger, situation)

    def _ask_transitions(
        self, state: str, trigger: str, situation: Situation | None
    ) -> tuple[State, Move] | Guard:
        token = _Token(str(state), situation)
        self._events[trigger].trigger(token, token)
        source = "" if state == _UNBORN else str(state)
        move = Move(self.name, trigger, source, token.state)
        return token.refused_by or (self._by_value[token.state], move)

    def _refusal(
        self, guard: Guard, state: str, trigger: str, situation: Situation | None
    ) -> PeerturnError:
        assert situation is not None
        if callable(guard.otherwise):
            return guard.otherwise(situation)
        others = (
            [each for each in self.legal(state) if each != trigger] if trigger != CREATE else []
        )
        return IllegalTransition(self.name, state, trigger, others, guard.otherwise)

    def __repr__(self) -> str:
        return f"<StateMachine {self.name}>"
