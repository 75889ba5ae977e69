"""Telling the person that an agent wants a grant, or that one has stopped applying."""

import asyncio
from collections.abc import Callable

from peerturn.handles.conversation import Conversation
from peerturn.machines.lifecycle.states import GrantState
from peerturn.relay import words
from peerturn.relay.store import LazyStore

_SOURCES_AT_ONCE = 3


class Notices:
    """Each thing is said once for as long as it stays true."""

    def __init__(self, store: LazyStore, notify: Callable[[str], None]) -> None:
        self._store = store
        self._notify = notify
        self._waiting: set[str] = set()
        self._left_behind: set[str] = set()

    async def tell_of_grants(self, conversation: Conversation) -> None:
        grants = await asyncio.to_thread(conversation.grants)
        allowed = {each.parent_request_id for each in grants if each.state is GrantState.ALLOWED}
        left_behind = allowed - {each.parent_request_id for each in grants if each.current}
        if left_behind - self._left_behind:
            command = (*self._store.command, "grants", conversation.session_id)
            self._notify(words.grants_left_behind(command))
        self._left_behind = left_behind

    async def tell_of_sources(self, conversation: Conversation) -> None:
        session_id = conversation.session_id
        sources = await asyncio.to_thread(conversation.sources, waiting=True)
        others = (each for each in sources if each.session_id != session_id)
        waiting = {each.parent_request_id: each for each in others}
        for key in [each for each in waiting if each not in self._waiting][-_SOURCES_AT_ONCE:]:
            allow = (*self._store.command, "allow", session_id, key)
            self._notify(words.wants_grant(waiting[key], allow))
        self._waiting = set(waiting)
