"""`demo`: a store to play the story in, and the status table that it ends with."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.core import ParameterSource
from rich.console import Console
from rich.table import Table
from rich.text import Text

from peerturn.cli.demo_story import Line, Story
from peerturn.machines.errors import InvalidInput, StoreError
from peerturn.render import harmless, status_table
from peerturn.runtime import Runtime

_ACTOR_STYLES = {"owner": "green", "requester": "cyan", "model": "magenta", "host": "yellow"}


@click.command()
@click.pass_context
def demo(ctx: click.Context) -> None:
    """Play a short story with a scripted model.

    It uses a temporary store. To keep one, name a new file: peerturn --db demo.db demo
    """
    # PEERTURN_DB and the default name the user's real store, where a story does not belong.
    named = ctx.find_root().get_parameter_source("db") is ParameterSource.COMMANDLINE
    kept = ctx.obj.path if named else None
    console = Console(highlight=False, markup=False, emoji=False)
    with _new_store(kept) as path, Runtime(path) as runtime:
        story = Story(runtime)
        console.print(story.opening)
        for number, (heading, play) in enumerate(story.chapters.items(), 1):
            console.print(f"\n{number}. {heading}", style="bold")
            console.print(_lines(play()))
        views = story.conversation.requests()[::-1]
        console.print("\nWhere each request stands", style="bold")
        console.print(status_table(views))
    console.print(_further(kept, views[-1].request_id), soft_wrap=True)


@contextmanager
def _new_store(named: Path | None) -> Iterator[Path]:
    if named is None:
        with TemporaryDirectory(prefix="peerturn-demo-") as folder:
            yield Path(folder, "demo.db")
        return
    if str(named) == ":memory:":
        raise InvalidInput("The demo's two processes share a file. Name one, or leave --db out.")
    try:
        named.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(
            f"The demo needs a new store, and cannot create {harmless(str(named))}: "
            f"{error.strerror}. Name a new file, or leave --db out."
        ) from None
    yield named


def _lines(lines: Iterator[Line]) -> Table:
    grid = Table.grid()
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for actor, deed, outcome in lines:
        told = Text.assemble(deed, (" → ", "dim"), (outcome, "bold"))
        grid.add_row(Text(f"   {actor:<11}", _ACTOR_STYLES[actor]), told)
    return grid


def _further(kept: Path | None, request: str) -> str:
    if kept is None:
        return "\nTo keep the store and look around in it:\n  peerturn --db demo.db demo"
    command = f"  peerturn --db {shlex.quote(harmless(str(kept)))}"
    looks = ["status", f"diagram turn --request {request} --format table"]
    return "\n".join(["\nLook around:", *(f"{command} {look}" for look in looks)])
