"""`peerturn transcript`."""

import click
from rich.text import Text

from peerturn import render
from peerturn.cli.arguments import id_argument, limit_option
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, with_screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.records import TranscriptEntry
from peerturn.render.layout import View
from peerturn.render.transcript import reply_view
from peerturn.render.words import short_turn


@click.command()
@id_argument("session")
@limit_option(20, "Turns to show; 20 by default.")
@click.option("--before", metavar="TURN", help="Show the Turns before this one.")
@click.option(
    "-f", "--follow", is_flag=True, help="Go on printing Turns and replies, until Ctrl-C."
)
@with_screen
def transcript(
    options: Options, screen: Screen, session: str, limit: int, before: str | None, follow: bool
) -> None:
    """Show a conversation as its owner sees it.

    With --follow and --json, each Turn is one line as it arrives, and another as it ends.
    """
    if follow and before is not None:
        raise click.UsageError("--follow starts from the latest Turns. Leave --before out.")
    with options.open("read") as runtime:
        session_id = runtime.resolve("session", session)
        edge = None if before is None else runtime.resolve("turn", before)
        # Noted first, so that nothing falls between the page and what follows it.
        after = next((event.seq for event in runtime.latest_events(1)), None)
        found = runtime.conversation(session_id).transcript(limit=limit + 1, before=edge)
        entries, more = found[-limit:], len(found) > limit
        if follow:
            _follow(screen, runtime, session_id, entries, after)
    screen.show(
        {"session_id": session_id, "entries": entries, "more": more},
        *(_spaced(screen, entry, first=entry is entries[0]) for entry in entries),
    )
    if more:
        earlier = "transcript", session_id, "--before", short_turn(entries[0].turn_key)
        screen.tell(screen.footer(screen.words("Earlier Turns are left out. For more:"), earlier))
    elif not entries:
        begin = "say", session_id, "TEXT"
        screen.tell(screen.hint(screen.words("No Turns here. To queue one of your own:"), begin))


def _follow(
    screen: Screen,
    runtime: Runtime,
    session_id: str,
    entries: list[TranscriptEntry],
    after: int | None,
) -> None:
    conversation = runtime.conversation(session_id)
    told: dict[str, tuple[bool, bool]] = {}

    def tell(entry: TranscriptEntry) -> None:
        key, news = entry.turn_key, (entry.state in TURN.final, entry.reply is not None)
        if told.get(key) == news:
            return
        if key == next(reversed(told), None):
            screen.show(entry, reply_view(entry, screen.words))
        else:
            screen.show(entry, _spaced(screen, entry, first=not told))
        told.pop(key, None)
        told[key] = news

    for entry in entries:
        tell(entry)
    for event in runtime.follow(after):
        # A result that is recovered gives a reply to a Turn that has ended.
        of_a_turn = event.machine == TURN.name or (event.machine == "result" and not event.source)
        if of_a_turn and event.session_id == session_id:
            tell(conversation.transcript_entry(event.entity_id))


def _spaced(screen: Screen, entry: TranscriptEntry, *, first: bool) -> View:
    """One view for each Turn, so that only one is in memory at a time."""
    view = render.transcript_panel([entry], lang=screen.lang)
    return view if first else view.under(Text())
