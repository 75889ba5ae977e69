"""Someone's text whole, behind a bar, so that no line of it can pass for one of ours."""

from itertools import islice

from rich.text import Text

from peerturn.render.layout import Lines, dim, fold, indent, passage, wrap
from peerturn.render.text import harmless

_BAR = "│ "
# Past this many characters a text is a paste or a log, and styling each line would take seconds.
_LONG = 30_000
_LINES_AT_ONCE = 500


def quote(text: str, width: int, style: str = "") -> Lines:
    if _is_long(text):
        return _in_bulk(text, width, style)
    return indent(wrap(passage(text, style), width - len(_BAR)), dim(_BAR), dim(_BAR))


def quote_markdown(text: str, width: int) -> Lines:
    from peerturn.render.markdown import markdown  # Late, since most commands show no answer.

    lines = None if _is_long(text) else markdown(text, width - len(_BAR))
    return quote(text, width) if lines is None else indent(lines, dim(_BAR), dim(_BAR))


def _is_long(text: str) -> bool:
    return len(text) > _LONG or text.count("\n") > _LINES_AT_ONCE


def _in_bulk(text: str, width: int, style: str) -> Lines:
    lines = fold(harmless(text, multiline=True), width - len(_BAR))
    while batch := [f"{_BAR}{line}".rstrip(" ") for line in islice(lines, _LINES_AT_ONCE)]:
        yield Text("\n".join(batch), style)
