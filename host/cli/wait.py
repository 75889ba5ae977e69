"""`peerturn wait`."""

import math
import time

import click

from peerturn.cli.arguments import NO_RESULT, item_argument, timeout_option
from peerturn.cli.context import Options
from peerturn.cli.looking import find_item, id_of, item_view
from peerturn.cli.screen import Screen, spinner, with_screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.status import StatusItem
from peerturn.render.words import short

_TIMED_OUT = 124  # As timeout(1) has it.
_GLANCE_SECONDS = 0.25


@click.command()
@item_argument
@timeout_option
@with_screen
def wait(options: Options, screen: Screen, name: str, timeout: float | None) -> None:
    """Wait for a request's conclusion, or the reply to a message.

    It marks nothing as read. The exit status is 0 with an answer, 3 if none is coming without
    someone's help, and 124 after --timeout.
    """
    with options.open("read") as runtime:
        await_outcome(screen, runtime, find_item(runtime, name), timeout)


def await_outcome(
    screen: Screen, runtime: Runtime, item: StatusItem, timeout: float | None
) -> None:
    name = short(item.request_id) if item.request_id else item.turn_key
    with spinner(screen.words("Waiting for {request}", request=name)):
        try:
            item, late = _at_rest(runtime, id_of(item), timeout), False
        except TimeoutError:
            item, late = runtime.item(id_of(item)), True
    view = item_view(runtime, item, lang=screen.lang, db=screen.db, whole=False)
    screen.show(_record(runtime, item), view)
    if late:
        click.echo(screen.words("Still under way after {n:g} seconds.", n=timeout), err=True)
        raise click.exceptions.Exit(_TIMED_OUT)
    if not item.answered:
        raise click.exceptions.Exit(NO_RESULT)


def _at_rest(runtime: Runtime, name: str, timeout: float | None) -> StatusItem:
    """The library's wait ends with the Turn, though a worker may yet publish its answer."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    item = runtime.wait(name, timeout=timeout)
    while item.awaits_observation and _is_served(runtime, item.session_id):
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        time.sleep(min(left, _GLANCE_SECONDS))  # A worker's death commits nothing to wait for.
        left = max(0.0, deadline - time.monotonic())
        item = runtime.wait(name, timeout=None if timeout is None else left)
    return item


def _is_served(runtime: Runtime, session_id: str) -> bool:
    [conversation] = runtime.status(session_id, limit=1).conversations
    return conversation.served


def _record(runtime: Runtime, item: StatusItem) -> object:
    if (ref := item.requester) is None:
        return runtime.turn(id_of(item))
    asker = runtime.requester(ref.goal_id, ref.agent_id, goal_instance_id=ref.goal_instance_id)
    return asker.inspect(id_of(item))
