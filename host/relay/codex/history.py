"""A thread's history as the UI reads it back, with peers' Turns as they were first shown."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from peerturn.executors.codex.opening import request_in
from peerturn.executors.codex.protocol import Json
from peerturn.relay.asked import Asked
from peerturn.relay.codex import shown
from peerturn.relay.codex.wire import Refused, Wire
from peerturn.relay.store import LazyStore


class History:
    """It rewrites replies in place."""

    def __init__(self, wire: Wire, store: LazyStore) -> None:
        self._wire = wire
        self._store = store

    async def rewrite(self, thread_id: str, reply: Json) -> Json:
        turns: dict[str, list[Json]] = {}
        for turn_id, item in _items(reply):
            turns.setdefault(turn_id, []).append(item)
        await asyncio.gather(
            *(
                self._rewrite_turn(thread_id, turn_id, items)
                for turn_id, items in turns.items()
                if any(map(_may_be_a_peers, items))
            )
        )
        return reply

    async def _rewrite_turn(self, thread_id: str, turn_id: str, items: list[Json]) -> None:
        brief = next(filter(shown.is_brief, items), None) or await self._brief(thread_id, turn_id)
        if not (brief and (asked := _asked(brief["output"]))):
            return
        asked = await self._store.look_up(asked)
        for item in items:
            if shown.is_brief(item):
                _replace(item, shown.label(item, asked.label))
            elif shown.is_speech(item) and not shown.is_progress(item):
                is_final = item.get("phase") != "commentary" and shown.is_answer(item)
                words = asked.conclusion(item["text"]) if is_final else ""
                _replace(item, shown.prose(words, item["id"]))

    async def _brief(self, thread_id: str, turn_id: str) -> Json | None:
        """A page can begin in the middle of a turn, and a summary leaves the brief out."""
        with suppress(Refused):
            start = {"threadId": thread_id, "turnId": turn_id, "limit": 5}
            page = await self._wire.call("thread/items/list", start)
            return next(filter(shown.is_brief, (each["item"] for each in page["data"])), None)
        return None


def _asked(output: str) -> Asked | None:
    last_part_of = request_in(output)
    return Asked(*last_part_of, purpose="a long request") if last_part_of else Asked.find(output)


def _items(reply: Json) -> Iterator[tuple[str, Json]]:
    """Each with its turn's id, from a thread, a page of turns or a page of items."""
    pages = [reply, reply.get("initialTurnsPage") or {}]
    entries = [entry for page in pages for entry in page.get("data", [])]
    for entry in [*reply.get("thread", {}).get("turns", []), *entries]:
        if "item" in entry and "turnId" in entry:
            yield entry["turnId"], entry["item"]
        for item in entry.get("items", []):
            yield entry["id"], item


def _may_be_a_peers(item: Json) -> bool:
    return shown.is_brief(item) or (shown.is_speech(item) and shown.is_answer(item))


def _replace(item: Json, other: Json) -> None:
    item.clear()
    item.update(other)
