"""Diagrams of the machines, made from the tables that run them."""

from collections.abc import Iterable
from typing import Any, Literal, get_args, overload

from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.machine import StateMachine
from peerturn.machines.lifecycle.tables import MACHINES
from peerturn.machines.values.fields import OneOf
from peerturn.render.diagrams.dot import dot, picture
from peerturn.render.diagrams.graph import Graph, graph
from peerturn.render.diagrams.mermaid import mermaid
from peerturn.render.diagrams.table import table
from peerturn.render.words import Words

TextFormat = Literal["mermaid", "dot", "svg", "table"]
Format = Literal[TextFormat, "png"]
FORMATS: tuple[Format, ...] = get_args(Format)
SUFFIXES: dict[str, Format] = {
    ".mmd": "mermaid",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".png": "png",
}

_CHOICES = {name: [machine] for name, machine in MACHINES.items()} | {"all": [*MACHINES.values()]}
NAMES = tuple(_CHOICES)


@overload
def diagram(
    machine: str | StateMachine[Any, Any],
    format: TextFormat = ...,
    *,
    timeline: Iterable[Event] = ...,
    lang: str = ...,
) -> str: ...
@overload
def diagram(
    machine: str | StateMachine[Any, Any],
    format: Literal["png"],
    *,
    timeline: Iterable[Event] = ...,
    lang: str = ...,
) -> bytes: ...
def diagram(
    machine: str | StateMachine[Any, Any],
    format: Format = "mermaid",
    *,
    timeline: Iterable[Event] = (),
    lang: str = "en",
) -> str | bytes:
    """One machine, or `"all"` with how they act on each other. SVG and PNG need Graphviz.

    Given `Runtime.timeline(request_id)`, it marks the path that the request took in all its
    revisions, and where its current one stands.
    """
    shown = graph_of(machine, timeline, lang)
    OneOf(*FORMATS).check("format", format)
    if format == "png":
        return picture(shown, format)
    if format == "svg":
        return picture(shown, format).decode()
    return {"mermaid": mermaid, "dot": dot, "table": table}[format](shown)


def graph_of(machine: str | StateMachine[Any, Any], timeline: Iterable[Event], lang: str) -> Graph:
    name = next((name for name, known in MACHINES.items() if known is machine), machine)
    machines = _CHOICES[OneOf(*NAMES).check("machine", name)]
    return graph(machines, _of_one_request(timeline), Words(lang))


def _of_one_request(timeline: Iterable[Event]) -> list[Event]:
    events = list(timeline) if isinstance(timeline, Iterable) else [timeline]
    if all(isinstance(event, Event) for event in events):
        subjects = {(event.machine, event.request_id or event.entity_id) for event in events}
        requests = {event.request_id for event in events} - {None}
        if len(subjects) == len({machine for machine, _ in subjects}) and len(requests) <= 1:
            return events
    raise InvalidInput("timeline must be one request's events. Use Runtime.timeline(request_id).")
