"""Telling the store who is there, for a host that writes no Python."""

import getpass

import click

from peerturn.cli.context import Options
from peerturn.machines.parties import Identity
from peerturn.runtime import Runtime


@click.command()
@click.argument("session")
@click.option("--thread", required=True)
@click.option("--project", default=".", type=click.Path(exists=True, resolve_path=True))
@click.option("--title", default="")
@click.option("--executor", default="codex")
@click.pass_obj
def connect(
    options: Options, session: str, thread: str, project: str, title: str, executor: str
) -> None:
    """Connect a conversation that is already open."""
    identity = Identity("unspecified", getpass.getuser(), "private", project, executor, thread)
    with options.open("create") as runtime:
        runtime.connect(session, identity, title=title)


@click.group()
def source() -> None:
    """Open or close a requester's source."""


@source.command("open")
@click.argument("source")
@click.option("--goal-id", required=True)
@click.option("--agent-id", required=True)
@click.option("--purpose", required=True)
@click.pass_obj
def open_source(options: Options, source: str, goal_id: str, agent_id: str, purpose: str) -> None:
    """Register a requester, and open a source for it."""
    with options.open("create") as runtime:
        runtime.register(goal_id, agent_id).open_source(source, purpose)


@source.command("close")
@click.argument("source")
@click.pass_obj
def close_source(options: Options, source: str) -> None:
    """Close a source for good."""
    with options.open("write") as runtime:
        ref = runtime.source(source).requester
        runtime.requester(
            ref.goal_id, ref.agent_id, goal_instance_id=ref.goal_instance_id
        ).close_source(source)


@click.command()
@click.option("--add", multiple=True, metavar="NAME")
@click.pass_obj
def executors(options: Options, add: tuple[str, ...]) -> None:
    """Show or change the executors whose conversations may receive."""
    with options.open("create" if add else "read") as runtime:
        listed = list(dict.fromkeys([*runtime.executors, *add]))
    if add:
        Runtime(options.path, executors=listed).close()
    click.echo("\n".join(listed))
