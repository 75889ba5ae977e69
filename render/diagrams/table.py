"""A graph as Markdown tables, aligned so that they also read in a terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from attrs import astuple

from peerturn.machines.lifecycle.tables import Coupling
from peerturn.render.diagrams.graph import Chart, Graph


def table(graph: Graph) -> str:
    parts = [f"{graph.title}\n"] if graph.traced else []
    if not graph.influences:
        return "\n".join([*parts, *map(_chart, graph.charts)])
    parts += [f"## {chart.title}\n\n{_chart(chart)}" for chart in graph.charts]
    between = couplings(each for influence in graph.influences for each in influence.couplings)
    return "\n".join([*parts, f"## Between the machines\n\n{between}"])


def couplings(rows: Iterable[Coupling]) -> str:
    return markdown(("machine", "state", "acts on", "trigger", "when"), map(astuple, rows))


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _chart(chart: Chart) -> str:
    creation, *edges = chart.edges
    rows = []
    for trigger, group in groupby(edges, lambda edge: edge.trigger):
        row = list(group)
        sources = ", ".join(f"{e.source.state} {e.taken}".strip() for e in row if e.source)
        rows.append((trigger, sources, row[0].dest.state, row[0].when))
    nodes = chart.nodes.values()
    notes = {
        "Initial": [creation.dest.state],
        "Held": [node.state for node in nodes if node.held],
        "Final": [node.state for node in nodes if node.final],
        "Now": [f"{n.state} ({n.cause})" if n.cause else n.state for n in nodes if n.now],
    }
    legend = "".join(f"- {name}: {', '.join(states)}\n" for name, states in notes.items() if states)
    return f"{markdown(('trigger', 'from', 'to', 'when'), rows)}\n{legend}"
