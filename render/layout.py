"""Lines of a given width. Every view is a function from a width to lines.

Rich's tables cannot span a note across columns, and its wrapping breaks only at spaces, which
Chinese does not have.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from peerturn.render.text import harmless

Lines = Iterator[Text]
"""One `Text` for each line, except that a long quotation comes many lines at a time."""
GAP = 2
MEASURE = 110
"""Lines of prose longer than this are hard to read, however wide the terminal."""

_DOT = " · "
_HAN = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
# What no line break may split: a word or one Chinese character, with its punctuation and spaces.
_UNBROKEN = f" +|[（「『《“]?(?:[{_HAN}]|[^ {_HAN}]+)[，。、；：！？）」』》”]* *"
# The same for ASCII, which spares a short command the compiling of those ranges.
_UNBROKEN_ASCII = " +|[^ ]+ *"


class View:
    """A Rich renderable that lays itself out for the width that it is given."""

    def __init__(self, draw: Callable[[int], Iterable[Text]]) -> None:
        self._draw = draw

    def lines(self, width: int) -> Lines:
        """Single lines, each made when it is asked for."""
        for part in self._parts(width):
            yield from part.split() if "\n" in part.plain else [part]

    def under(self, line: Text) -> "View":
        return View(lambda width: chain([line], self._draw(width)))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in self._parts(options.max_width):
            yield from part.render(console, end="\n")

    def _parts(self, width: int) -> Lines:
        for drawn in self._draw(width):
            # Assembled anew, since `Text.render` shows a style only where it is a span.
            part = Text.assemble(drawn)
            part.plain = part.plain.rstrip()
            yield part


def inline(text: str, style: str = "") -> Text:
    """Someone's text, as part of one line."""
    return Text(harmless(text), style)


def excerpt(text: str, style: str = "") -> Text:
    """More of someone's text than any row shows, and so little that a megabyte costs nothing."""
    return inline(text[:500], style)


def passage(text: str, style: str = "") -> Text:
    """Someone's text, with its own line breaks."""
    return Text(harmless(text, multiline=True), style)


def dim(text: str) -> Text:
    return Text(text, "dim")


class _Dotted(Text):
    def __init__(self, parts: Iterable[Text]) -> None:
        super().__init__()
        self.parts = list(parts)
        for part in self.parts:
            self.append(_DOT if self else "", "dim").append_text(part)

    def packed(self, width: int) -> list["_Dotted"]:
        lines = [_Dotted(self.parts[:1])]
        for part in self.parts[1:]:
            longer = _Dotted([*lines[-1].parts, part])
            if longer.cell_len <= width:
                lines[-1] = longer
            else:
                lines.append(_Dotted([part]))
        return lines


def dotted(*parts: Text | None) -> Text:
    """Short facts in a row. `wrap` keeps each whole, and leaves no dot at the end of a line."""
    return _Dotted(filter(None, parts))


def wrap(text: Text, width: int) -> list[Text]:
    """Every character of the text, on lines no wider than `width`."""
    width = max(width, 2)
    if text.cell_len <= width and "\n" not in text.plain:
        return [text]
    lines: list[Text] = []
    for paragraph in (
        text.packed(width) if isinstance(text, _Dotted) else text.split(allow_blank=True)
    ):
        if paragraph.cell_len <= width:
            lines.append(paragraph)
            continue
        for line in paragraph.divide(_breaks(paragraph.plain, width)):
            line.plain = line.plain.rstrip(" ")
            lines.append(line)
    return lines


def fold(text: str, width: int) -> Iterator[str]:
    """`wrap` for text of one style, at a small part of the cost."""
    for match in re.finditer("^.*$", text, re.MULTILINE):
        line = match[0]
        if len(line) * 2 <= width or cell_len(line) <= width:
            yield line
        else:
            edges = [0, *_breaks(line, max(width, 2)), len(line)]
            yield from (line[start:end] for start, end in pairwise(edges))


def _breaks(text: str, width: int) -> Iterator[int]:
    used = 0
    for match in re.finditer(_UNBROKEN_ASCII if text.isascii() else _UNBROKEN, text):
        word, start = match[0].rstrip(" "), match.start()
        for piece in chop_cells(word, width) if cell_len(word) > width else [word]:
            if used and used + cell_len(piece) > width:
                yield start
                used = 0
            used += cell_len(piece)
            start += len(piece)
        used += match.end() - start


def clip(text: Text, width: int, most_lines: int = 1) -> list[Text]:
    """The start of the text, with an ellipsis if there is more."""
    lines = wrap(text, width)
    if len(lines) > most_lines:
        del lines[most_lines:]
        lines[-1].truncate(max(width - 1, 1))
        lines[-1].rstrip()
        lines[-1].append("…", "dim")
    return lines


def indent(lines: Iterable[Text], first: Text | str, rest: Text | str | None = None) -> Lines:
    """Puts `first` before the first line, and `rest` or as many spaces before the others."""
    if rest is None:
        rest = " " * cell_len(str(first))
    for number, line in enumerate(lines):
        if "\n" in line.plain:
            line = Text(line.plain.replace("\n", f"\n{rest}"), line.style)
        yield Text.assemble(rest if number else first, line)


def hang(first: Text | str, text: Text, width: int) -> Lines:
    return indent(wrap(text, width - cell_len(str(first))), first)


def beside(cells: Sequence[Iterable[Text]], widths: Sequence[int]) -> Lines:
    """Columns of lines that already fit their widths."""
    for parts in zip_longest(*cells, fillvalue=Text()):
        row = Text()
        for part, width in zip(parts, widths, strict=True):
            row.append_text(part).append(" " * (width - part.cell_len + GAP))
        row.rstrip()
        yield row


def widest(texts: Iterable[Text], most: int = 1_000) -> int:
    return min(max((text.cell_len for text in texts), default=0), most)


def fields(
    pairs: Sequence[tuple[str, Text]], width: int, room_for: str = "", *, style: str = "dim"
) -> Lines:
    """Names down the left, as wide as `room_for` at least, and their values beside them."""
    name_width = max(map(cell_len, [room_for, *(name for name, _ in pairs)]))
    for name, value in pairs:
        cells = [Text(name, style)], wrap(value, width - name_width - GAP)
        yield from beside(cells, (name_width, 0))


def section(title: str, *parts: Iterable[Text]) -> Lines:
    yield Text()
    yield Text(title, "bold")
    for part in parts:
        yield from indent(part, "  ")


def done(sentence: str) -> View:
    return View(lambda width: hang(Text("✓ ", "green"), inline(sentence), width))


def warning(sentence: str) -> View:
    return View(lambda width: hang(Text("! ", "bold yellow"), inline(sentence), width))
