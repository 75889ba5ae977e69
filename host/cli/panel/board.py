"""The panel's lists, read from the store. Nothing here writes."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rich.text import Text

from peerturn.handles.listing import Listing
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.progress import Action
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.persistence.readable import ReadableStore
from peerturn.reads import find
from peerturn.render import rows
from peerturn.render.rows import Subject
from peerturn.render.words import Words, requester_name

CONVERSATIONS_AT_ONCE = 12
_MOST_SCANNED = 48
"""How many conversations it looks through for a place to start."""
# Ages move on, and a worker can die, with nothing committed.
_STALE_SECONDS = 5
MOST_SEARCHED = 500
"""How far down a queue, or a list of sources, a filter looks."""
_MOST_PRESSING_FIRST = (
    *(Action.APPROVE, Action.RELEASE, Action.RESUME, Action.RAISE_BUDGET, Action.FORCE_STOP),
    *(Action.END_CYCLE, Action.FREE_THREAD, Action.CONNECT, Action.RECOVER, Action.START_WORKER),
    Action.REVISE,
)


class Row(NamedTuple):
    key: str
    subject: Subject
    words: Words
    gone: bool = False
    """It is no longer in its list, and is shown only because the cursor is on it."""

    def draw(self, width: int) -> list[Text]:
        return rows.row(self.subject, self.words, width, time.time())


class Board:
    """Each list takes a filter and a limit. Reads are kept until `forget`."""

    def __init__(self, store: ReadableStore, words: Words) -> None:
        self._store, self._listing, self._words = store, Listing(store), words
        self.total_conversations = 0
        self.forget()

    def forget(self) -> None:
        self._seen, self._read_at = self._listing.version(), time.monotonic()
        self._status = cache(self._listing.status)
        self._titles = cache(self._read_titles)

    @property
    def is_stale(self) -> bool:
        """It raises if the store has gone, which nothing else would show."""
        self._store.require_in_place()
        is_old = time.monotonic() - self._read_at >= _STALE_SECONDS
        return is_old or self._listing.version() != self._seen

    def waiting(self, filter: str, limit: int) -> list[Row]:
        most = MOST_SEARCHED if filter else limit
        found = self._listing.sources(waiting=True, limit=most, newest_first=True)
        return self._rows(found, filter, limit)

    def conversations(self, filter: str, limit: int, keep: str | None) -> list[Row]:
        """`keep` is listed even when busier ones have pushed it off the page."""
        if filter:
            self.total_conversations = len(self._titles())
            named = [id for id, title in self._titles().items() if _matches(filter, id, title)]
            return self._rows(map(self.conversation, named[:limit]), "", limit)
        with self._store.reading:  # So that none moves from one page to another in between.
            found = [each for page in self._pages(limit) for each in page]
        if keep and all(c.session_id != keep for c in found):
            found += map(self.conversation, {keep} & {*self._listing.complete("session", keep)})
        return self._rows(found, "", len(found))

    def conversation(self, session_id: str, limit: int = 1) -> ConversationStatus:
        return self._status(session_id, limit=limit).conversations[0]

    def queue(self, session_id: str, filter: str, limit: int) -> list[Row]:
        found = self.conversation(session_id, MOST_SEARCHED if filter else limit).items
        return self._rows(found, filter, limit)

    def sources(self, session_id: str, filter: str, limit: int) -> list[Row]:
        """A conversation's grants, and then the other sources that it could allow."""
        most = MOST_SEARCHED if filter else limit
        given = self._listing.grants(session_id, limit=most)
        decided = {grant.parent_request_id for grant in given if grant.current}
        opened = self._listing.sources(session_id, limit=most + limit, newest_first=True)
        # Those that wait have a list of their own.
        others = [s for s in opened if not s.waiting and s.parent_request_id not in decided]
        return self._rows([*given, *others], filter, limit)

    def most_pressing(self) -> StatusItem | None:
        """From the first page that has anything for the owner to do."""
        for page in self._pages(_MOST_SCANNED):
            busy = [each for each in page if each.has_open_work]
            whole = (
                self.conversation(each.session_id, 10) if sum(each.counts.values()) > 1 else each
                for each in busy
            )
            found = [item for each in whole for item in each.items if not item.dismissed]
            asking = (item for act in _MOST_PRESSING_FIRST for item in found if act in item.actions)
            if (first := next(asking, None)) or len(busy) < len(page):
                return first
        return None

    def _pages(self, limit: int) -> Iterator[Sequence[ConversationStatus]]:
        """Conversations, the most urgent first. A longer list starts as a shorter one does."""
        for page in range(1, math.ceil(limit / CONVERSATIONS_AT_ONCE) + 1):
            status = self._status(limit=1, conversations=CONVERSATIONS_AT_ONCE, page=page)
            self.total_conversations = status.total_conversations
            yield status.conversations
            if not status.more_conversations:
                return

    def _read_titles(self) -> dict[str, str]:
        store = self._store
        with store.reading:
            every = store.conversations.session_ids()
            return {each: find.conversation(store, each).title for each in every}

    def _rows(self, found: Iterable[Subject], filter: str, limit: int) -> list[Row]:
        def is_wanted(subject: Subject) -> bool:
            return key_of(subject).startswith(filter) or _matches(filter, *self._searched(subject))

        listed = [each for each in found if not filter or is_wanted(each)]
        return [Row(key_of(each), each, self._words) for each in listed[:limit]]

    def _searched(self, subject: Subject) -> Iterable[str | None]:
        if not (isinstance(subject, StatusItem) and subject.request_id):
            yield key_of(subject)  # A request's id is hex, in which short words turn up by chance.
        if isinstance(subject, StatusItem):
            yield from (subject.message, self._words.name(subject.stage or "").plain)
            yield self._words.name(subject.turn_state or "").plain
        if isinstance(subject, Source | Grant):
            yield subject.purpose
        if not isinstance(subject, ConversationStatus) and subject.requester:
            yield requester_name(subject.requester)


def key_of(subject: Subject) -> str:
    """What stays the same about a row while its state moves on."""
    match subject:
        case ConversationStatus():
            return subject.session_id
        case StatusItem(request_id=None):
            return subject.turn_key or ""
        case StatusItem():
            return f"{subject.request_id}/{subject.revision}"
        case Grant(current=False):
            return f"{subject.parent_request_id}/{subject.id}"
    return subject.parent_request_id


def _matches(filter: str, *texts: str | None) -> bool:
    whole = " ".join(text or "" for text in texts).casefold()
    return all(word in whole for word in filter.casefold().split())
