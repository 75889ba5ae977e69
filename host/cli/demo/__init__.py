"""`demo`: a store to play the story in, and the status table that it ends with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich.table import Table
from rich.text import Text

from peerturn.cli.context import Options
from peerturn.cli.demo.story import Line, Story
from peerturn.cli.screen import Screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import StoreError
from peerturn.render import harmless, status_table
from peerturn.render.layout import View

_ACTOR_STYLES = {"owner": "green", "requester": "cyan", "model": "magenta", "host": "yellow"}


@click.command()
@click.pass_obj
def demo(options: Options) -> None:
    """Play a short story with a scripted model.

    It uses a temporary store. To keep one, name a new file: peerturn --db demo.db demo
    """
    # PEERTURN_DB and the default name the user's real store, where a story does not belong.
    kept = options.path if options.db_was_typed else None
    # For the same reason every command that it suggests names a store.
    screen = Screen(as_json=False, lang="en", db=str(kept or "demo.db"))
    console = screen.console
    with _new_store(kept) as path, Runtime(path) as runtime:
        story = Story(runtime)
        console.print(Text(story.opening))
        for number, (heading, play) in enumerate(story.chapters.items(), 1):
            console.print(Text(f"\n{number}. {heading}", "bold"))
            console.print(_lines(play()))
        views = story.conversation.requests()[::-1]
    console.line()
    screen.tell(
        status_table(views, db=screen.db),
        _further(screen, views[-1].request_id[:8], kept=kept is not None),
    )


@contextmanager
def _new_store(named: Path | None) -> Iterator[Path]:
    if named is None:
        with TemporaryDirectory(prefix="peerturn-demo-") as folder:
            yield Path(folder, "demo.db")
        return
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


def _further(screen: Screen, request: str, *, kept: bool) -> View:
    if not kept:
        return screen.footer("The store was temporary. To keep one and look around:", ("demo",))
    path = ("diagram", "turn", "--request", request, "--format", "table")
    return screen.footer("Look around:", ("panel",), ("status",), ("show", request), path)
