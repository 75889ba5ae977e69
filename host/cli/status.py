"""`peerturn status`."""

from functools import partial

import click

from peerturn import render
from peerturn.cli.arguments import complete, id_argument, limit_option, page_option
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, with_screen
from peerturn.handles.listing import Listing
from peerturn.machines.progress import Stage
from peerturn.machines.status import Status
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
    with options.read() as store:
        listing = Listing(store)
        session_id = None if session is None else listing.resolve("session", session)
        look = partial(
            listing.status, session_id, requester=requester, stages=stages, limit=limit, page=page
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
