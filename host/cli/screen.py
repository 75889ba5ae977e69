"""Where a command's answer goes: a view in the user's language, or JSON."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import Any, NoReturn

import click
from rich.console import Console
from rich.text import Text

from peerturn.cli.context import Options
from peerturn.render.advice import Command, suggestion
from peerturn.render.data import to_json
from peerturn.render.layout import View
from peerturn.render.layout import done as done
from peerturn.render.layout import warning as warning
from peerturn.render.words import LANGUAGES, Words


class Screen:
    def __init__(self, *, as_json: bool, lang: str, db: str | None) -> None:
        self.as_json = as_json
        self.lang = lang
        self.words = Words(lang)
        self.db = db
        """The store, if a suggested command has to name it."""
        self.console = Console()

    def show(self, data: object, *views: View) -> None:
        """Prints `data` on one line with `--json`, and otherwise the views."""
        if self.as_json:
            # ASCII, so that no character in anyone's text reaches a terminal as itself.
            click.echo(json.dumps(to_json(data)))
        self.tell(*views)

    def tell(self, *views: View) -> None:
        """Prints what is for people alone, and so nothing with `--json`."""
        for view in () if self.as_json else views:
            # Uncropped, since a word of a command may be wider than the terminal.
            self.console.print(view, crop=False)

    def hint(self, sentence: str, *commands: Command) -> View:
        return View(lambda width: suggestion(sentence, commands, width, self.db))

    def footer(self, sentence: str, *commands: Command) -> View:
        """A hint that stands apart from the view above it."""
        return self.hint(sentence, *commands).under(Text())

    def tell_aside(self, *views: View) -> None:
        """Prints on stderr, which leaves stdout to the answer."""
        for view in views:
            Console(stderr=True).print(view, crop=False)

    def agrees(self, question: str, *views: View) -> bool:
        """It raises `click.Abort` on Ctrl-C, or at the end of the input, as `pick` does."""
        self.tell_aside(*views)
        return click.confirm(question, err=True)

    def pick(self, question: str, most: int, *views: View) -> int:
        """A number up to `most`, or 0 for none."""
        self.tell_aside(*views)
        return int(click.prompt(question, 0, type=click.IntRange(0, most), err=True))

    def confirm(self, question: str, *views: View) -> None:
        """Anything but yes ends the command."""
        try:
            if self.agrees(question, *views):
                return
        except click.Abort:
            click.echo(err=True)
        self.give_up()

    def give_up(self) -> NoReturn:
        click.echo(
            self.words("Nothing was changed."),
            err=True,
        )
        if not sys.stdin.isatty():
            click.echo(self.words("In a script, add --yes."), err=True)
        raise click.exceptions.Exit(1)


def spinner(doing: str) -> AbstractContextManager[object]:
    """A sign of life on stderr, if that is a terminal. It leaves nothing behind."""
    stderr = Console(stderr=True)
    return stderr.status(Text(doing)) if stderr.is_interactive else nullcontext()


def with_screen(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--json` and `--lang`, and passes the group's options and a `Screen` first."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @lang_option
    @click.pass_obj
    @wraps(command)
    def run(options: Options, /, *, as_json: bool, lang: str, **arguments: Any) -> None:
        command(options, Screen(as_json=as_json, lang=lang, db=options.typed_db), **arguments)

    return run


def _language_of_locale() -> str:
    # In POSIX's order. The `locale` module would answer only for locales that are installed.
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    return "zh" if locale.startswith("zh") else "en"


lang_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES),
    default=_language_of_locale,
    help="By default, the locale's.",
)
