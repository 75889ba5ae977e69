"""A graph in Graphviz's language, and as Graphviz's pictures."""

import html
import subprocess
from collections.abc import Iterator
from textwrap import indent

from peerturn.machines.errors import UsageError
from peerturn.render.diagrams.graph import TAKEN, Chart, Edge, Graph, Influence, Node

_INK, _MUTED, _HELD = "#1f2328", "#59636e", "#fff8c5"
_PATH, _VISITED, _COUPLING = "#0969da", "#ddf4ff", "#8250df"
_FONT = "Arial,Helvetica,sans-serif"


def dot(graph: Graph) -> str:
    lines = [
        f'graph [fontname="{_FONT}", fontsize=11, pad=0.25, nodesep=0.35, ranksep=0.3, '
        f"newrank=true, compound=true, mclimit=20]",
        f'graph [fontcolor="{_MUTED}", label=<{_caption(graph)}>]',
        f'node [fontname="{_FONT}", fontsize=13, shape=box, style="rounded,filled", '
        f'fillcolor="white", color="{_INK}", fontcolor="{_INK}", margin="0.16,0.06", height=0.4]',
        f'edge [fontname="{_FONT}", fontsize=11, arrowsize=0.7, color="{_MUTED}", '
        f'fontcolor="{_INK}"]',
    ]
    for chart in graph.charts:
        statements = list(_chart(chart, traced=graph.traced))
        if len(graph.charts) > 1:
            heading = f"label=<<b>{chart.title}</b>>, labelloc=t, labeljust=l, fontsize=15"
            frame = f'graph [{heading}, style=rounded, color="#d1d9e0", margin=28]'
            statements = [_block(f"subgraph cluster_{chart.name}", [frame, *statements])]
        lines += statements
    for influence in graph.influences:
        lines += _influence(influence)
    return _block(f'digraph "{graph.title}"', lines) + "\n"


def picture(graph: Graph, kind: str) -> bytes:
    resolution = ["-Gdpi=144"] if kind == "png" else []
    try:
        done = subprocess.run(
            ["dot", f"-T{kind}", *resolution], input=dot(graph).encode(), capture_output=True
        )
    except OSError as error:
        raise UsageError(
            f"{kind.upper()} needs Graphviz, and its `dot` cannot be run: {error.strerror}. "
            "Install it (`apt install graphviz`, `brew install graphviz`), "
            "or use the format mermaid, dot or table."
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise UsageError(f"Graphviz could not draw {kind.upper()}. Check its installation: {said}")
    return done.stdout


def _chart(chart: Chart, *, traced: bool) -> Iterator[str]:
    yield f'{chart.name} [shape=point, width=0.14, fillcolor="{_INK}"]'
    for node in chart.nodes.values():
        yield _node(node, traced=traced)
    for row in chart.rows:
        yield from _row(chart, row)


def _row(chart: Chart, edges: list[Edge]) -> Iterator[str]:
    """The sources of one row meet in a point, so that its condition is written once."""
    first = edges[0]
    sources = [edge.source.id if edge.source else chart.name for edge in edges]
    tail, taken = sources[0], first.taken
    if len(edges) > 1:
        tail = f"{chart.name}_on_{first.trigger}"
        taken = TAKEN if any(edge.taken for edge in edges) else ""
        colour = _PATH if taken else _MUTED
        yield f'{tail} [shape=point, width=0.05, color="{colour}", fillcolor="{colour}"]'
        for source, edge in zip(sources, edges, strict=True):
            mark = f', label=" {edge.taken}"' if edge.taken else ""
            yield f"{source} -> {tail} [arrowhead=none, minlen=2{_pen(edge.taken)}{mark}]"
    yield f"{tail} -> {first.dest.id} [{_label(first, taken)}{_pen(taken)}, weight=20]"


def _influence(influence: Influence) -> Iterator[str]:
    """One arrow from frame to frame, through a note. Arrows between states would tangle."""
    source, target = influence.source, influence.target
    note = f"{source.name}_to_{target.name}"
    rows = "".join(
        f'<tr><td align="left">{each.state} → <b>{each.trigger}</b></td>'
        f'<td align="left">{_condition(f"  {each.when}")}</td></tr>'
        for each in influence.effects
    )
    ink = f'color="{_COUPLING}"'
    label = f'<table border="0" cellspacing="0">{rows}</table>'
    yield f'{note} [label=<{label}>, style="rounded,dashed", fontsize=11, {ink}, font{ink}]'
    start = next(n.id for n in source.nodes.values() if n.state == influence.effects[-1].state)
    yield f"{start} -> {note} [ltail=cluster_{source.name}, arrowhead=none, style=dashed, {ink}]"
    yield f"{note} -> {target.name} [lhead=cluster_{target.name}, style=dashed, {ink}]"


def _node(node: Node, *, traced: bool) -> str:
    standing = f'<br/><font point-size="10">{html.escape(node.standing)}</font>'
    attributes = [f"label=<{node.state}{standing if node.now else ''}>"]
    if node.final:
        attributes.append("peripheries=2")
    if node.now:
        attributes.append(f'color="{_PATH}", fillcolor="{_PATH}", fontcolor="white"')
    elif node.visited:
        attributes.append(f'color="{_PATH}", fillcolor="{_VISITED}"')
    elif node.held and not traced:
        attributes.append(f'fillcolor="{_HELD}"')
    return f"{node.id} [{', '.join(attributes)}]"


def _label(edge: Edge, taken: str) -> str:
    heading = f"<b>{edge.trigger}</b>{' ' if taken else ''}{taken}"
    when = map(_condition, edge.when_lines)
    # A cell gives the text a margin, which keeps it off the lines around it.
    cell = f'<td balign="left">{"<br/>".join([heading, *when])}</td>'
    return f'label=<<table border="0"><tr>{cell}</tr></table>>'


def _condition(text: str) -> str:
    return f'<font point-size="10" color="{_MUTED}">{html.escape(text)}</font>'


def _pen(taken: str) -> str:
    return f', color="{_PATH}", fontcolor="{_PATH}", penwidth=2.4' if taken else ""


def _caption(graph: Graph) -> str:
    words = graph.words
    key = [words("double border: final")]
    if graph.traced:
        key.append(words("{mark}: taken", mark=TAKEN))
    elif any(node.held for chart in graph.charts for node in chart.nodes.values()):
        key.append(words("shaded: held, and blocks the queue"))
    if graph.influences:
        key.append(words("dashed: a state of one machine → what it triggers in another"))
    return f" <br/><b>{graph.title}</b><br/>{' · '.join(key)}"


def _block(opening: str, statements: list[str]) -> str:
    body = indent("\n".join(statements), "    ")
    return f"{opening} {{\n{body}\n}}"
