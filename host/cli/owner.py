"""The decisions of a conversation's owner."""

import secrets

import click

from peerturn.cli.context import Options


@click.command()
@click.argument("session")
@click.argument("source")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
def allow(options: Options, session: str, source: str, yes: bool) -> None:
    """Let a source ask a conversation."""
    with options.open("write") as runtime:
        if not yes:
            click.confirm("Allow this source?", abort=True)
        runtime.conversation(session).allow(source)


@click.command()
@click.argument("session")
@click.argument("text")
@click.option("--key", help="The Turn's key, which makes a retry safe.")
@click.pass_obj
def say(options: Options, session: str, text: str, key: str | None) -> None:
    """Queue your own input for a conversation."""
    with options.open("write") as runtime:
        turn = runtime.conversation(session).submit(text, key=key or f"say-{secrets.token_hex(6)}")
    click.echo(turn.key)
