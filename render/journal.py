"""Events of the journal, one to a line, under a heading for each day."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.tables import MACHINES
from peerturn.render.layout import GAP, Lines, View, dim, dotted, hang
from peerturn.render.words import Words, moment, short

_DAY, _TIME = "%Y-%m-%d", "%H:%M:%S"
_ONE_LINE_FROM = 76
_MOVE_WIDTH = 35


def history_table(events: Iterable[Event], *, lang: str = "en", since: Event | None = None) -> View:
    """Events with what each happened to. `since` is the last one shown, if these continue it."""
    words, shown = Words(lang), list(events)

    def draw(width: int) -> Lines:
        for event, heading in _by_day(shown, since):
            yield from heading
            when = dim(f"{moment(event.at, _TIME)}  ")
            move = _move(event, words)
            subject = dotted(Text(_subject(event)), dim(event.session_id or ""))
            if width >= _ONE_LINE_FROM and move.cell_len <= _MOVE_WIDTH:
                move.pad_right(_MOVE_WIDTH + GAP - move.cell_len)
                yield from hang(Text.assemble(when, move), subject, width)
            else:
                yield from hang(when, move, width)
                yield from hang(" " * when.cell_len, subject, width)

    return View(draw)


def timeline(events: Sequence[Event], words: Words, width: int) -> Lines:
    """The events of one request, each with its revision."""
    for event, heading in _by_day(events, None):
        yield from heading
        revision = f"r{event.revision}" if event.revision else ""
        when = dim(f"{moment(event.at, _TIME)} {revision:3}")
        yield from hang(when + " ", _move(event, words), width)


def _by_day(events: Iterable[Event], since: Event | None) -> Iterable[tuple[Event, list[Text]]]:
    last = moment(since.at, _DAY) if since else None
    for event in events:
        day = moment(event.at, _DAY)
        yield event, [] if day == last else [Text(day, "dim underline")]
        last = day


def _move(event: Event, words: Words) -> Text:
    machine = words.name(event.machine).plain
    padding = max(cell_len(words.name(name).plain) for name in MACHINES) - cell_len(machine)
    move = Text.assemble(dim(machine), " " * (padding + 1))
    if event.source:
        move.append(f"{words.name(event.source)} → ", "dim")
    move.append_text(words.name(event.dest))
    return dotted(move, Text(words.cause(event.cause)) if event.cause else None)


def _subject(event: Event) -> str:
    return f"{short(event.request_id)}/{event.revision}" if event.request_id else event.entity_id
