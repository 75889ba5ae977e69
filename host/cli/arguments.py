"""Arguments and options that several commands take."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from peerturn.cli.context import Options
from peerturn.machines.errors import InvalidInput, PeerturnError
from peerturn.machines.values.fields import HUMAN_INPUT
from peerturn.reads.prefixes import Kind

Function = TypeVar("Function", bound=Callable[..., Any])

COUNT = click.IntRange(1, 1_000_000)
STDIN = "-"
NO_RESULT = 3
"""The exit status of a command that waited for an answer, when none is coming."""

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
page_option = click.option("--page", type=COUNT, default=1, metavar="N", help="Show this page.")
timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", help="Give up waiting after this long."
)


def id_argument(kind: Kind, *, required: bool = True) -> Callable[[Function], Function]:
    """An argument named after its kind, which the shell completes from the store."""
    return click.argument(kind, required=required, shell_complete=partial(complete, kind))


def item_argument(command: Function) -> Function:
    """A request's id, or the key of a person's Turn."""
    return click.argument("name", metavar="ID", shell_complete=partial(complete, "turn"))(command)


def limit_option(default: int | None, help: str) -> Callable[[Function], Function]:
    return click.option("-n", "--limit", type=COUNT, default=default, metavar="N", help=help)


def command_from_elsewhere(options: Options) -> tuple[str, ...]:
    """How a person reaches this store from another terminal, without this folder or PEERTURN_DB."""
    named = () if options.db is None else ("--db", str(options.path.absolute()))
    return "peerturn", *named


def text_or_stdin(text: str) -> str:
    if text != STDIN:
        return text
    try:
        with click.open_file(STDIN, encoding="utf-8-sig") as stdin:
            # One past the longest text that anything takes, so that an endless stream is refused.
            return str(stdin.read(HUMAN_INPUT.longest + 1))
    except UnicodeDecodeError:
        raise InvalidInput("stdin is not UTF-8. Convert it, and try again.") from None


def complete(kind: Kind, ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    try:
        with Options(ctx.find_root().params.get("db")).open("read") as runtime:
            return runtime.complete(kind, start)
    except PeerturnError:  # A shell has nowhere to show it, and running the command will.
        return []
