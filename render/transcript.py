"""A conversation as its owner sees it."""

from collections.abc import Iterable
from itertools import chain

from rich.text import Text

from peerturn.machines.records import Origin, TranscriptEntry
from peerturn.render.layout import MEASURE, Lines, View, dim, dotted, indent, wrap
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.words import Words, moment, short_turn


def transcript_panel(entries: Iterable[TranscriptEntry], *, lang: str = "en") -> View:
    """Each Turn's input and its reply, whole."""
    words, shown = Words(lang), list(entries)

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        for number, entry in enumerate(shown):
            if number:
                yield Text()
            colour = "magenta" if entry.origin is Origin.PEER else "blue"
            speaker = Text(words(entry.label), f"bold {colour}")
            about = dim(short_turn(entry.turn_key)), dim(moment(entry.at, "%Y-%m-%d %H:%M"))
            state = words.name(entry.state) if entry.reply is None else None
            yield from wrap(dotted(speaker, state, *about), width)
            yield from quote(entry.message, width)
            if entry.reply is not None:
                decision = words.name(entry.decision) if entry.decision else None
                heading = dotted(
                    Text(words("Conclusion" if decision else "Reply"), "bold"), decision
                )
                yield from indent(chain([heading], quote_markdown(entry.reply, width - 2)), "  ")

    return View(draw)
