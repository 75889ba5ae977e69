"""A runtime's calls that list what a store holds."""

from collections.abc import Sequence

from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.progress import Stage
from peerturn.machines.status import Status, StatusItem
from peerturn.machines.values.fields import (
    FLAG,
    PAGE_SIZE,
    ListOf,
    OneOf,
    Pattern,
    Whole,
)
from peerturn.persistence.readable import ReadableStore
from peerturn.reads import find, prefixes, sources, status
from peerturn.reads.queues import Queues

_REQUESTER = Pattern("[A-Za-z0-9._:/-]{1,361}", "GOAL/AGENT, or either part")
_STAGES = ListOf(OneOf(*Stage), 0, 100)
_PAGING = Whole(1, 1_000_000)


class Listing:
    """The part of `Runtime` that an overview needs.

    It imports nothing that writes, or that reads a brief, so an overview can start on it alone.
    """

    def __init__(self, store: ReadableStore) -> None:
        self._store = store

    def source(self, parent_request_id: str) -> Source:
        """Any source, open or closed."""
        with self._store.reading:
            return find.source(self._store, parent_request_id)[1]

    def item(self, name: str) -> StatusItem:
        """How a request or a Turn stands, as `status` lists it. `name` is its id or its key."""
        store = self._store
        with store.reading:
            return status.item(store, find.work(store, name)[-1], Queues(store))

    def sources(
        self,
        session_id: str | None = None,
        *,
        waiting: bool = False,
        newest_first: bool = False,
        limit: int | None = None,
        after: str | None = None,
    ) -> list[Source]:
        """The open sources that any conversation, or one, could allow. Oldest first.

        With `waiting`, only those that want a grant.
        """
        store = self._store
        with store.reading:
            known = None if session_id is None else find.conversation(store, session_id)
            return sources.page(
                store, limit, after, waiting=waiting, newest_first=newest_first, shown_to=known
            )

    def grants(
        self, session_id: str | None = None, *, lapsed: bool = False, limit: int = 100
    ) -> list[Grant]:
        """The first grants of one conversation or of all. Lapsed ones only with `lapsed`."""
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            if session_id is not None:
                find.conversation(self._store, session_id)
            return status.grants(
                self._store, session_id, limit, lapsed=FLAG.check("lapsed", lapsed)
            )

    def status(
        self,
        session_id: str | None = None,
        *,
        requester: str | None = None,
        stages: Sequence[Stage | str] = (),
        limit: int | None = None,
        page: int = 1,
        conversations: int = 5,
    ) -> Status:
        """One consistent page of the store, unfinished work first. It marks nothing.

        A page holds `conversations` with `limit` items each or, given a session, `limit` items
        of that one. `requester` is `GOAL/AGENT` or either part. A filter leaves out human Turns.
        """
        if requester is not None:
            _REQUESTER.check("requester", requester)
        if limit is not None:
            _PAGING.check("limit", limit)
        _PAGING.check("page", page)
        _PAGING.check("conversations", conversations)
        wanted = set(map(Stage, _STAGES.check("stages", stages)))
        with self._store.reading:
            return status.status(
                self._store, session_id, requester, wanted, limit, page, conversations
            )

    def resolve(self, kind: prefixes.Kind, prefix: str) -> str:
        """The one id that is `prefix` or starts with it, or `NotFound` or `InvalidInput`.

        For a Turn's key, a request's prefix serves too, with `/N` to name a revision.
        """
        with self._store.reading:
            return prefixes.resolve(self._store, kind, prefix)

    def complete(self, kind: prefixes.Kind, prefix: str, *, limit: int = 100) -> list[str]:
        """The first ids that start with `prefix`, each of which `resolve` takes."""
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            return prefixes.complete(self._store, kind, prefix, limit, pruned=False)

    def version(self) -> object:
        """A value that changes when any process commits. Asking takes microseconds."""
        return self._store.version()
