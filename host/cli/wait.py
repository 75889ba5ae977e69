"""`peerturn wait`."""

import click

from peerturn import render
from peerturn.cli.arguments import id_argument
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, spinner, with_screen
from peerturn.render.words import short

_NO_RESULT = 3
_TIMED_OUT = 124  # As timeout(1) has it.


@click.command()
@id_argument("request")
@click.option("--timeout", type=float, metavar="SECONDS", help="Give up after this long.")
@with_screen
def wait(options: Options, screen: Screen, request: str, timeout: float | None) -> None:
    """Wait for a request's conclusion.

    It marks nothing as read. The exit status is 0 with a result, 3 if the request is failed,
    cancelled or pending, and 124 after --timeout.
    """
    with options.open("read") as runtime:
        view = runtime.request(runtime.resolve("request", request))
        ref, request_id = view.requester, view.request_id
        asker = runtime.requester(ref.goal_id, ref.agent_id, goal_instance_id=ref.goal_instance_id)
        with spinner(screen.words("Waiting for {request}", request=short(request_id))):
            try:
                view = asker.wait(request_id, timeout=timeout)
            except TimeoutError:
                view = asker.inspect(request_id)
        [conversation] = runtime.status(view.recipient.session_id, limit=1).conversations
    screen.show(
        view, render.outcome_panel(view, conversation=conversation, lang=screen.lang, db=screen.db)
    )
    if view.stage.in_flight:
        click.echo(screen.words("Still under way after {n:g} seconds.", n=timeout), err=True)
        raise click.exceptions.Exit(_TIMED_OUT)
    if not (view.result and view.result.current):
        raise click.exceptions.Exit(_NO_RESULT)
