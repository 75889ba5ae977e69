"""An owner's commands over a conversation's work."""

from functools import partial

import click

from peerturn.cli import deciding
from peerturn.cli.arguments import complete, id_argument, text_or_stdin, timeout_option, yes_option
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, with_screen
from peerturn.cli.wait import await_outcome
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import NotFound
from peerturn.machines.status import StatusItem
from peerturn.machines.values.fields import SECONDS
from peerturn.render.advice import Adviser
from peerturn.render.layout import View, done, warning
from peerturn.render.words import short_turn


@click.command()
@id_argument("session")
@click.argument("text")
@click.option("--key", help="The Turn's key. With one, repeating the command is safe.")
@click.option("-w", "--wait", is_flag=True, help="Print the reply, and exit as `wait` does.")
@timeout_option
@with_screen
def say(
    options: Options,
    screen: Screen,
    session: str,
    text: str,
    key: str | None,
    wait: bool,
    timeout: float | None,
) -> None:
    """Queue your own input for a conversation.

    If TEXT is -, it is read from stdin.
    """
    if timeout is not None and not wait:
        raise click.UsageError("--timeout goes with --wait.")
    SECONDS.check("--timeout", timeout or 0)
    words, key = screen.words, deciding.new_key() if key is None else key
    with options.open("write") as runtime:
        session_id = runtime.resolve("session", session)
        said = deciding.say(runtime, words, session_id, text_or_stdin(text), key)
        item = runtime.item(key)
        [conversation] = runtime.status(session_id, limit=1).conversations
        steps = View(partial(Adviser(conversation, words, screen.db).next_steps, item))
        notes = [steps] if item.blocked_by else []
        if wait:
            screen.tell_aside(said.view, *notes)
            await_outcome(screen, runtime, item, timeout)
        else:
            screen.show(*said, *notes)


@click.command()
@id_argument("turn")
@click.option("--force", is_flag=True, help="Do not wait for its executor to confirm.")
@with_screen
def stop(options: Options, screen: Screen, turn: str, force: bool) -> None:
    """Stop a queued or running Turn for good.

    TURN is a Turn's key, a request's id, or REQUEST/REVISION.
    """
    with options.open("write") as runtime:
        key = runtime.resolve("turn", turn)
        screen.show(*deciding.stop(runtime, screen.words, key, force=force))
        if runtime.item(key).stopping:
            hung = screen.words("If its executor never confirms:")
            screen.tell(screen.hint(hung, ("stop", "--force", short_turn(key))))


@click.command()
@click.argument(
    "names", metavar="ID...", nargs=-1, required=True, shell_complete=partial(complete, "request")
)
@with_screen
def dismiss(options: Options, screen: Screen, names: tuple[str, ...]) -> None:
    """Take failed requests, or waiting sources, off the top of status.

    A requester can still revise a dismissed request, and a dismissed source can still be allowed.
    """
    with options.open("write") as runtime:
        for found in [_dismissible(runtime, name) for name in names]:
            if isinstance(found, str):
                screen.show(*deciding.decline(runtime, screen.words, found))
            else:
                screen.show(*deciding.dismiss(runtime, screen.words, found))


def _dismissible(runtime: Runtime, name: str) -> StatusItem | str:
    """A request, or else a source's id."""
    if name in runtime.complete("source", name, limit=1):
        return name
    try:
        return runtime.item(runtime.resolve("request", name))
    except NotFound:
        if not runtime.complete("source", name, limit=1):
            raise
    return runtime.resolve("source", name)


@click.command()
@id_argument("request")
@with_screen
def release(options: Options, screen: Screen, request: str) -> None:
    """Publish an answer that a revoke withheld.

    Read it first with `show`. Its source must have been allowed again.
    """
    with options.open("write") as runtime:
        item = runtime.item(runtime.resolve("request", request))
        screen.show(*deciding.release(runtime, screen.words, item))


@click.command()
@id_argument("session")
@with_screen
def resume(options: Options, screen: Screen, session: str) -> None:
    """End the pause that an outage put on a queue."""
    with options.open("write") as runtime:
        screen.show(*deciding.resume(runtime, screen.words, runtime.resolve("session", session)))


@click.command()
@id_argument("session")
@yes_option
@with_screen
def erase(options: Options, screen: Screen, session: str, yes: bool) -> None:
    """Remove a conversation and all its text from the store.

    It stops the conversation's Turns, and cannot be undone, so it asks first. With --yes it takes
    only a whole id. The agent's own copy of the thread is not touched.
    """
    words = screen.words
    with options.open("write") as runtime:
        # The rows go first, so an erasure that was cut short has left no conversation to find.
        if session not in runtime.complete("session", session, limit=1) and runtime.erase(session):
            finished = f"There is no conversation {session}. An earlier erasure is now finished."
            screen.show({"session_id": session}, warning(finished))
            return
        session_id = runtime.resolve("session", session)
        if not yes:
            screen.confirm(
                words("Erase {session}, with every message and answer in it?", session=session_id)
            )
        elif session_id != session:  # It may be the whole id of one that has been erased.
            raise NotFound(
                f"There is no conversation {session}, and --yes takes only a whole id. "
                f"If you mean {session_id}, name it in full."
            )
        runtime.conversation(session_id).erase()
    screen.show({"session_id": session_id}, done(words("{session} is erased.", session=session_id)))
