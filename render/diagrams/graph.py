"""What a diagram shows, whatever its format: the tables, and one request's path through them."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from attrs import frozen

from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.guards import Guard
from peerturn.machines.lifecycle.machine import CREATE, StateMachine
from peerturn.machines.lifecycle.states import HELD
from peerturn.machines.lifecycle.tables import COUPLINGS, TURN, Coupling
from peerturn.render.words import Words, short

TAKEN = "✓"
_MOST_REVISIONS_NAMED = 3


@frozen
class Node:
    id: str
    state: str
    final: bool
    held: bool
    visited: bool
    standing: str
    """Not empty where the request stands. It says in words what a colour alone must not."""
    cause: str | None

    @property
    def now(self) -> bool:
        return bool(self.standing)


@frozen
class Edge:
    source: Node | None
    """`None` on the way into the initial state."""
    dest: Node
    trigger: str
    when: str
    taken: str = ""
    """Not empty where the request went this way. It says so, and in which revisions."""

    @property
    def when_lines(self) -> list[str]:
        """One guard to a line."""
        return re.findall("[^ ][^,，]*[,，]?", self.when)


@frozen
class Chart:
    """One machine."""

    name: str
    title: str
    nodes: dict[str, Node]
    edges: tuple[Edge, ...]

    @property
    def rows(self) -> list[list[Edge]]:
        """The edges of each trigger, that of its creation first."""
        return [list(row) for _, row in groupby(self.edges, lambda edge: edge.trigger)]


class Effect(NamedTuple):
    """A coupling, in words."""

    machine: str
    state: str
    target: str
    trigger: str
    when: str


@frozen
class Influence:
    """Everything that one machine does to another."""

    source: Chart
    target: Chart
    effects: tuple[Effect, ...]


@frozen
class Graph:
    """Its ids are the same in every language, and its labels are in that of `words`."""

    title: str
    charts: tuple[Chart, ...]
    influences: tuple[Influence, ...]
    traced: bool
    words: Words


def graph(
    machines: Sequence[StateMachine[Any, Any]], timeline: Sequence[Event], words: Words
) -> Graph:
    revisions = max((event.revision or 0 for event in timeline), default=0)
    charts = {
        each.name: _chart(each, [e for e in timeline if e.machine == each.name], revisions, words)
        for each in machines
    }
    between: dict[tuple[str, str], list[Effect]] = {}
    for coupling in COUPLINGS:
        between.setdefault((coupling.machine, coupling.target), []).append(effect(coupling, words))
    influences = tuple(
        Influence(charts[source], charts[target], tuple(effects))
        for (source, target), effects in between.items()
        if source in charts and target in charts
    )
    shown = tuple(charts.values())
    return Graph(_title(shown, timeline, words), shown, influences, bool(timeline), words)


def effect(coupling: Coupling, words: Words) -> Effect:
    machine, state, target = (
        words.name(name).plain for name in (coupling.machine, coupling.state, coupling.target)
    )
    when = words.conditions([coupling.when])
    return Effect(machine, state, target, words.trigger(coupling.trigger), when)


def _title(charts: Sequence[Chart], timeline: Sequence[Event], words: Words) -> str:
    name = charts[0].title if len(charts) == 1 else words("The machines")
    request_id = next((event.request_id for event in timeline if event.request_id), None)
    if request_id is None:
        return name
    title = words("{machine} of request {id}", machine=name, id=short(request_id))
    stands = any(node.now for chart in charts for node in chart.nodes.values())
    return title if stands else words("{title} (none at this revision)", title=title)


def _chart(
    machine: StateMachine[Any, Any], events: list[Event], revisions: int, words: Words
) -> Chart:
    # A grant belongs to no revision. Of the others, only the last revision's says where it stands.
    latest = next((e for e in reversed(events) if e.revision in (None, revisions)), None)
    now = latest.dest if latest else None
    cause = words.cause(latest.cause) if latest and latest.cause else None
    standing = f"({', '.join(filter(None, [words('now'), cause]))})"
    nodes = {
        state.value: Node(
            id=f"{machine.name}_{state.name.lower()}",
            state=words.name(state).plain,
            final=state in machine.final,
            held=machine is TURN and state in HELD,
            visited=any(event.dest == state for event in events),
            standing=standing if state == now else "",
            cause=cause if state == now else None,
        )
        for state in machine.states
    }

    def edge(source: str | None, trigger: str, dest: str, guards: Sequence[Guard]) -> Edge:
        uses = [event for event in events if (event.source, event.trigger) == (source, trigger)]
        origin, when = nodes[source] if source else None, words.conditions(g.label for g in guards)
        taken = _taken(uses, revisions, words)
        return Edge(origin, nodes[dest], words.trigger(trigger), when, taken)

    creation = edge(None, CREATE, machine.initial, machine.creation_guards)
    rows = [
        edge(source, row.trigger, row.dest, row.guards)
        for row in machine.transitions
        for source in row.sources
    ]
    return Chart(machine.name, words.name(machine.name).plain.title(), nodes, (creation, *rows))


def _taken(uses: list[Event], revisions: int, words: Words) -> str:
    numbers = sorted(event.revision for event in uses if event.revision)
    if revisions == 1 or not numbers:
        return TAKEN if uses else ""
    if len(numbers) > _MOST_REVISIONS_NAMED:
        return f"{TAKEN} " + words("{n} revisions", n=len(numbers))
    return " ".join([TAKEN, *(f"r{number}" for number in numbers)])
