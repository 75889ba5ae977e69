"""A runtime's calls that only look."""

from collections.abc import Sequence

from peerturn.handles.conversation import Conversation
from peerturn.handles.requester import Requester
from peerturn.handles.resting import Rest
from peerturn.machines.errors import NotFound
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.progress import Stage
from peerturn.machines.records import RequestView, Turn
from peerturn.machines.status import Status, StatusItem
from peerturn.machines.values.fields import (
    FLAG,
    GOAL_ID,
    GOAL_INSTANCE_ID,
    ID,
    KEY,
    PAGE_SIZE,
    ListOf,
    OneOf,
    Pattern,
    Whole,
)
from peerturn.machines.values.parties import NAME
from peerturn.persistence.store import Store
from peerturn.reads import find, prefixes, records, sources, status
from peerturn.reads.queues import Queues
from peerturn.writes.holder import Holder

_REQUESTER = Pattern("[A-Za-z0-9._:/-]{1,361}", "GOAL/AGENT, or either part")
_STAGES = ListOf(OneOf(*Stage), 0, 100)
_PAGING = Whole(1, 1_000_000)


class Looking:
    """The part of `Runtime` that finds things. Nothing here marks anything."""

    _store: Store
    _holder: Holder

    def conversation(self, session_id: str) -> Conversation:
        with self._store.reading:
            find.conversation(self._store, session_id)
        return Conversation(self._holder, session_id)

    def conversations(
        self, *, native_thread: str | None = None, wanted_by: str | None = None
    ) -> list[Conversation]:
        """All of them, connected or not, by session id.

        Or only those on one native thread, or those that could allow the source `wanted_by`.
        """
        store = self._store
        with store.reading:
            if wanted_by is not None:
                session_ids = sources.wanted_conversations(store, wanted_by)
            elif native_thread is not None:
                session_ids = store.conversations.with_thread(
                    NAME.check("native_thread", native_thread)
                )
            else:
                session_ids = store.conversations.session_ids()
        return [Conversation(self._holder, session_id) for session_id in session_ids]

    def requester(
        self, goal_id: str, agent_id: str, *, goal_instance_id: str | None = None
    ) -> Requester:
        """A registered Agent in the lifetime named, or else in the latest that it joined."""
        check_requester(goal_id, agent_id, goal_instance_id)
        with self._store.reading:
            found = self._store.requesters.find(goal_id, agent_id, goal_instance_id)
        if found is None:
            raise NotFound(
                f"Agent {agent_id} is not registered in Goal {goal_id}. Check the ids, or register "
                "it (`peerturn source open` does)."
            )
        return Requester(self._store, *found)

    def source(self, parent_request_id: str) -> Source:
        """Any source, open or closed."""
        with self._store.reading:
            return find.source(self._store, parent_request_id)[1]

    def request(self, request_id: str) -> RequestView:
        """Any request, with its Turns' raw output. It marks nothing."""
        with self._store.reading:
            entries = find.request(self._store, request_id)
            return records.request(self._store, entries, outputs=True)

    def turn(self, key: str) -> Turn:
        with self._store.reading:
            return records.turn(self._store, find.turn(self._store, key))

    def item(self, name: str) -> StatusItem:
        """How a request or a Turn stands, as `status` lists it. `name` is its id or its key."""
        store = self._store
        with store.reading:
            return status.item(store, find.work(store, name)[-1], Queues(store))

    def wait(self, name: str, *, timeout: float | None) -> StatusItem:
        """`item`, once it has ended or needs its requester. Raises `TimeoutError`."""
        return self._rest(name, timeout).result()

    async def wait_async(self, name: str, *, timeout: float | None) -> StatusItem:
        return await self._rest(name, timeout).result_async()

    def sources(
        self,
        *,
        waiting: bool = False,
        newest_first: bool = False,
        limit: int | None = None,
        after: str | None = None,
    ) -> list[Source]:
        """Every requester's open sources, or those that want a grant. Oldest first."""
        with self._store.reading:
            return sources.page(
                self._store, limit, after, waiting=waiting, newest_first=newest_first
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

    def _rest(self, name: str, timeout: float | None) -> Rest[StatusItem]:
        names = [KEY.check("name", name)]
        return Rest(
            self._store, names, lambda each: find.work(self._store, each)[-1], self.item, timeout
        )


def check_requester(goal_id: str, agent_id: str, goal_instance_id: str | None) -> None:
    GOAL_ID.check("goal_id", goal_id)
    ID.check("agent_id", agent_id)
    if goal_instance_id is not None:
        GOAL_INSTANCE_ID.check("goal_instance_id", goal_instance_id)
