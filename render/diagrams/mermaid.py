"""A graph as a Mermaid state diagram."""

import re
from collections.abc import Iterator
from textwrap import indent

from peerturn.render.diagrams.graph import Chart, Edge, Graph, Influence, Node

_STYLES = {
    "held": "fill:#fff8c5,color:#1f2328",
    "visited": "fill:#ddf4ff,stroke:#0969da,color:#1f2328",
    "now": "fill:#0969da,stroke:#0969da,color:#ffffff",
}


def mermaid(graph: Graph) -> str:
    lines: list[str] = []
    for chart in graph.charts:
        statements = list(_chart(chart))
        if len(graph.charts) > 1:
            inner = (indent(statement, "    ") for statement in statements)
            statements = [f'state "{chart.title}" as {chart.name.title()} {{', *inner, "}"]
        lines += statements
    lines += map(_influence, graph.influences)
    nodes = [node for chart in graph.charts for node in chart.nodes.values()]
    for name, style in _STYLES.items():
        if members := [node.id for node in nodes if _style(node, traced=graph.traced) == name]:
            lines += [f"classDef {name} {style}", f"class {','.join(members)} {name}"]
    body = indent("\n".join(lines), "    ")
    heading = f"---\ntitle: {graph.title}\n---\n" if graph.traced else ""
    return f"{heading}stateDiagram-v2\n{body}\n"


def _chart(chart: Chart) -> Iterator[str]:
    yield "direction LR"  # From top to bottom, Mermaid 11 draws the Turn's labels over each other.
    # Declared by id, since Mermaid cannot read the hyphen in `saved-output` as part of a name.
    for node in chart.nodes.values():
        yield f'state "{_lines(node.state, node.standing)}" as {node.id}'
    yield from map(_edge, chart.edges)
    yield from (f"{node.id} --> [*]" for node in chart.nodes.values() if node.final)


def _edge(edge: Edge) -> str:
    when = ("[" + "\n".join(edge.when_lines) + "]").splitlines() if edge.when else []
    label = _lines(f"{edge.trigger} {edge.taken}".strip(), *when)
    return f"{edge.source.id if edge.source else '[*]'} --> {edge.dest.id}: {label}"


def _influence(influence: Influence) -> str:
    label = _lines(*(f"{c.state} → {c.trigger} [{c.when}]" for c in influence.effects))
    return f"{influence.source.name.title()} --> {influence.target.name.title()}: {label}"


def _lines(*lines: str) -> str:
    return "<br>".join(re.sub('[;:#"<>]', _entity, line) for line in lines if line)


def _entity(match: re.Match[str]) -> str:
    return f"#{ord(match[0])};"


def _style(node: Node, *, traced: bool) -> str | None:
    if node.visited:
        return "now" if node.now else "visited"
    return "held" if node.held and not traced else None
