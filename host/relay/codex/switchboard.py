"""Sends each message of one connection where it belongs. Most pass straight through."""

import asyncio
from contextlib import suppress

from attrs import Factory, define

from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.program import require_version
from peerturn.executors.codex.protocol import Json
from peerturn.relay.codex.history import History
from peerturn.relay.codex.person import Message, Person
from peerturn.relay.codex.settings import Settings, read_config
from peerturn.relay.codex.thread import Thread
from peerturn.relay.codex.wire import Refused, Wire
from peerturn.relay.store import LazyStore

_OPENINGS = ("thread/start", "thread/resume", "thread/fork")
_READINGS = (
    "thread/read",
    "thread/turns/list",
    "thread/items/list",
    "thread/items/read",
    "thread/timeline/list",
)
_ENDINGS = ("thread/closed", "thread/archived", "thread/deleted")
_OF_THE_ACCOUNT = ("account/updated", "account/rateLimits/updated")
_CLOSE_SECONDS = 10.0
"""A server that has stopped answering must not keep the person from their shell."""


@define
class Sitting:
    """What lasts for as long as the UI runs, through each time that it connects."""

    store: LazyStore
    settings: Settings
    last_thread: Json | None = None
    unsent: dict[str, list[Message]] = Factory(dict)
    """By thread, the messages that were waiting when a server ended. The UI forgets them."""


class Switchboard:
    def __init__(self, wire: Wire, sitting: Sitting) -> None:
        self._wire = wire
        self._sitting = sitting
        self._history = History(wire, sitting.store)
        self._open: dict[str, Person] = {}
        self._leaving: dict[str, asyncio.Task[None]] = {}
        self.is_initialized = False

    async def hear_ui(self) -> None:
        async for message in self._wire.from_ui():
            self.from_ui(message)

    async def hear_server(self) -> None:
        async for message in self._wire.from_server():
            self._from_server(message)
        for thread_id, person in self._open.items():
            self._sitting.unsent[thread_id] = person.unsent
            person.thread.lose_server()
            self._leave(thread_id)

    async def close(self) -> None:
        if leaving := [self._leave(thread_id) for thread_id in self._open]:
            await asyncio.wait(leaving, timeout=_CLOSE_SECONDS)

    def from_ui(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        thread_id = params.get("threadId", "")
        if method == "thread/settings/update":
            self._sitting.settings.note(params)
        if method == "initialize":
            self._wire.reply_later(message, self._initialize(params))
        elif method == "config/read":
            self._wire.reply_later(message, read_config(self._wire, params))
        elif method in _OPENINGS:
            self._wire.reply_later(message, self._open_thread(method, params))
        elif method in _READINGS:
            self._wire.reply_later(message, self._read(method, params))
        elif thread_id not in self._open:
            self._wire.to_server(message)
        elif method == "thread/unsubscribe":
            self._wire.reply(message, {"status": "unsubscribed"})
            self._leave(thread_id)
        else:
            self._open[thread_id].take(message)

    def _from_server(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if person := self._open.get(params.get("threadId", "")):
            person.thread.hear(message)
            if method in _ENDINGS:
                self._leave(params["threadId"])
            return
        if method in _OF_THE_ACCOUNT:
            for person in self._open.values():
                person.thread.hear_of_account(message)
        self._wire.to_ui(message)

    async def _initialize(self, params: Json) -> Json:
        server = await self._wire.call("initialize", params)
        self.is_initialized = True
        try:
            require_version(server["userAgent"])
        except CodexFailed as error:
            raise Refused(str(error)) from None
        return server

    async def _open_thread(self, method: str, params: Json) -> Json:
        if leaving := self._leaving.get(params.get("threadId", "")):
            await leaving
        params = await self._sitting.settings.complete(self._wire, method, params)
        opened = await self._wire.call(method, params)
        thread = opened["thread"]
        if not (thread["ephemeral"] or thread.get("parentThreadId")):
            self._connect(thread | {name: opened[name] for name in ("cwd", "modelProvider")})
        return await self._history.rewrite(thread["id"], opened)

    def _connect(self, described: Json) -> None:
        thread_id, self._sitting.last_thread = described["id"], described
        if thread_id not in self._open:
            thread = Thread(self._wire, self._sitting.store, described)
            person = self._open[thread_id] = Person(self._wire, thread)
            for message in self._sitting.unsent.pop(thread_id, []):
                person.queue(Message(message.start))

    async def _read(self, method: str, params: Json) -> Json:
        page = await self._wire.call(method, params)
        return await self._history.rewrite(params["threadId"], page)

    def _leave(self, thread_id: str) -> asyncio.Task[None]:
        """The thread is heard until its Turn has ended, and only then let go."""

        async def let_go(closing: asyncio.Task[None]) -> None:
            await closing
            with suppress(Refused):
                await self._wire.call("thread/unsubscribe", {"threadId": thread_id})
            del self._open[thread_id], self._leaving[thread_id]

        if thread_id not in self._leaving:
            closing = self._open[thread_id].thread.leave()
            self._leaving[thread_id] = asyncio.create_task(let_go(closing))
        return self._leaving[thread_id]
