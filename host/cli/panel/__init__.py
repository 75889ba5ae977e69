"""`peerturn panel`."""

import os
import sys

import click

from peerturn.cli.context import Options, needing_extra
from peerturn.cli.panel.garbage import Collector
from peerturn.cli.screen import lang_option


@click.command()
@lang_option
@click.pass_obj
def panel(options: Options, lang: str) -> None:
    """See who wants to ask, allow them, and follow the work.

    It fills the terminal, and follows the store. ? lists its keys, and q quits.
    """
    collector = Collector()
    os.environ.setdefault("TEXTUAL_FPS", "120")  # A dialog takes two frames to open or close.
    sys.setswitchinterval(0.0005)  # Textual's threads read keys and write frames while we work.
    with needing_extra("panel"):
        from peerturn.cli.panel.app import Panel

    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.ClickException("The panel needs a terminal. In a script, use peerturn status.")
    if options.db is None and not options.path.exists():  # It may be opened before any agent is.
        options.open("create").close()
    with options.read() as store:
        app = Panel(options, store, lang, collector)
        app.run()
    raise click.exceptions.Exit(app.return_code or 0)
