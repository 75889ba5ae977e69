"""Commands that look at one request, or at the journal. Each opens the store read-only."""

from functools import partial

import click

from peerturn import render
from peerturn.cli.arguments import item_argument, limit_option
from peerturn.cli.context import Options
from peerturn.cli.looking import find_item, id_of, item_view
from peerturn.cli.screen import Screen, with_screen
from peerturn.render.data import to_json


@click.command()
@item_argument
@with_screen
def show(options: Options, screen: Screen, name: str) -> None:
    """Show a request or a message whole, with its answer and timeline.

    ID is any id that status lists, or any start of it that no other has.
    """
    with options.open("read") as runtime:
        item = find_item(runtime, name)
        if screen.as_json:
            find = runtime.request if item.request_id else runtime.turn
            screen.show(to_json(find(id_of(item))) | {"timeline": runtime.timeline(id_of(item))})
        else:
            screen.tell(item_view(runtime, item, lang=screen.lang, db=screen.db))


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Go on printing new events, until Ctrl-C.")
@click.option(
    "--after", type=click.IntRange(0), metavar="SEQ", help="Start after this event, not at the end."
)
@limit_option(40, "Events to show; 40 by default.")
@with_screen
def history(options: Options, screen: Screen, follow: bool, after: int | None, limit: int) -> None:
    """Show the latest state changes.

    With --json each event is one line.
    """
    words, table = screen.words, partial(render.history_table, lang=screen.lang)
    with options.open("read") as runtime:
        if after is None:
            found = runtime.latest_events(limit + 1)
            events = found[-limit:]
        else:
            found = runtime.events(after, limit=limit + 1)
            events = found[:limit]
        last = None
        for event in events:
            screen.show(event, table([event], since=last))
            last = event
        if follow:
            for event in runtime.follow(last.seq if last else after):
                screen.show(event, table([event], since=last))
                last = event
    if last is None:
        screen.tell(
            screen.hint(words("No events. Allowing a source or saying something adds one."))
        )
    elif len(found) > limit and after is None:
        earlier = "history", "--limit", str(limit * 2)
        screen.tell(screen.footer(words("Earlier events are left out. For more:"), earlier))
    elif len(found) > limit:
        later = "history", "--after", str(last.seq)
        screen.tell(screen.footer(words("Later events are left out. For more:"), later))
