"""The panel as a Textual application."""

from textual.app import App

from peerturn.cli.context import Options
from peerturn.cli.panel import looks
from peerturn.cli.panel.board import Board
from peerturn.cli.panel.overview import Overview
from peerturn.handles.runtime import Runtime
from peerturn.render.words import Words


class Panel(App[None]):
    """It reads through `runtime`, which is read-only, and opens the store anew for each write."""

    TITLE = "peerturn"
    CSS = looks.CSS
    HORIZONTAL_BREAKPOINTS = looks.WIDTHS
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, options: Options, runtime: Runtime, lang: str) -> None:
        super().__init__()
        words = Words(lang)
        self.overview = Overview(Board(runtime, words, options.typed_db), options, words)
        self.ansi_theme_dark = looks.PALETTE
        self.register_theme(looks.THEME)
        self.theme = looks.THEME.name

    def get_default_screen(self) -> Overview:
        return self.overview

    def action_help_quit(self) -> None:
        """Ctrl-C, which Textual would answer with a hint."""
        self.exit()
