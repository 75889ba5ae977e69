"""A state machine as one table, run by `transitions`."""

from enum import StrEnum
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import transitions
from attrs import frozen

from peerturn.machines.errors import IllegalTransition, InvalidInput

State = TypeVar("State", bound=StrEnum)

CREATE = "create"
"""The trigger that the journal gives to a record's first state."""


@frozen
class Transition(Generic[State]):
    """One row of a table. `when` is the condition under which the rules fire it."""

    trigger: str
    sources: tuple[State, ...]
    dest: State
    when: str = ""


class Move(NamedTuple):
    """A transition that was taken, as the journal has it. What does not apply is empty."""

    machine: str
    trigger: str
    source: str
    dest: str
    cause: str = ""


class _Token:
    """What `transitions` moves in a record's place, so that one machine serves all records."""

    __slots__ = ("state",)

    def __init__(self, state: str) -> None:
        self.state = state


class StateMachine(Generic[State]):
    """A table of transitions. It holds no state of its own, so threads may share it."""

    def __init__(self, name: str, initial: State, *table: Transition[State]) -> None:
        self.name = name
        self.initial = initial
        self.transitions = table
        self.states = tuple(type(initial))
        self.final = frozenset(state for state in self.states if not self.legal(state))
        self._by_value = {state.value: state for state in self.states}
        self._events = transitions.Machine(
            model=None,
            states=list(self._by_value),
            initial=initial.value,
            transitions=[
                [row.trigger, [source.value for source in row.sources], row.dest.value]
                for row in table
            ],
            auto_transitions=False,
        ).events
        self.creation = Move(name, CREATE, "", initial.value)
        # The table never changes and has no callbacks, so `transitions` is asked once per edge.
        self._run = cache(self._ask_transitions)

    def step(self, state: State | str, trigger: str) -> State:
        """The state that `trigger` leads to, or `IllegalTransition`."""
        return self.move(state, trigger)[0]

    def move(self, state: State | str, trigger: str) -> tuple[State, Move]:
        """`step`, and its record for a journal."""
        try:
            return self._run(state, trigger)
        except (KeyError, TypeError, ValueError, transitions.MachineError):
            raise IllegalTransition(self.name, state, trigger, self.legal(state)) from None

    def legal(self, state: State | str) -> tuple[str, ...]:
        """The triggers that lead out of `state`, in the table's order."""
        if state not in self.states:
            raise InvalidInput(
                f"{state!r} is not a {self.name} state. Use one of: {', '.join(self.states)}."
            )
        return tuple(row.trigger for row in self.transitions if state in row.sources)

    def _ask_transitions(self, state: str, trigger: str) -> tuple[State, Move]:
        token = _Token(str(state))
        self._events[trigger].trigger(token)
        return self._by_value[token.state], Move(self.name, trigger, str(state), token.state)

    def __repr__(self) -> str:
        return f"<StateMachine {self.name}>"
