"""The panel's kinds of box. They draw `render`'s lines as they are, and parse no markup."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from peerturn.cli.panel.board import Row
from peerturn.render.layout import View, dim, wrap
from peerturn.render.rows import ROW_HEIGHT

_ROWS_AT_ONCE = 25
_LINES_AT_ONCE = 100
_LONGEST_JUMP = 2_000
_CURSOR, _RESTING_CURSOR = Style(bgcolor="#2e3c64"), Style(bgcolor="#24283b")


class _Lined(Widget):
    """Subclasses give each line as a `Text`, and the colour behind it."""

    ALLOW_SELECT = False

    def line(self, y: int) -> tuple[Text, Style | None]:
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out anew whenever it is asked, which for every line is too often.
        self._frame = self.rich_style, self.size.width, self.app.console
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        (style, width, console), (text, background) = self._frame, self.line(y)
        style += background
        if not text:
            return Strip.blank(width, style)
        drawn = Strip(Segment.apply_style(Text.assemble(text).render(console), style))
        return drawn.adjust_cell_length(width, style)


class Box(_Lined, ScrollView, can_focus=False, inherit_bindings=False):
    """The screen decides which box the keys go to, so that no key overtakes another."""

    _label: Text | None = None

    class Clicked(Message):
        def __init__(self, box: "Box", line: int | None, *, twice: bool) -> None:
            super().__init__()
            self.box, self.line, self.twice = box, line, twice

    def on_click(self, event: events.Click) -> None:
        inside = event.get_content_offset(self)
        line = inside.y + self.scroll_offset.y if inside else None
        self.post_message(self.Clicked(self, line, twice=event.chain == 2))

    def label(self, title: Text) -> None:
        if title != self._label:
            self._label = self.border_title = title

    @property
    def columns(self) -> int:
        return self.scrollable_content_region.width


class Page(Box):
    """A view that scrolls. Lines are made as they come near, so that its length costs nothing."""

    def __init__(self, view: View | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._view = view
        self._lines: list[Text] = []
        self._drawn_for = 0
        self._rest: Iterator[Text] = iter(())

    def show(self, view: View | None, *, from_top: bool = False) -> None:
        self._view = view
        if from_top:
            self.scroll_to(y=0, animate=False, immediate=True)
        self._lay_out(self.columns)
        self.refresh()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fit(width - self.styles.scrollbar_size_vertical)
        return len(self._lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit(self.columns)  # Textual paints a new size before it announces it.
        return super().render_lines(crop)

    def _fit(self, columns: int) -> None:
        if columns != self._drawn_for:
            self._lay_out(columns)

    def _lay_out(self, columns: int) -> None:
        self._lines, self._drawn_for = [], columns
        self._rest = self._view.lines(columns) if self._view and columns > 0 else iter(())
        self._draw_ahead()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._draw_ahead()

    def move(self, steps: int) -> None:
        self._draw_ahead(min(steps, _LONGEST_JUMP))
        self.scroll_to(y=self.scroll_y + steps, animate=False, immediate=True, force=True)

    def turn(self, pages: int) -> None:
        self.move(pages * max(self.size.height - 1, 1))

    def _draw_ahead(self, more: int = 0) -> None:
        wanted = self.scroll_offset.y + self.size.height + _LINES_AT_ONCE + more
        self._lines += islice(self._rest, max(wanted - len(self._lines), 0))
        self.virtual_size = Size(0, len(self._lines))

    def line(self, y: int) -> tuple[Text, Style | None]:
        number = y + self.scroll_offset.y
        return self._lines[number] if number < len(self._lines) else Text(), None


class Pane(Box):
    """Rows under a cursor. Only its user moves the cursor to another row."""

    class NearEnd(Message):
        pass

    def __init__(self, empty: str, unmatched: str, *, id: str) -> None:
        super().__init__(id=id)
        self._empty, self._unmatched = empty, unmatched
        self.rows: list[Row] = []
        self.index = 0
        self.filter = ""
        self.limit = _ROWS_AT_ONCE
        self._drawn: dict[tuple[int, int], list[Text]] = {}

    @property
    def row(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    def reset(self) -> None:
        """Forgets its rows, for when it is to list something else."""
        self.rows, self.index, self.limit = [], 0, _ROWS_AT_ONCE

    def fill(self, rows: Sequence[Row], *, hold: bool = True) -> None:
        """With `hold`, a row that has gone from under the cursor stays there, out of use."""
        chosen, before = self.row, self.index
        self.rows = list(rows)
        if chosen is None or not self.choose(chosen.key, reveal=False):
            if chosen and hold:
                self.rows.insert(before, chosen._replace(gone=True))
            self.index = max(min(before, len(self.rows) - 1), 0)
        self._redraw()
        if self.index != before or chosen is None:
            self.reveal()

    def choose(self, key: str, *, reveal: bool = True) -> bool:
        found = next((n for n, row in enumerate(self.rows) if row.key == key), None)
        if found is not None:
            self.index = found
            if reveal:
                self.move(0)
        return found is not None

    def move(self, steps: int) -> None:
        left = self.index
        self.index = max(min(left + steps, len(self.rows) - 1), 0)
        if self.index != left and self.rows[left].gone:
            del self.rows[left]
            self.index -= self.index > left
            self._redraw()
        self.reveal()
        self.refresh()

    def reveal(self) -> None:
        if self.size.height:
            row = Region(0, self.index * ROW_HEIGHT, 1, ROW_HEIGHT)
            self.scroll_to_region(row, animate=False, immediate=True, force=True, x_axis=False)

    def on_resize(self) -> None:
        if not self.rows:
            self._redraw()
        self.reveal()
        self._ask_for_more()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._ask_for_more()

    def _ask_for_more(self) -> None:
        last_shown = (self.scroll_offset.y + self.size.height) // ROW_HEIGHT
        if self.limit <= min(len(self.rows), last_shown + 2):
            self.limit += _ROWS_AT_ONCE
            self.post_message(self.NearEnd())

    def _redraw(self) -> None:
        self._drawn.clear()
        self.virtual_size = Size(0, len(self.rows) * ROW_HEIGHT or len(self._placeholder()))
        self.refresh()

    def _placeholder(self) -> list[Text]:
        text = self._unmatched if self.filter else self._empty
        return wrap(dim(f" {text}"), self.columns or len(text) * 2)

    def line(self, y: int) -> tuple[Text, Style | None]:
        if not self.rows:
            return next(islice(self._placeholder(), y, None), Text()), None
        number, line = divmod(y + self.scroll_offset.y, ROW_HEIGHT)
        if number >= len(self.rows):
            return Text(), None
        row = self.rows[number]
        width = self._frame[1] - 3  # The cursor, a margin and the scrollbar.
        if (number, width) not in self._drawn:
            self._drawn[number, width] = row.draw(width)
        drawn = self._drawn[number, width][line]
        if row.gone:
            drawn = Text(drawn.plain, "dim strike")
        if number == self.index and self.has_class("-active"):
            return Text.assemble(("▌", "blue"), drawn), _CURSOR
        return Text.assemble(" ", drawn), _RESTING_CURSOR if number == self.index else None


class Strap(_Lined):
    """A few lines that do not scroll."""

    auto_links = False

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._draw: Callable[[int], Iterable[Text]] = lambda _: ()
        self._lines: list[Text] = []
        self._width = 0

    def show(self, draw: Callable[[int], Iterable[Text]]) -> None:
        self._draw, before = draw, self._lines
        self._lay_out(self._width)
        if self._lines != before or not self._width:
            self.refresh(layout=len(self._lines) != len(before) or not self._width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width)
        return len(self._lines)

    def _lay_out(self, width: int) -> None:
        self._width, self._lines = width, list(self._draw(width)) if width else []

    def line(self, y: int) -> tuple[Text, Style | None]:
        return self._lines[y] if y < len(self._lines) else Text(), None
