"""A runtime's calls that only look."""

from peerturn.handles.conversation import Conversation
from peerturn.handles.listing import Listing
from peerturn.handles.requester import Requester
from peerturn.handles.resting import Rest
from peerturn.machines.errors import NotFound
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.records import RequestView, Turn
from peerturn.machines.status import StatusItem
from peerturn.machines.values.fields import (
    GOAL_ID,
    GOAL_INSTANCE_ID,
    ID,
    KEY,
)
from peerturn.machines.values.parties import NAME
from peerturn.persistence.store import Store
from peerturn.reads import find, records, sources
from peerturn.writes.holder import Holder


class Looking(Listing):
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

    def request(self, request_id: str) -> RequestView:
        """Any request, with its Turns' raw output. It marks nothing."""
        with self._store.reading:
            entries = find.request(self._store, request_id)
            return records.request(self._store, entries, outputs=True)

    def turn(self, key: str) -> Turn:
        with self._store.reading:
            return records.turn(self._store, find.turn(self._store, key))

    def timeline(self, request_id: str) -> list[Event]:
        """Every event of one request and of its grant, in order. A Turn's key serves too."""
        store = self._store
        with store.reading:
            entries = find.work(store, request_id, "request_id")
            grant = store.grants.find(entries[-1].source, entries[-1].address)
            last_events = [entry.last_event for entry in entries]
            return store.events.chains([grant.last_event if grant else 0, *last_events])

    def wait(self, name: str, *, timeout: float | None) -> StatusItem:
        """`item`, once it has ended or needs its requester. Raises `TimeoutError`."""
        return self._rest(name, timeout).result()

    async def wait_async(self, name: str, *, timeout: float | None) -> StatusItem:
        return await self._rest(name, timeout).result_async()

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
