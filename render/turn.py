"""One Turn: how it ended, and what it produced that is no conclusion."""

from collections.abc import Sequence

from rich.text import Text

from peerturn.machines.records import Event, Turn
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render import advice
from peerturn.render.data import as_text
from peerturn.render.journal import timeline
from peerturn.render.layout import (
    MEASURE,
    Lines,
    View,
    dim,
    dotted,
    fields,
    inline,
    passage,
    section,
    wrap,
)
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.words import TOLD_BY_DETAIL, Words


def turn_panel(
    item: StatusItem,
    turn: Turn,
    events: Sequence[Event],
    conversation: ConversationStatus,
    words: Words,
    db: str | None,
) -> View:
    """A person's Turn whole."""

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        name = Text(words("Turn {turn}", turn=turn.key), "bold")
        yield from wrap(dotted(name, words.name(turn.state)), width)
        yield from quote(turn.message, width, "bold")
        yield Text()
        facts = [
            (words("From"), Text(words("Owner"))),
            (words("To"), dotted(inline(conversation.title), Text(turn.session_id))),
            *turn_facts(turn, words),
        ]
        yield from fields(facts, width)
        yield from advice.next_steps(item, conversation, words, width, db)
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
