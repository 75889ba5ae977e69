"""One Turn: how it ended, and what it produced that is no conclusion."""

from collections.abc import Sequence

from rich.text import Text

from peerturn.machines.lifecycle.events import Event
from peerturn.machines.records import Turn
from peerturn.machines.status import StatusItem
from peerturn.render.advice import Adviser
from peerturn.render.data import as_text
from peerturn.render.journal import timeline
from peerturn.render.layout import (
    MEASURE,
    Lines,
    View,
    dim,
    dotted,
    fields,
    passage,
    section,
    wrap,
)
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.words import TOLD_BY_DETAIL, Words


def turn_view(item: StatusItem, turn: Turn, events: Sequence[Event], adviser: Adviser) -> View:
    """A person's Turn whole."""
    words = adviser.words

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        name = Text(words("Turn {turn}", turn=turn.key), "bold")
        yield from wrap(dotted(name, words.name(turn.state)), width)
        yield from quote(turn.message, width, "bold")
        yield Text()
        facts = [
            (words("From"), Text(words("Owner"))),
            (words("To"), adviser.address(turn.session_id)),
            *turn_facts(turn, words),
        ]
        yield from fields(facts, width)
        yield from adviser.next_steps(item, width)
        if turn.output:
            yield from section(words("Reply"), quote_markdown(turn.output, width - 2))
        yield from attachments(turn, words, width)
        if events:
            yield from section(words("Timeline"), timeline(events, words, width - 2))

    return View(draw)


def turn_facts(turn: Turn | None, words: Words) -> list[tuple[str, Text]]:
    if turn is None:
        return [(words("Turn"), dim(words("none")))]
    state = dotted(words.name(turn.state), Text(words.cause(turn.cause)) if turn.cause else None)
    facts = [(words("Turn"), state)]
    if turn.detail and turn.cause in TOLD_BY_DETAIL:
        facts.append((words("Detail"), passage(turn.detail)))
    return facts


def attachments(turn: Turn, words: Words, width: int) -> Lines:
    for title, data in (words("Data"), turn.data), (words("Executor's report"), turn.report):
        if data is not None:
            yield from section(title, quote(as_text(data), width - 2, "dim"))
