"""The store at a glance: each conversation, its work and its grants."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from peerturn.machines.status import MOST_COUNTED, ConversationStatus, Status, StatusItem
from peerturn.render.advice import suggestion
from peerturn.render.conversation import conversation_heading, counts
from peerturn.render.grants import grant_line, waiting_lines
from peerturn.render.items import ItemTable
from peerturn.render.layout import Lines, View, dim, dotted, hang, indent, wrap
from peerturn.render.words import Words

if TYPE_CHECKING:
    from peerturn.machines.records import RequestView

_MARGIN = "  "
_FEWER_ROWS = 20, 10, 5, 3, 2, 1, 0
_FULL_PAGE = 20


def status_table(
    views: Iterable["RequestView"],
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
    height: int | None = None,
) -> View:
    """A page of `Runtime.status`.

    Its commands name the store `db`. Those that lead to more pages repeat `session_id` and the
    command-line options `filters`. To fit `height` lines it leaves out finished work, and then the
    end of each queue, so that every conversation stays in sight.
    """
    words = Words(lang)

    def draw(width: int) -> Iterable[Text]:
        items = [item for each in status.conversations for item in each.items]
        table = ItemTable(items, words, width, time.time() if now is None else now, db)
        panel = _Panel(status, table, words, width, db, session_id, tuple(filters))
        lines = list(panel.lines())
        for most_rows in _FEWER_ROWS:
            if height is not None and len(lines) > height:
                lines = list(panel.lines(most_rows))
        return lines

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

    def lines(self, most_rows: int | None = None) -> Lines:
        """With `most_rows`, each conversation has only that many, all of them unfinished."""
        status, words = self._status, self._words
        page = dim(words("page {n}", n=status.page)) if status.page > 1 else None
        yield from wrap(dotted(Text(words("Collaboration requests"), "bold"), page), self._width)
        if status.waiting:
            yield from self._waiting(most_rows)
        for conversation in status.conversations:
            yield Text()
            yield from self._heading(conversation)
            if most_rows is None:
                yield from self._whole(conversation)
            else:
                unfinished = [
                    item for item in conversation.items if item.actions and not item.dismissed
                ]
                yield from self._table.rows(unfinished[:most_rows], conversation)
        if ending := list(self._ending()):
            yield Text()
            yield from ending

    def _waiting(self, most_rows: int | None) -> Lines:
        status, words = self._status, self._words
        shown = status.waiting[: None if most_rows is None else max(most_rows, 1)]
        yield Text()
        yield Text(words("Waiting for you"), "bold yellow")
        for source in shown:
            yield from waiting_lines(source, words, self._width, self._db)
        if status.more_waiting or shown != status.waiting:
            more = words("More are waiting. To go through them:")
            yield from suggestion(more, [("allow",)], self._width, self._db)

    def _ending(self) -> Lines:
        status, words = self._status, self._words
        if not status.total_conversations:
            begin = [("codex",), ("connect", "SESSION", "--thread", "THREAD")]
            sentence = words("No conversation is connected yet. Start one, or connect one:")
            yield from suggestion(sentence, begin, self._width, self._db)
        elif not status.conversations:
            yield from wrap(dim(self._nothing(paged=True)), self._width)
        elif status.more_conversations:
            sentence = words(
                "Showing {n} of {total:,} conversations, unfinished work first. For more:",
                n=len(status.conversations),
                total=status.total_conversations,
            )
            more = "status", *self._filters, *self._next_page
            yield from suggestion(sentence, [more], self._width, self._db)

    def _nothing(self, *, paged: bool) -> str:
        if paged and self._status.page > 1:
            return self._words("There is nothing on this page.")
        filtered = {"--requester", "--stage"} & {*self._filters}
        return self._words("Nothing matches." if filtered else "No requests yet.")

    def _heading(self, conversation: ConversationStatus) -> Lines:
        yield from conversation_heading(conversation, self._words, self._width, self._db)
        if counted := counts(conversation, self._words):
            yield from hang(_MARGIN, dotted(*counted), self._width)

    def _whole(self, conversation: ConversationStatus) -> Lines:
        inner = self._width - len(_MARGIN)
        if conversation.items:
            yield Text()
            yield from self._table.heading()
            yield from self._table.rows(conversation.items, conversation)
        else:
            nothing = self._nothing(paged=self._session_id is not None)
            yield from hang(_MARGIN, dim(nothing), self._width)
        if conversation.more_items:
            yield from indent(self._more(conversation, inner), _MARGIN)
        yield Text()
        yield from indent(self._grants(conversation, inner), _MARGIN)

    def _more(self, conversation: ConversationStatus, width: int) -> Lines:
        shown = len(conversation.items)
        command = "status", conversation.session_id, *self._filters
        if self._session_id:
            command += self._next_page
        elif "--limit" in self._filters or shown >= _FULL_PAGE:  # Its own first page is this one.
            command += "--page", "2"
        sentence = self._words(
            "Older finished work is left out. For more:"
            if sum(conversation.counts.values()) <= min(shown, MOST_COUNTED)
            else "Not everything is shown. For more:"
        )
        return suggestion(sentence, [command], width, self._db)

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
