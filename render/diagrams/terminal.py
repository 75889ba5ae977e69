"""A graph for a person at a terminal, at any width."""

from rich.text import Text

from peerturn.render.diagrams.graph import Chart, Edge, Effect, Graph
from peerturn.render.diagrams.table import legend, sources
from peerturn.render.layout import Lines, View, dim, fields, section, wrap
from peerturn.render.words import Words


def terminal(graph: Graph) -> View:
    words = graph.words

    def draw(width: int) -> Lines:
        yield from wrap(Text(graph.title, "bold"), width)
        if not graph.influences:
            yield Text()
            yield from _chart(graph.charts[0], words, width)
            return
        for chart in graph.charts:
            yield from section(chart.title, _chart(chart, words, width - 2))
        effects = [_effect(each) for influence in graph.influences for each in influence.effects]
        yield from section(words("Between the machines"), fields(effects, width - 2, style="cyan"))

    return View(draw)


def _chart(chart: Chart, words: Words, width: int) -> Lines:
    yield from fields([(row[0].trigger, _move(row)) for row in chart.rows], width, style="cyan")
    yield Text()
    yield from fields([(name, Text(each)) for name, each in legend(chart, words).items()], width)


def _move(row: list[Edge]) -> Text:
    first = row[0]
    start = sources(row) or f"● {first.taken}".strip()
    move = Text.assemble(start, dim(" → "), (first.dest.state, "bold"))
    return move.append(f"\n[{first.when}]", "dim") if first.when else move


def _effect(effect: Effect) -> tuple[str, Text]:
    caused = Text.assemble(dim("→ "), f"{effect.target} ", (effect.trigger, "bold"))
    return f"{effect.machine} {effect.state}", caused.append(f" [{effect.when}]", "dim")
