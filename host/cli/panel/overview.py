"""The panel's screen: four lists, the details of the row under the cursor, and the keys."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.events import ScreenResume
from textual.geometry import Size
from textual.screen import Screen

from peerturn.cli.context import Options
from peerturn.cli.panel.board import CONVERSATIONS_AT_ONCE, Board, key_of
from peerturn.cli.panel.boxes import Box, Group, Strap
from peerturn.cli.panel.deeds import Deed, at_hand
from peerturn.cli.panel.keys import SCROLLING, Hint, bindings, key_hints
from peerturn.cli.panel.looks import HEIGHTS, WIDTHS, classes_for
from peerturn.cli.panel.widgets import Page, Pane
from peerturn.machines.errors import PeerturnError
from peerturn.machines.status import ConversationStatus
from peerturn.persistence.readable import ReadableStore
from peerturn.render.layout import Lines, View, dim, dotted, excerpt, warning
from peerturn.render.rows import ROW_HEIGHT
from peerturn.render.words import Words

if TYPE_CHECKING:
    from peerturn.cli.panel.doer import Doer

_POLL_SECONDS = 0.2


class Overview(Screen[None], inherit_bindings=False, inherit_css=False):
    AUTO_FOCUS = ""
    BLANK = True
    HORIZONTAL_BREAKPOINTS = WIDTHS
    VERTICAL_BREAKPOINTS = HEIGHTS
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        {
            **SCROLLING,
            **{str(number + 1): f"go({number})" for number in range(4)},
            **{key: f"deed('{key}')" for key in "ardspuit"},
            "tab,right,l": "next(1)",
            "shift+tab,left,h": "next(-1)",
            "enter": "expand",
            "escape": "back",
            "slash": "filter",
            "question_mark": "help",
            "q": "leave",
        }
    )

    def __init__(self, store: ReadableStore, options: Options, words: Words, size: Size) -> None:
        # Textual would add these only after it had drawn everything once without them.
        super().__init__(classes=classes_for(size))
        self._options, self._words = options, words
        self._board = Board(store, words)
        unmatched = words("Nothing matches.")
        self.waiting = Pane(words("No source is waiting."), unmatched, id="waiting")
        self.conversations = Pane(
            words("None yet. Start one: peerturn codex"),
            unmatched,
            id="conversations",
            page=CONVERSATIONS_AT_ONCE,
        )
        self.sources = Pane(words("No source is open."), unmatched, id="sources")
        self.queue = Pane(words("No requests yet."), unmatched, id="queue")
        self._titles = {
            self.waiting: words("Waiting for you"),
            self.conversations: words("Conversations"),
            self.sources: words("Sources and grants"),
            self.queue: words("Queue"),
        }
        self._panes = list(self._titles)
        self._details = Page(id="details")
        self._top, self._news, self._keys = Strap(id="top"), Strap(id="news"), Strap(id="keys")
        lists = Group(self.waiting, self.conversations, self.sources, id="lists")
        self._body = Group(lists, Group(self.queue, self._details, id="work"), id="body")
        self.pane = self.conversations
        self._expanded = self._cannot_read = False
        self.placed = asyncio.Event()
        """The lists have been read, and the cursor put where it starts."""
        self._session_id: str | None = None
        self._detailed: object = None

    def compose(self) -> ComposeResult:
        yield from (self._top, self._body, self._news, self._keys)

    def on_mount(self) -> None:
        self.placed.set()  # First, so that an error below strands nobody. None wakes until the end.
        with self._reporting():
            self._read_waiting()
            self._go_where_needed()
        self._show_frames()

    def complete(self) -> None:
        """Adds the details once the lists are drawn, since they need the rest of the library."""
        self._show()
        self.set_interval(_POLL_SECONDS, self._poll)
        # Or else the first key to reach a conclusion would wait for it.
        self.set_timer(_POLL_SECONDS, partial(import_module, "peerturn.render.markdown"))

    @cached_property
    def _doer(self) -> "Doer":
        from peerturn.cli.panel.doer import Doer

        return Doer(self, self._options, self._words, self._report)

    def on_unmount(self) -> None:
        self._doer.details.close()

    def on_screen_resume(self, event: ScreenResume) -> None:
        event.refresh_styles = False  # Mounting has just applied them.

    def _go_where_needed(self) -> None:
        if item := self._board.most_pressing():
            self._session_id = item.session_id  # So that it is listed, even from a later page.
        self._read_conversations()
        self.conversations.choose(self._session_id)
        self._read_conversation()
        if item:
            self.queue.choose(key_of(item))
            self.pane = self.queue
        if self.waiting.rows:
            self.pane = self.waiting

    # Following the store

    def _poll(self) -> None:
        try:
            if self._board.is_stale or self._cannot_read:
                self._read()
                self._show()
        except PeerturnError as error:
            self._cannot_read = True
            self._news.show(warning(str(error)).lines)
        else:
            if self._cannot_read:
                self._cannot_read = False
                self._news.show(lambda _: ())

    def _read(self, *, hold: bool = True) -> None:
        self._board.forget()
        self._read_waiting(hold=hold)
        self._read_conversations(hold=hold)
        self._read_conversation(hold=hold)

    def _read_waiting(self, *, hold: bool = True) -> None:
        pane = self.waiting
        pane.fill(self._board.waiting(pane.filter, pane.limit), hold=hold and self.pane is pane)

    def _read_conversations(self, *, hold: bool = True) -> None:
        pane = self.conversations
        rows = self._board.conversations(pane.filter, pane.limit, self._session_id)
        pane.fill(rows, hold=hold or self.pane is not pane)

    def _read_conversation(self, *, hold: bool = True) -> None:
        row = self.conversations.row
        before, self._session_id = self._session_id, row.key if row and not row.gone else None
        for pane, read in (self.sources, self._board.sources), (self.queue, self._board.queue):
            if self._session_id != before:
                pane.reset()
            rows = read(self._session_id, pane.filter, pane.limit) if self._session_id else []
            pane.fill(rows, hold=hold and self.pane is pane)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except PeerturnError as error:
            self._news.show(warning(str(error)).lines)

    def _report(self, outcome: View) -> None:
        """What the owner has just done. A row that it removed need not wait under the cursor."""
        self._news.show(outcome.lines)
        with self._reporting():
            self._read(hold=self._expanded)
        self._show()

    # Drawing

    def _show(self) -> None:
        row = self.pane.row
        view = self._doer.details.of(row.subject) if row else None
        self._details.show(view, from_top=self._detailed != (detailed := row and row.key))
        self._detailed = detailed
        self._show_frames()

    def _show_frames(self) -> None:
        conversation = self._conversation
        for number, (pane, title) in enumerate(self._titles.items(), 1):
            pane.set_class(pane is self.pane, "-active")
            of = conversation if pane in (self.sources, self.queue) else None
            name = excerpt(of.title or of.session_id) if of else None
            wanted = excerpt(f"/{pane.filter}", "yellow") if pane.filter else None
            pane.label(dotted(Text(f"{number} {title}"), wanted, name))
        self._body.set_class(self._expanded, "-expanded")
        self._details.set_class(self._expanded, "-active")
        self._details.label(Text(self._words("Details")))
        self._top.show(self._draw_top)
        self._keys.show(partial(key_hints, self._hints()))

    def _draw_top(self, width: int) -> Lines:
        words, total = self._words, self._board.total_conversations
        title = Text.assemble(("peerturn", "bold blue"), "  ", words("Collaboration requests"))
        count = dim(words("{n:,} conversation" if total == 1 else "{n:,} conversations", n=total))
        yield Text.assemble(title, " " * max(width - title.cell_len - count.cell_len, 1), count)

    def _hints(self) -> list[Hint]:
        words = self._words
        hints = [(key, deed.label, f"deed('{key}')") for key, deed in self._at_hand().items()]
        if self._expanded or self.pane.filter:
            hints.append(("esc", words("Back"), "back"))
        elif self.pane.row:
            hints.append(("enter", words("Expand"), "expand"))
        return [*hints, ("?", words("Help"), "help"), ("q", words("Quit"), "leave")]

    @property
    def _conversation(self) -> ConversationStatus | None:
        row = self.conversations.row
        subject = row.subject if row and not row.gone else None
        return subject if isinstance(subject, ConversationStatus) else None

    def _at_hand(self) -> dict[str, Deed]:
        row = self.pane.row
        subject = row.subject if row and not row.gone else None
        about = self._conversation, self._words
        deeds = {d.key: d for d in at_hand(subject, *about, waiting=self.pane is self.waiting)}
        # A source that arrives takes no cursor, but `a` reaches it from a row with no use for `a`.
        newest = next((each.subject for each in self.waiting.rows if not each.gone), None)
        if newest and "a" not in deeds and self.pane is not self.waiting:
            allow = next(at_hand(newest, *about, waiting=True))
            return {"a": allow._replace(label=self._words("Allow a waiting source")), **deeds}
        return deeds

    # Keys and clicks

    def _moved(self) -> None:
        self._news.show(lambda _: ())
        if self.pane is self.conversations:
            with self._reporting():
                self._read_conversation()
        self._show()

    def action_move(self, steps: int) -> None:
        if self._expanded:
            self._details.move(steps)
        else:
            self.pane.move(steps)
            self._moved()

    def action_turn(self, pages: int) -> None:
        box, height = (self._details, 1) if self._expanded else (self.pane, ROW_HEIGHT)
        self.action_move(pages * max((box.size.height - 1) // height, 1))

    def action_go(self, number: int) -> None:
        self.pane, self._expanded = self._panes[number], False
        self._moved()

    def action_next(self, step: int) -> None:
        self.action_go((self._panes.index(self.pane) + step) % len(self._panes))

    def action_expand(self) -> None:
        self._expanded = not self._expanded and self.pane.row is not None
        self._show_frames()

    def action_back(self) -> None:
        if self._expanded:
            self.action_expand()
        else:
            self._filter("")

    async def action_filter(self) -> None:
        self._expanded = False
        await self._doer.filter(self._titles[self.pane], self.pane.filter, self._filter)

    def _filter(self, text: str) -> None:
        self.pane.filter = text.strip()
        with self._reporting():
            self._read(hold=False)
        self._show()

    async def action_deed(self, key: str) -> None:
        if deed := self._at_hand().get(key):
            with self._reporting():
                await deed.begin(self._doer)

    async def action_help(self) -> None:
        await self._doer.help()

    def action_leave(self) -> None:
        self.app.exit()

    def on_box_clicked(self, event: Box.Clicked) -> None:
        if event.twice:  # The first click chose the row, and may have moved another under this one.
            self.action_expand()
        elif isinstance(event.box, Pane):
            self.pane, line = event.box, event.line
            if line is not None and line // ROW_HEIGHT < len(self.pane.rows):
                self.pane.move(line // ROW_HEIGHT - self.pane.index)
            self._moved()

    def on_pane_near_end(self) -> None:
        with self._reporting():
            self._read()
            self._show()
