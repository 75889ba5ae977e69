"""`peerturn threads`."""

import time
from typing import TYPE_CHECKING, Any

import click
from rich.text import Text

from peerturn.cli.arguments import limit_option
from peerturn.cli.context import Options, needing_extra
from peerturn.cli.screen import Screen, with_screen
from peerturn.executors.codex.program import has_threads
from peerturn.render.layout import Lines, View, clip, dim, dotted, hang, indent, inline
from peerturn.render.words import Words

if TYPE_CHECKING:
    from peerturn.executors.codex.listing import Listed

# An id begins with the time at which the thread began, and this much of it holds the millisecond.
_SHORT_ID = 13
_STYLES = {"open": "green", "open elsewhere": "yellow", "closed": "dim"}


@click.command()
@limit_option(10, "How many to list. By default, 10.")
@with_screen
def threads(options: Options, screen: Screen, limit: int) -> None:
    """List Codex's threads, open ones first.

    One that is open elsewhere is in a Codex that does not use the shared server, such as
    `peerturn codex` or `codex --profile`.
    """
    with needing_extra("codex"):
        from peerturn.executors.codex import listing

    found = []
    if has_threads():
        with listing.codex_threads() as codex:
            found = codex.newest(limit)
    names = _connected_names(options, found)
    rows = [_row(each, names.get(each.id)) for each in found]
    screen.show({"threads": rows}, View(lambda width: _draw(rows, screen.words, width)))
    if rows:
        hint = screen.words("To connect the first, or another:")
        screen.tell(screen.footer(hint, ("connect", "--last"), ("connect", "--thread", "ID")))
    else:
        screen.tell(screen.hint(screen.words("Codex has no thread yet. Begin one with `codex`.")))


def _connected_names(options: Options, found: "list[Listed]") -> dict[str, str]:
    if not options.path.exists():
        return {}
    with options.open("read") as runtime:
        return {
            thread.id: conversation.session_id
            for thread in found
            for conversation in runtime.conversations(native_thread=thread.id)
            if conversation.connected
        }


def _row(thread: "Listed", session_id: str | None) -> dict[str, Any]:
    return {
        "id": thread.id,
        "name": thread.name,
        "state": thread.state,
        "project": thread.facts["cwd"],
        "updated_at": thread.facts["updatedAt"],
        "session_id": session_id,
    }


def _draw(rows: list[dict[str, Any]], words: Words, width: int) -> Lines:
    for row in rows:
        name = inline(row["name"], "bold") or dim(words("no message yet"))
        first = dim(f"{row['id'][:_SHORT_ID]}  ")
        yield from indent(clip(name, width - len(first)), first)
        session_id = row["session_id"]
        facts = dotted(
            Text(words(row["state"]), _STYLES[row["state"]]),
            dim(words.age(time.time() - row["updated_at"])),
            inline(row["project"], "dim"),
            Text(words("connected as {name}", name=session_id)) if session_id else None,
        )
        yield from hang(" " * len(first), facts, width)
