"""Telling the store who is there, for a host that writes no Python."""

import click

from peerturn.cli.arguments import id_argument, yes_option
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, done, with_screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.values.fields import GOAL_ID, ID, SENTENCES
from peerturn.machines.values.parties import NAME
from peerturn.render.conversation import conversation_heading
from peerturn.render.layout import View


def show_conversation(screen: Screen, runtime: Runtime, session_id: str) -> None:
    [found] = runtime.status(session_id, limit=1).conversations
    names = "session_id", "title", "identity", "connected", "unavailable"
    screen.show(
        {name: getattr(found, name) for name in names},
        View(lambda width: conversation_heading(found, screen.words, width, screen.db)),
    )


@click.command()
@id_argument("session")
@with_screen
def disconnect(options: Options, screen: Screen, session: str) -> None:
    """Pause a conversation.

    Its queued Turns wait, and its grants stay, until it is connected again.
    """
    with options.open("write") as runtime:
        session_id = runtime.resolve("session", session)
        runtime.conversation(session_id).disconnect()
        show_conversation(screen, runtime, session_id)


@click.command()
@click.option("--add", multiple=True, metavar="NAME", help="List this one. Repeatable.")
@click.option("--remove", multiple=True, metavar="NAME", help="Stop listing this one. Repeatable.")
@with_screen
def executors(
    options: Options, screen: Screen, add: tuple[str, ...], remove: tuple[str, ...]
) -> None:
    """Show or change the listed executors.

    A conversation can receive requests only while its executor is listed.
    """
    for name in add:
        NAME.check("--add", name)
    with options.open("create" if add else "write" if remove else "read") as runtime:
        listed = [name for name in dict.fromkeys([*runtime.executors, *add]) if name not in remove]
    if add or remove:
        Runtime(options.path, executors=listed).close()
    none = screen.hint(screen.words("No executor is listed:"), ("executors", "--add", "codex"))
    screen.show({"executors": listed}, *(list(map(done, listed)) or [none]))


@click.group()
def source() -> None:
    """Open or close a requester's source."""


@source.command("open")
@click.argument("source")
@click.option("--goal-id", required=True, metavar="GOAL", help="The requester's Goal.")
@click.option("--agent-id", required=True, metavar="AGENT", help="The Agent that will ask.")
@click.option("--purpose", required=True, help="What it is for. Owners read this before allowing.")
@with_screen
def open_source(
    options: Options, screen: Screen, source: str, goal_id: str, agent_id: str, purpose: str
) -> None:
    """Register a requester, and open a source for it.

    SOURCE is the id of the parent request on whose behalf it will ask.
    """
    # Checked first, so that a refused command leaves no new store behind.
    ID.check("SOURCE", source)
    GOAL_ID.check("--goal-id", goal_id)
    ID.check("--agent-id", agent_id)
    SENTENCES.check("--purpose", purpose)
    with options.open("create") as runtime, runtime.transaction():
        opened = runtime.register(goal_id, agent_id).open_source(source, purpose)
    words = screen.words
    screen.show(
        opened,
        done(words("Source {source} is open.", source=source)),
        screen.hint(
            words("A conversation's owner can now allow it:"), ("allow", "SESSION", source)
        ),
    )


@source.command("close")
@id_argument("source")
@yes_option
@with_screen
def close_source(options: Options, screen: Screen, source: str, yes: bool) -> None:
    """Close a source for good.

    Its grants lapse, and its results can still be read. Given only the start of an id, it asks.
    """
    words = screen.words
    with options.open("write") as runtime:
        source_id = runtime.resolve("source", source)
        if source_id != source and not yes:
            screen.confirm(words("Close source {source} for good?", source=source_id))
        ref = runtime.source(source_id).requester
        owner = runtime.requester(ref.goal_id, ref.agent_id, goal_instance_id=ref.goal_instance_id)
        closed = owner.close_source(source_id)
    screen.show(closed, done(words("Source {source} is closed.", source=source_id)))


@click.command("end-goal")
@id_argument("goal")
@yes_option
@with_screen
def end_goal(options: Options, screen: Screen, goal: str, yes: bool) -> None:
    """End a Goal's lifetime, and close its sources.

    Given only the start of an id, it asks.
    """
    words = screen.words
    with options.open("write") as runtime:
        goal_id = runtime.resolve("goal", goal)
        if goal_id != goal and not yes:
            screen.confirm(words("End Goal {goal} for good?", goal=goal_id))
        runtime.end_goal(goal_id)
    ended = words("Goal {goal} has ended, and its sources are closed.", goal=goal_id)
    screen.show({"goal_id": goal_id}, done(ended))
