"""The panel's two kinds of box: a page of text, and a list with a cursor."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from peerturn.cli.panel import looks
from peerturn.cli.panel.board import Row
from peerturn.cli.panel.boxes import Box
from peerturn.render.layout import View, dim, wrap
from peerturn.render.rows import ROW_HEIGHT

_LINES_AT_ONCE = 25
_LONGEST_JUMP = 2_000


class Page(Box):
    """A view that scrolls. Lines are made as they come near, so that its length costs nothing."""

    def __init__(self, view: View | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._view = view
        self._lines: list[Text] = []
        self._drawn_for = 0
        self._rest: Iterator[Text] = iter(())

    @property
    def length(self) -> int:
        return len(self._lines)

    def show(self, view: View | None, *, from_top: bool = False) -> None:
        self._view = view
        if from_top:
            self.top = 0
        self._lay_out(self._drawn_for)
        self._redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fit(width - 1)
        return self.length

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit(self.columns)  # Textual paints a new size before it announces it.
        self._settle_at(self.top)
        return super().render_lines(crop)

    def _fit(self, columns: int) -> None:
        if columns != self._drawn_for:
            self._lay_out(columns)

    def _lay_out(self, columns: int) -> None:
        self._lines, self._drawn_for = [], columns
        self._rest = self._view.lines(columns) if self._view and columns > 0 else iter(())
        self._draw_past(self.top)

    def show_from(self, top: int) -> None:
        self._draw_past(min(top, self.top + _LONGEST_JUMP))
        super().show_from(top)

    def move(self, steps: int) -> None:
        self.show_from(self.top + steps)

    def turn(self, pages: int) -> None:
        self.move(pages * max(self.size.height - 1, 1))

    def _draw_past(self, top: int) -> None:
        wanted = top + self.app.size.height + _LINES_AT_ONCE
        self._lines += islice(self._rest, max(wanted - self.length, 0))

    def line(self, y: int) -> tuple[Text, Style | None]:
        return self._lines[y] if y < len(self._lines) else Text(), None


class Pane(Box):
    """Rows under a cursor. Only its user moves the cursor to another row."""

    class NearEnd(Message):
        pass

    def __init__(self, empty: str, unmatched: str, *, id: str, page: int = 25) -> None:
        super().__init__(id=id)
        self._empty, self._unmatched = empty, unmatched
        self.rows: list[Row] = []
        self.index = 0
        self.filter = ""
        self.limit = self._page = page
        self._drawn: dict[tuple[int, int], list[Text]] = {}

    @property
    def row(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    @property
    def length(self) -> int:
        return self._length(self.columns)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._length(width - 1)

    def _length(self, columns: int) -> int:
        return len(self.rows) * ROW_HEIGHT or len(self._placeholder(columns))

    def reset(self) -> None:
        """Forgets its rows, for when it is to list something else."""
        self.rows, self.index, self.limit = [], 0, self._page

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

    def choose(self, key: str | None, *, reveal: bool = True) -> bool:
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
        if height := self.size.height:
            first = self.index * ROW_HEIGHT
            self.show_from(min(max(self.top, first + ROW_HEIGHT - height), first))

    def on_resize(self) -> None:
        self.reveal()

    def show_from(self, top: int) -> None:
        super().show_from(top)
        last_shown = (self.top + self.size.height) // ROW_HEIGHT
        if self.limit <= min(len(self.rows), last_shown + 2):
            self.limit += self._page
            self.post_message(self.NearEnd())

    def _redraw(self) -> None:
        self._drawn.clear()
        super()._redraw()

    def _placeholder(self, columns: int) -> list[Text]:
        return wrap(dim(f" {self._unmatched if self.filter else self._empty}"), columns)

    def line(self, y: int) -> tuple[Text, Style | None]:
        columns = self._inside.width - 1
        if not self.rows:
            return next(islice(self._placeholder(columns), y, None), Text()), None
        number, line = divmod(y, ROW_HEIGHT)
        if number >= len(self.rows):
            return Text(), None
        row = self.rows[number]
        width = columns - 2  # The cursor and a margin.
        if (number, width) not in self._drawn:
            self._drawn[number, width] = row.draw(width)
        drawn = self._drawn[number, width][line]
        if row.gone:
            drawn = Text(drawn.plain, "dim strike")
        if number == self.index and self.has_class("-active"):
            return Text.assemble(("▌", "blue"), drawn), looks.CURSOR
        return Text.assemble(" ", drawn), looks.RESTING_CURSOR if number == self.index else None
