"""The panel as a Textual application."""

from typing import ClassVar

from textual.app import App
from textual.binding import BindingType
from textual.reactive import Reactive

from peerturn.cli.context import Options
from peerturn.cli.panel import looks
from peerturn.cli.panel.board import Board
from peerturn.cli.panel.garbage import Collector
from peerturn.cli.panel.keys import bindings
from peerturn.cli.panel.overview import Overview
from peerturn.handles.runtime import Runtime
from peerturn.render.words import Words


class Panel(App[None]):
    """It reads through `runtime`, which is read-only, and opens the store anew for each write."""

    TITLE = "peerturn"
    CSS = looks.CSS
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = bindings({"ctrl+c": "quit"})
    ansi_theme_dark = Reactive(looks.PALETTE, init=False)

    def __init__(
        self,
        options: Options,
        runtime: Runtime,
        lang: str,
        collector: Collector | None = None,
    ) -> None:
        super().__init__()
        self._collector = collector
        words = Words(lang)
        self.overview = Overview(Board(runtime, words, options.typed_db), options, words)

    def get_default_screen(self) -> Overview:
        return self.overview

    def on_ready(self) -> None:
        if self._collector:
            self._collector.begin()
            self.set_interval(1, self._collector.search_if_idle)
