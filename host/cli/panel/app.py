"""The panel as a Textual application."""

from functools import partial
from typing import ClassVar

from textual.app import App
from textual.binding import BindingType
from textual.reactive import Reactive

from peerturn.cli.context import Options
from peerturn.cli.panel import looks
from peerturn.cli.panel.garbage import Collector
from peerturn.cli.panel.keys import bindings
from peerturn.cli.panel.overview import Overview
from peerturn.persistence.readable import ReadableStore
from peerturn.render.words import Words


class Panel(App[None], inherit_css=False):
    """It reads `store`, which is read-only, and opens the file anew for each write."""

    TITLE = "peerturn"
    CSS = looks.CSS
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = bindings({"ctrl+c": "quit"})
    ansi_theme_dark = Reactive(looks.PALETTE, init=False)

    def __init__(
        self,
        options: Options,
        store: ReadableStore,
        lang: str,
        collector: Collector | None = None,
    ) -> None:
        super().__init__()
        self._disable_tooltips = self._disable_notifications = True  # Two widgets fewer to mount.
        self._collector = collector
        self._new_overview = partial(Overview, store, options, Words(lang))

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return looks.VARIABLES

    def get_default_screen(self) -> Overview:
        self._overview = self._new_overview(self.size)
        return self._overview

    async def on_mount(self) -> None:
        await self._overview.placed.wait()  # So that keys which were typed ahead wait too.

    def on_ready(self) -> None:
        self._overview.complete()
        if self._collector:
            self._collector.begin()
            self.set_interval(1, self._collector.search_if_idle)
