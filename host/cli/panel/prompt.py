"""One line of typing, at the foot of the panel."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Input

from peerturn.cli.panel.boxes import Plain, Strap
from peerturn.cli.panel.keys import bindings
from peerturn.cli.panel.looks import PROMPT_CSS
from peerturn.cli.panel.overlay import Overlay
from peerturn.render.layout import View, excerpt

_LINE_BREAK = "↵"


class _Line(Input):
    def _on_paste(self, event: events.Paste) -> None:
        """Textual's own keeps only the first line of what is pasted."""
        event.prevent_default().stop()
        self.replace(_LINE_BREAK.join(event.text.splitlines()), *self.selection)


class Prompt(Overlay[str]):
    DEFAULT_CSS = PROMPT_CSS
    BINDINGS: ClassVar[list[BindingType]] = bindings({"escape": "dismiss"})

    def __init__(
        self,
        title: str,
        text: str = "",
        *,
        on_change: Callable[[str], None] = lambda _: None,
        note: View | None = None,
    ) -> None:
        super().__init__()
        self._title, self._on_change = title, on_change
        self._note = Strap(id="note")
        if note:
            self._note.show(note.lines)
        self._line = _Line(text.replace("\n", _LINE_BREAK), select_on_focus=False, compact=True)

    def compose(self) -> ComposeResult:
        box = Plain(self._note, self._line, id="prompt")
        box.border_title = excerpt(self._title)
        yield box

    def on_mount(self) -> None:
        self.set_focus(self._line)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.answer(event.value.replace(_LINE_BREAK, "\n"))
