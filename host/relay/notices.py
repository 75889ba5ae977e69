"""Telling the person that an agent wants a grant, or that one has stopped applying."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from peerturn.handles.conversation import Conversation
from peerturn.machines.lifecycle.sources import Grant
from peerturn.relay import words

_AT_ONCE = 3

About = TypeVar("About")


class Notices:
    """Each thing is said once for as long as it stays true."""

    def __init__(self, command: Sequence[str], notify: Callable[[str], None]) -> None:
        self._command = command
        self._notify = notify
        self._told: dict[object, set[str]] = {}

    async def tell_of_sources(self, conversation: Conversation) -> None:
        sources = await asyncio.to_thread(conversation.sources, waiting=True)
        # One that it has allowed already was only waiting for it to be opened.
        covered = _covered(await asyncio.to_thread(conversation.grants)) if sources else set()
        waiting = {
            each.parent_request_id: each
            for each in sources
            if each.session_id != conversation.session_id
            and each.parent_request_id not in covered
            and not each.damaged
        }
        self._tell(conversation, words.wants_grant, waiting)

    async def tell_of_grants(self, conversation: Conversation) -> None:
        grants = await asyncio.to_thread(conversation.grants)
        covered = _covered(grants)
        uncovered = (each for each in grants if each.parent_request_id not in covered)
        suspended = {each.parent_request_id: each for each in uncovered if each.suspended}
        self._tell(conversation, words.suspended, suspended)

    def _tell(
        self,
        conversation: Conversation,
        wording: Callable[[About, Sequence[str]], str],
        by_source: Mapping[str, About],
    ) -> None:
        told, self._told[wording] = self._told.get(wording, set()), set(by_source)
        for source in [each for each in by_source if each not in told][-_AT_ONCE:]:
            allow = (*self._command, "allow", conversation.session_id, source)
            self._notify(wording(by_source[source], allow))


def _covered(grants: Sequence[Grant]) -> set[str]:
    return {each.parent_request_id for each in grants if each.current}
