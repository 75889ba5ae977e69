"""What the panel's widgets are made of. They draw `render`'s lines as they are, with no markup."""

from collections.abc import Callable, Iterable

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.reactive import var
from textual.strip import Strip
from textual.widget import Widget

from peerturn.cli.panel import looks

_LINES_A_NOTCH = 2


class Plain(Widget, inherit_css=False):
    """Textual scrolls nothing in it, and so need not lay the screen out again when it resizes."""

    ALLOW_SELECT = False
    virtual_size = var(Size(0, 0))

    def line(self, y: int) -> tuple[Text, Style | None]:
        """A line, and the colour behind it."""
        return Text(), None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out anew whenever it is asked, which for every line is too often.
        self._style, self._inside = self.rich_style, self.size
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return Strip(self._segments(y, self._inside.width), self._inside.width)

    def _segments(self, y: int, width: int) -> list[Segment]:
        (text, background), console = self.line(y), self.app.console
        style = self._style + background
        drawn = Segment.apply_style(text.render(console), style + console.get_style(text.style))
        return Segment.adjust_line_length(list(drawn), width, style)


class Group(Plain):
    """Arranges the widgets that cover it."""

    BLANK = True


class Strap(Plain):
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
        if self._lines != before:
            self.refresh(layout=len(self._lines) != len(before))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width)
        return len(self._lines)

    def on_resize(self) -> None:
        """Textual recalls the layout for a size that it has seen, and then asks for no height."""
        if self.size.width != self._width:
            self._lay_out(self.size.width)
            self.refresh(layout=True)

    def _lay_out(self, width: int) -> None:
        self._width, self._lines = width, list(self._draw(width)) if width else []

    def line(self, y: int) -> tuple[Text, Style | None]:
        return self._lines[y] if y < len(self._lines) else Text(), None


class Box(Plain):
    """Lines that scroll, with a bar in the last column.

    Textual's `ScrollView` takes two more frames to settle whenever its length changes, which here
    is at nearly every key. A box takes no focus: the screen decides where keys go, so that none
    overtakes another.
    """

    top = 0
    """The first line in sight."""
    _label: Text | None = None
    _pressed_on_bar = False

    class Clicked(Message):
        def __init__(self, box: "Box", line: int | None, *, twice: bool) -> None:
            super().__init__()
            self.box, self.line, self.twice = box, line, twice

    @property
    def length(self) -> int:
        raise NotImplementedError

    @property
    def columns(self) -> int:
        return self.size.width - 1

    def label(self, title: Text) -> None:
        if title != self._label:
            self._label = self.border_title = title

    def show_from(self, top: int) -> None:
        if self._settle_at(top):
            self.refresh()

    def _settle_at(self, top: int) -> bool:
        """Returns whether that moved it."""
        before, self.top = self.top, max(min(top, self.length - self.size.height), 0)
        return self.top != before

    def _redraw(self) -> None:
        self._settle_at(self.top)
        self.refresh(layout=self.styles.is_auto_height)

    def render_lines(self, crop: Region) -> list[Strip]:
        height, first = self.size.height, self.gutter.top
        self._thumb = _thumb(self.top, height, self.length)
        # The lines past its end are all alike, so Textual need frame only the first of them.
        start = max(first + self.length - self.top, crop.y) + 1
        if (alike := min(first + height, crop.bottom) - start) <= 0:
            return super().render_lines(crop)
        above, rest = crop.split_horizontal(start - crop.y)
        drawn = super().render_lines(above)
        return drawn + drawn[-1:] * alike + super().render_lines(rest.split_horizontal(alike)[1])

    def render_line(self, y: int) -> Strip:
        bar = Segment(" ", looks.THUMB if y in self._thumb else self._style)
        width = self._inside.width
        return Strip([*self._segments(self.top + y, width - 1), bar], width)

    def on_click(self, event: events.Click) -> None:
        if not self._pressed_on_bar:  # The end of a drag is a click too.
            inside = event.get_content_offset(self)
            line = inside.y + self.top if inside else None
            self.post_message(self.Clicked(self, line, twice=event.chain == 2))

    def on_mouse_scroll_down(self) -> None:
        self.show_from(self.top + _LINES_A_NOTCH)

    def on_mouse_scroll_up(self) -> None:
        self.show_from(self.top - _LINES_A_NOTCH)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        inside, has_bar = event.get_content_offset(self), self.length > self.size.height
        self._pressed_on_bar = has_bar and inside is not None and inside.x == self.columns
        if self._pressed_on_bar:
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            height, y = self.size.height, event.get_content_offset_capture(self).y
            self.show_from((self.length - height) * y // max(height - 1, 1))

    def on_mouse_up(self) -> None:
        self.release_mouse()


def _thumb(top: int, height: int, length: int) -> range:
    """The lines of a scroll bar that stand for what is in sight."""
    if length <= height:
        return range(0)
    size = max(height * height // length, 1)
    start = round((height - size) * top / (length - height))
    return range(start, start + size)
