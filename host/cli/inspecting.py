"""Commands that only look. Each opens the store read-only."""

from functools import partial

import click

from peerturn import render
from peerturn.cli.arguments import complete, id_argument, item_argument, limit_option, page_option
from peerturn.cli.context import Options
from peerturn.cli.looking import find_item, id_of, item_view
from peerturn.cli.screen import Screen, with_screen
from peerturn.machines.progress import Stage
from peerturn.machines.status import Status
from peerturn.render.data import to_json
from peerturn.render.layout import View


@click.command()
@id_argument("session", required=False)
@click.option(
    "--session",
    "session_option",
    metavar="SESSION",
    shell_complete=partial(complete, "session"),
    help="The same as the argument.",
)
@click.option("--requester", metavar="GOAL/AGENT", help="Only its requests. Either part will do.")
@click.option(
    "--stage",
    "stages",
    multiple=True,
    type=click.Choice([stage.value for stage in Stage]),
    metavar="STAGE",
    help=f"Only requests at this stage: {', '.join(Stage)}. Repeatable.",
)
@limit_option(None, "Rows for each conversation.")
@page_option
@click.option("-w", "--watch", is_flag=True, help="Redraw on every change, until Ctrl-C.")
@with_screen
def status(
    options: Options,
    screen: Screen,
    session: str | None,
    session_option: str | None,
    requester: str | None,
    stages: tuple[str, ...],
    limit: int | None,
    page: int,
    watch: bool,
) -> None:
    """Show each conversation's work and what blocks it.

    Unfinished work comes first. Without SESSION a page holds a few conversations, and with it,
    that conversation's work.
    """
    if session is not None and session_option is not None:
        raise click.UsageError("Name the conversation once, as SESSION or with --session.")
    session = session_option if session is None else session
    chosen = [("--requester", requester), *(("--stage", s) for s in stages), ("--limit", limit)]
    filters = [word for name, value in chosen if value for word in (name, str(value))]
    with options.open("read") as runtime:
        session_id = None if session is None else runtime.resolve("session", session)
        look = partial(
            runtime.status, session_id, requester=requester, stages=stages, limit=limit, page=page
        )

        def view(found: Status, height: int | None = None) -> View:
            return render.status_panel(
                found,
                lang=screen.lang,
                db=screen.db,
                session_id=session_id,
                filters=filters,
                height=height,
            )

        if watch:
            from peerturn.cli.watching import keep_showing  # Late, since Rich's Live is large.

            keep_showing(screen, look, view)
        found = look()
    screen.show(found, view(found))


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
