"""The store at a glance: each conversation, its work and its grants."""

import time
from collections.abc import Iterable, Sequence

from rich.text import Text

from peerturn.machines.records import RequestView
from peerturn.machines.status import MOST_COUNTED, ConversationStatus, Status, StatusItem
from peerturn.render import advice
from peerturn.render.advice import suggestion
from peerturn.render.grants import grant_line
from peerturn.render.items import ItemTable
from peerturn.render.layout import Lines, View, clip, dim, dotted, hang, indent, inline, wrap
from peerturn.render.words import COUNTS, STYLES, Words

_MARGIN = "  "


def status_table(
    views: Iterable[RequestView],
    *,
    lang: str = "en",
    now: float | None = None,
    db: str | None = None,
) -> View:
    """One row for each request, with its Turn and its result apart, and what blocks it."""
    words, items = Words(lang), [StatusItem.of(view) for view in views]

    def draw(width: int) -> Lines:
        yield Text(words("Collaboration requests"), "bold")
        table = ItemTable(items, words, width, time.time() if now is None else now, db)
        yield from table.heading()
        yield from table.rows(items, None)
        if not items:
            yield from wrap(dim(words("No requests yet.")), width)

    return View(draw)


def status_panel(
    status: Status,
    *,
    lang: str = "en",
    now: float | None = None,
    db: str | None = None,
    session_id: str | None = None,
    filters: Sequence[str] = (),
) -> View:
    """A page of `Runtime.status`.

    Its commands name the store `db`. Those that lead to more pages repeat `session_id` and the
    command-line options `filters`.
    """
    words = Words(lang)

    def draw(width: int) -> Lines:
        items = [item for each in status.conversations for item in each.items]
        table = ItemTable(items, words, width, time.time() if now is None else now, db)
        return _Panel(status, table, words, width, db, session_id, tuple(filters)).lines()

    return View(draw)


class _Panel:
    def __init__(
        self,
        status: Status,
        table: ItemTable,
        words: Words,
        width: int,
        db: str | None,
        session_id: str | None,
        filters: tuple[str, ...],
    ) -> None:
        self._status, self._table, self._words, self._width = status, table, words, width
        self._db, self._session_id, self._filters = db, session_id, filters
        self._next_page = "--page", str(status.page + 1)

    def lines(self) -> Lines:
        status, words = self._status, self._words
        page = dim(words("page {n}", n=status.page)) if status.page > 1 else None
        yield from wrap(dotted(Text(words("Collaboration requests"), "bold"), page), self._width)
        for conversation in status.conversations:
            yield Text()
            yield from self._conversation(conversation)
        if ending := list(self._ending()):
            yield Text()
            yield from ending

    def _ending(self) -> Lines:
        status, words = self._status, self._words
        if not status.total_conversations:
            begin = "connect", "SESSION", "--thread", "THREAD"
            sentence = words("No conversation is connected yet. Begin with one that you have open:")
            yield from suggestion(sentence, [begin], self._width, self._db)
        elif not status.conversations:
            yield from wrap(dim(self._nothing()), self._width)
        elif status.more_conversations:
            sentence = words(
                "Showing {n} of {total:,} conversations, unfinished work first. For more:",
                n=len(status.conversations),
                total=status.total_conversations,
            )
            more = "status", *self._filters, *self._next_page
            yield from suggestion(sentence, [more], self._width, self._db)

    def _nothing(self) -> str:
        if self._status.page > 1:
            return self._words("There is nothing on this page.")
        return self._words("Nothing matches." if self._filters else "No requests yet.")

    def _conversation(self, conversation: ConversationStatus) -> Lines:
        words, inner = self._words, self._width - len(_MARGIN)
        yield from conversation_heading(conversation, words, self._width, self._db)
        if counts := _counts(conversation, words):
            yield from hang(_MARGIN, counts, self._width)
        if conversation.items:
            yield Text()
            yield from self._table.heading()
            yield from self._table.rows(conversation.items, conversation)
        else:
            yield from hang(_MARGIN, dim(self._nothing()), self._width)
        if conversation.more_items:
            more = "status", conversation.session_id, *self._filters
            only_finished = sum(conversation.counts.values()) <= min(
                len(conversation.items), MOST_COUNTED
            )
            more_lines = suggestion(
                words(
                    "Older finished work is left out. For more:"
                    if only_finished
                    else "Not everything is shown. For more:"
                ),
                [(*more, *self._next_page) if self._session_id else more],
                inner,
                self._db,
            )
            yield from indent(more_lines, _MARGIN)
        yield Text()
        yield from indent(self._grants(conversation, inner), _MARGIN)

    def _grants(self, conversation: ConversationStatus, width: int) -> Lines:
        words, session_id = self._words, conversation.session_id
        if conversation.grants:
            yield Text(words("Grants"), "dim underline")
        for grant in conversation.grants:
            yield from grant_line(grant, words, width)
        if conversation.more_grants:
            more = words("It has more grants:")
            yield from suggestion(more, [("grants", session_id)], width, self._db)
        if not conversation.grants:
            none = words("No source is allowed to ask. To see which could be:")
            yield from suggestion(none, [("sources", session_id)], width, self._db)


def conversation_heading(
    conversation: ConversationStatus, words: Words, width: int, db: str | None
) -> Lines:
    """Its name, whether it can receive, and what to type if it cannot."""
    mark = Text("○ ", "yellow") if conversation.unavailable else Text("● ", "green")
    [title] = clip(inline(conversation.title, "bold"), max(width // 2, 38))
    name = Text(conversation.session_id, "" if title else "bold")
    yield from hang(mark, dotted(title, name, advice.availability(conversation, words)), width)
    for command in advice.remedy(conversation):
        yield from indent(advice.prompt(command, width - 2, db), _MARGIN)


def _counts(conversation: ConversationStatus, words: Words) -> Text:
    parts = (
        Text(
            words(COUNTS[lane], n=f"{MOST_COUNTED}+" if n > MOST_COUNTED else n),
            STYLES.get(lane, ""),
        )
        for lane, n in conversation.counts.items()
        if n
    )
    return dotted(*parts)
