"""`peerturn codex`: the usual Codex, and it can be asked."""

import io
import os
import shlex
from typing import TYPE_CHECKING

import click

import peerturn
from peerturn.cli.context import Options, needing_extra

if TYPE_CHECKING:
    from peerturn.relay.codex.launch import Launched


class _Verbatim(click.Command):
    """Every argument is Codex's, `--` too, but for a lone --help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        wants_help = len(args) == 1 and args[0] in ctx.help_option_names
        return super().parse_args(ctx, args if wants_help else ["--", *args])


@click.command(cls=_Verbatim, options_metavar="")
@click.argument("typed", nargs=-1, metavar="[CODEX ARGS]...")
@click.pass_context
def codex(ctx: click.Context, typed: tuple[str, ...]) -> None:
    """Open your usual Codex, so that peers can ask it.

    Each thread that you start or resume is connected until you leave it. A request that you have
    allowed takes its turn among your own messages, and shows as Collaborator. Esc stops it.

    The arguments are Codex's own, such as resume --last, -m MODEL or a prompt. See codex --help.
    """
    from peerturn.executors.codex.program import find_codex
    from peerturn.relay.codex.arguments import CannotStart, opens_a_conversation, share_out
    from peerturn.relay.codex.launch import become, launch

    program = find_codex()
    try:
        if not opens_a_conversation(typed):
            become(program, typed)
        with launch(program, share_out(typed)) as launched:
            _relay(ctx.obj, launched)
    except CannotStart as error:
        raise peerturn.UsageError(str(error)) from None
    status = launched.ui.returncode
    ctx.exit(status if status >= 0 else 128 - status)


def _relay(options: Options, launched: "Launched") -> None:
    import asyncio
    import logging

    from peerturn.cli.relaying import lazy_store

    with needing_extra("codex"):
        from peerturn.relay.codex.serving import Relay

    # The terminal is the UI's. What peerturn would log, `peerturn status` shows.
    surprises = io.StringIO()
    logging.basicConfig(stream=surprises, level=logging.ERROR)
    logging.getLogger("peerturn").setLevel(logging.CRITICAL)
    store = lazy_store(options)
    last_thread = asyncio.run(Relay(launched, store).run())
    click.echo(surprises.getvalue(), err=True, nl=False)
    if last_thread and not launched.ui.returncode:
        # The UI takes every server apart from itself for one that runs on, and says so.
        click.echo("\npeerturn: Codex has stopped, so the commands above do not apply.")
        if os.path.exists(last_thread["path"] or ""):  # An empty thread is not kept.
            resume = shlex.join([*store.command, "codex", "resume", last_thread["id"]])
            click.echo(f"To go on with this thread, run:\n  {resume}")
    elif not last_thread:
        click.echo(launched.server_errors(), err=True, nl=False)
