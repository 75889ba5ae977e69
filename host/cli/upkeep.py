"""Keeping the store sound: `recover`, `verify` and `prune`."""

import re
import time
from datetime import datetime

import click
from rich.console import Console

from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, done, spinner, warning, with_screen
from peerturn.render.words import moment, short, short_turn

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


@click.command()
@with_screen
def recover(options: Options, screen: Screen) -> None:
    """Settle lost Turns and publish saved answers.

    It never starts a model.
    """
    words = screen.words
    with options.open("write") as runtime:
        recovery = runtime.recover()
    settled = [
        words(
            "Turn {turn} had lost its process, and is now {state}.",
            turn=short_turn(turn.key),
            state=words.name(turn.state),
        )
        for turn in recovery.settled
    ]
    published = [
        words("Published the saved answer to {request}.", request=short(result.request_id))
        for result in recovery.published
    ]
    screen.show(recovery, *map(done, settled + published), *map(warning, recovery.errors))
    if not recovery:
        screen.tell(screen.hint(words("Nothing to recover. To see what is blocked:"), ("status",)))
    if recovery.errors:
        raise click.exceptions.Exit(1)


@click.command()
@with_screen
def verify(options: Options, screen: Screen) -> None:
    """Check the store against its journal.

    It also checks digests, routes and SQLite's integrity, and only reads. The exit status is 1 if
    it finds a problem.
    """
    words = screen.words
    with options.open("read") as runtime, spinner(words("Verifying")):
        problems = runtime.verify()
    screen.show({"problems": problems}, *(warning(str(problem)) for problem in problems))
    if problems:
        found = words("Problems: {n:,}. Restore the store from a backup.", n=len(problems))
        screen.tell(screen.footer(found))
        raise click.exceptions.Exit(1)
    screen.tell(done(words("The store is sound.")))


def _parse_age(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if match := re.fullmatch("([0-9]{1,9})([smhdw])", text):
        return time.time() - int(match[1]) * _UNITS[match[2]]
    raise click.BadParameter("Give a number and one of s, m, h, d or w, such as 30d.")


def _parse_date(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("Give an ISO date or time, such as 2026-01-31.") from None


@click.command()
@click.option("--older-than", callback=_parse_age, metavar="AGE", help="Such as 30d or 12h.")
@click.option("--before", callback=_parse_date, metavar="DATE", help="ISO; local without a zone.")
@click.option("--dry-run", is_flag=True, help="Count, and delete nothing.")
@with_screen
def prune(
    options: Options, screen: Screen, older_than: float | None, before: float | None, dry_run: bool
) -> None:
    """Delete work that finished some time ago.

    It keeps every live Turn, and every result that is owed or not yet consumed. It is safe beside
    running workers.
    """
    from rich.progress import Progress  # Late, since the other commands here do not need it.

    edges = [edge for edge in (older_than, before) if edge is not None]
    if len(edges) != 1:
        raise click.UsageError("Give either --older-than or --before.")
    edge = min(max(edges[0], 0), time.time())
    words, stderr = screen.words, Console(stderr=True)
    bar = Progress(console=stderr, transient=True, disable=not stderr.is_interactive)
    with options.open("read" if dry_run else "write") as runtime, bar:
        task = bar.add_task(words("Counting" if dry_run else "Pruning"), total=1)
        pruned = runtime.prune(
            edge, dry_run=dry_run, progress=lambda part: bar.update(task, completed=part)
        )
    requests, turns = pruned.requests, pruned.human_turns
    sentence = words(
        "Would delete {requests} and {turns} that finished before {at}."
        if dry_run
        else "Deleted {requests} and {turns} that finished before {at}.",
        requests=words("{n:,} request" if requests == 1 else "{n:,} requests", n=requests),
        turns=words("{n:,} human Turn" if turns == 1 else "{n:,} human Turns", n=turns),
        at=moment(edge),
    )
    screen.show({"requests": requests, "human_turns": turns, "dry_run": dry_run}, done(sentence))
