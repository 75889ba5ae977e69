"""A graph as Markdown tables, aligned so that they also read as plain text."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from peerturn.render.diagrams.graph import Chart, Edge, Effect, Graph
from peerturn.render.words import Words


def table(graph: Graph) -> str:
    words = graph.words
    parts = [f"{graph.title}\n"] if graph.traced else []
    if not graph.influences:
        return "\n".join([*parts, *(_chart(chart, words) for chart in graph.charts)])
    parts += [f"## {chart.title}\n\n{_chart(chart, words)}" for chart in graph.charts]
    between = couplings(
        (each for influence in graph.influences for each in influence.effects), words
    )
    return "\n".join([*parts, f"## {words('Between the machines')}\n\n{between}"])


def couplings(effects: Iterable[Effect], words: Words) -> str:
    header = words("machine"), words("state"), words("acts on"), words("trigger"), words("when")
    return markdown(header, effects)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(set_cell_size, line, widths))} |\n" for line in lines)


def sources(row: Sequence[Edge]) -> str:
    return ", ".join(f"{edge.source.state} {edge.taken}".strip() for edge in row if edge.source)


def legend(chart: Chart, words: Words) -> dict[str, str]:
    nodes = chart.nodes.values()
    notes = {
        words("Initial"): [chart.edges[0].dest.state],
        words("Held"): [node.state for node in nodes if node.held],
        words("Final"): [node.state for node in nodes if node.final],
        words("Now"): [f"{n.state} ({n.cause})" if n.cause else n.state for n in nodes if n.now],
    }
    return {name: ", ".join(states) for name, states in notes.items() if states}


def _chart(chart: Chart, words: Words) -> str:
    header = words("trigger"), words("from"), words("to"), words("when")
    rows = [
        (row[0].trigger, sources(row), row[0].dest.state, row[0].when)
        for row in chart.rows
        if row[0].source or row[0].when
    ]
    notes = "".join(f"- {name}: {states}\n" for name, states in legend(chart, words).items())
    return f"{markdown(header, rows)}\n{notes}"
