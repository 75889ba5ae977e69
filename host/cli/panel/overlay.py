"""A screen that opens over another, which shows through its background."""

from functools import cache
from typing import TypeVar

from rich.segment import Segment
from rich.style import Style
from textual.events import ScreenResume
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip

Answer = TypeVar("Answer")


class Overlay(ModalScreen[Answer | None], inherit_bindings=False):
    def on_screen_resume(self, event: ScreenResume) -> None:
        event.refresh_styles = False  # Mounting has just applied them.

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # A second click or key can arrive before the first has closed it.
            self.dismiss(answer)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own mixes the colours of each piece anew, which is most of a key's time."""
        if not isinstance(behind := self.render(), BackgroundScreen):
            return super().render_lines(crop)

        @cache
        def dimmed(style: Style | None) -> Style | None:
            piece = list(behind.process_segments([Segment(" ", style)], behind.color))
            for each in self.get_line_filters():
                piece = each.apply(piece, behind.color)
            return piece[0].style

        lines = behind.screen._compositor.render_strips()
        lines += [Strip([])] * (crop.bottom - len(lines))  # It is resized after this one.
        return [
            Strip(
                [Segment(text, dimmed(style)) for text, style, _ in line], line.cell_length
            ).crop_extend(crop.x, crop.right, None)
            for line in lines[crop.y : crop.bottom]
        ]
