"""A conversation as its owner sees it."""

from collections.abc import Iterable
from itertools import chain

from rich.text import Text

from peerturn.machines.records import TranscriptEntry
from peerturn.render.data import as_text
from peerturn.render.layout import MEASURE, Lines, View, clip, dim, dotted, excerpt, indent, wrap
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.words import TOLD_BY_DETAIL, Words, moment, requester_name, short_turn


def transcript_panel(entries: Iterable[TranscriptEntry], *, lang: str = "en") -> View:
    """Each Turn's input and its reply, whole."""
    words, shown = Words(lang), list(entries)

    def draw(width: int) -> Lines:
        for number, entry in enumerate(shown):
            if number:
                yield Text()
            yield from _question(entry, words, min(width, MEASURE))
            yield from indent(_outcome(entry, words, min(width, MEASURE) - 2), "  ")

    return View(draw)


def reply_view(entry: TranscriptEntry, words: Words) -> View:
    """What follows a Turn's input, for a reader who has just been shown that."""

    def draw(width: int) -> Lines:
        lines = _outcome(entry, words, min(width, MEASURE) - 2)
        first = next(lines, words.name(entry.state))
        return indent(chain([first], lines), "  ")

    return View(draw)


def _question(entry: TranscriptEntry, words: Words, width: int) -> Lines:
    speaker = Text(words(entry.label), "bold magenta" if entry.requester else "bold blue")
    who = Text(requester_name(entry.requester), "magenta") if entry.requester else None
    state = words.name(entry.state) if entry.reply is None and not entry.cause else None
    about = dim(short_turn(entry.turn_key)), dim(moment(entry.at, "%Y-%m-%d %H:%M"))
    yield from wrap(dotted(speaker, who, state, *about), width)
    yield from quote(entry.message, width)
    if entry.data is not None:
        yield from clip(dim(f"{words('Data')} ") + excerpt(as_text(entry.data), "dim"), width)


def _outcome(entry: TranscriptEntry, words: Words, width: int) -> Lines:
    if entry.cause:
        yield from wrap(dotted(words.name(entry.state), Text(words.cause(entry.cause))), width)
        if entry.detail and entry.cause in TOLD_BY_DETAIL:
            yield from quote(entry.detail, width, "red")
    if entry.decision:
        yield dotted(Text(words("Conclusion"), "bold"), words.name(entry.decision))
    elif entry.reply is not None:
        yield dotted(
            Text(words("Reply"), "bold"),
            None if entry.state == "completed" else words.name(entry.state),
        )
    if entry.reply is not None:
        yield from quote_markdown(entry.reply, width)
