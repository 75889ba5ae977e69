"""Commands that only look."""

import click
from rich.console import Console

from peerturn.cli.context import Options
from peerturn.render.status import status_table


@click.command()
@click.pass_obj
def status(options: Options) -> None:
    """Show each conversation's queue, and what blocks it."""
    with options.open("read") as runtime:
        for conversation in runtime.conversations():
            click.echo(conversation.session_id)
            Console().print(status_table(conversation.requests()))
