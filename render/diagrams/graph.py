"""What a diagram shows, whatever its format: the tables, and one request's path through them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from attrs import frozen

from peerturn.machines.lifecycle.machine import CREATE, StateMachine
from peerturn.machines.lifecycle.tables import COUPLINGS, HELD, TURN, Coupling
from peerturn.machines.records import Event

TAKEN = "✓"
_MOST_REVISIONS_NAMED = 3


@frozen
class Node:
    id: str
    state: str
    final: bool
    held: bool
    visited: bool
    now: bool
    """The request stands here."""
    cause: str | None

    @property
    def standing(self) -> str:
        """Says in words what a colour alone must not."""
        return f"(now, {self.cause})" if self.cause else "(now)" if self.now else ""


@frozen
class Edge:
    source: Node | None
    """`None` on the way into the initial state."""
    dest: Node
    trigger: str
    when: str
    taken: str = ""
    """Not empty where the request went this way. It says so, and in which revisions."""


@frozen
class Chart:
    """One machine."""

    name: str
    nodes: dict[str, Node]
    edges: tuple[Edge, ...]

    @property
    def title(self) -> str:
        return self.name.title()


@frozen
class Influence:
    """Everything that one machine does to another."""

    source: Chart
    target: Chart
    couplings: tuple[Coupling, ...]


@frozen
class Graph:
    title: str
    charts: tuple[Chart, ...]
    influences: tuple[Influence, ...]
    traced: bool


def graph(machines: Sequence[StateMachine[Any]], timeline: Sequence[Event]) -> Graph:
    revisions = max((event.revision or 0 for event in timeline), default=0)
    charts = {
        machine.name: _chart(machine, [e for e in timeline if e.machine == machine.name], revisions)
        for machine in machines
    }
    influences = tuple(
        Influence(charts[source], charts[target], tuple(couplings))
        for (source, target), couplings in groupby(COUPLINGS, lambda c: (c.machine, c.target))
        if source in charts and target in charts
    )
    return Graph(_title(charts, timeline), tuple(charts.values()), influences, bool(timeline))


def _title(charts: dict[str, Chart], timeline: Sequence[Event]) -> str:
    name = next(iter(charts)).title() if len(charts) == 1 else "The machines"
    request_id = next((event.request_id for event in timeline if event.request_id), None)
    if request_id is None:
        return name
    stands = any(node.now for chart in charts.values() for node in chart.nodes.values())
    return f"{name} of request {request_id[:8]}{'' if stands else ' (none at this revision)'}"


def _chart(machine: StateMachine[Any], events: list[Event], revisions: int) -> Chart:
    # A grant belongs to no revision. Of the others, only the last revision's says where it stands.
    latest = next((e for e in reversed(events) if e.revision in (None, revisions)), None)
    now, cause = (latest.dest, latest.cause) if latest else (None, None)
    nodes = {
        state.value: Node(
            id=f"{machine.name}_{state.name.lower()}",
            state=state.value,
            final=state in machine.final,
            held=machine is TURN and state in HELD,
            visited=any(event.dest == state for event in events),
            now=state == now,
            cause=cause if state == now else None,
        )
        for state in machine.states
    }

    def edge(source: str | None, trigger: str, dest: str, when: str) -> Edge:
        uses = [event for event in events if (event.source, event.trigger) == (source, trigger)]
        origin = nodes[source] if source else None
        return Edge(origin, nodes[dest], trigger, when, _taken(uses, revisions))

    rows = [
        edge(source, row.trigger, row.dest, row.when)
        for row in machine.transitions
        for source in row.sources
    ]
    return Chart(machine.name, nodes, (edge(None, CREATE, machine.initial, ""), *rows))


def _taken(uses: list[Event], revisions: int) -> str:
    numbers = sorted(event.revision for event in uses if event.revision)
    if revisions == 1 or not numbers:
        return TAKEN if uses else ""
    if len(numbers) > _MOST_REVISIONS_NAMED:
        return f"{TAKEN} {len(numbers)} revisions"
    return " ".join([TAKEN, *(f"r{number}" for number in numbers)])
