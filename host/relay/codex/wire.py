"""JSON-RPC between one connection of the UI's and its server, with calls of the relay's own."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Coroutine
from contextlib import suppress
from itertools import count
from typing import Any

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

from peerturn.executors.codex import errors
from peerturn.executors.codex.protocol import Json

_INVALID_REQUEST = -32600


class Refused(errors.Refused):
    """With the whole error, so that the UI can be given it as it came."""

    def __init__(self, message: str, code: int = _INVALID_REQUEST, data: object = None) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message, "data": data}


class ServerGone(Refused):
    def __init__(self) -> None:
        super().__init__("Codex's server has ended.")


class Wire:
    """Sending never waits, so that messages go out in the order in which they were decided."""

    def __init__(
        self, ui: ServerConnection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._ui = ui
        self._reader = reader
        self._writer = writer
        self._ids = (f"peerturn-{number}" for number in count())
        self._calls: dict[object, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_broken(self) -> bool:
        return self._writer.is_closing()

    async def from_ui(self) -> AsyncIterator[Json]:
        with suppress(ConnectionClosed):
            async for frame in self._ui:
                yield json.loads(frame)

    async def from_server(self) -> AsyncIterator[Json]:
        """All but the replies to `call`."""
        with suppress(ConnectionError):
            while (line := await self._reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if "method" in message or not (reply := self._calls.pop(message["id"], None)):
                    yield message
                elif not reply.cancelled():
                    reply.set_result(message)
                    await asyncio.sleep(0)  # The caller learns it before what came after it.
        self._writer.close()
        for reply in self._calls.values():
            if not reply.done():
                reply.set_exception(ServerGone())

    def to_ui(self, message: Json) -> None:
        if not self.is_broken:  # What the UI needs, it then reads from the next server.
            broadcast([self._ui], json.dumps(message))

    def to_server(self, message: Json) -> None:
        if not self.is_broken:
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def call(self, method: str, params: Json) -> Json:
        if self.is_broken:
            raise ServerGone
        call_id = next(self._ids)
        reply = self._calls[call_id] = asyncio.Future[Json]()
        self.to_server({"id": call_id, "method": method, "params": params})
        if error := (await reply).get("error"):
            raise Refused(error["message"], error["code"], error.get("data"))
        result: Json = reply.result()["result"]
        return result

    def reply(self, request: Json, outcome: Json | Refused) -> None:
        body = {"error": outcome.error} if isinstance(outcome, Refused) else {"result": outcome}
        self.to_ui({"id": request["id"], **body})

    def reply_later(self, request: Json, result: Awaitable[Json]) -> None:
        async def reply() -> None:
            try:
                self.reply(request, await result)
            except Refused as refusal:
                self.reply(request, refusal)

        self.in_background(reply())

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
