"""JSON-RPC in lines. What is passed on goes as the bytes that came."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, Protocol, TypeVar

from peerturn.machines.errors import InvalidInput

LONGEST_LINE = 2**28

_DEEPEST = 100
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<opens>[\[{])|(?P<closes>[\]}])')

Json = dict[str, Any]
Kind = TypeVar("Kind", str, dict[str, Any], list[Any])


def dig(value: object, kind: type[Kind], *path: str) -> Kind:
    """What lies at `path` if it is of that kind, and otherwise an empty one."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()


def _read(text: str) -> object:
    """A model chooses how deep a tool's input goes, and must not get it past the guard unread."""
    try:
        return json.loads(text)
    except RecursionError:
        return json.loads("null".join(_shallow_parts(text)))


def _shallow_parts(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token["opens"] and (depth := depth + 1) == _DEEPEST:
            yield text[start : token.start()]
        elif token["closes"] and (depth := depth - 1) == _DEEPEST - 1:
            start = token.end()
    yield text[start:]


class Message:
    """One line. If it is no JSON object it has no parts, and so is passed on like any other."""

    def __init__(self, line: bytes) -> None:
        self.line = line
        self.body: Json = {}
        with suppress(ValueError, RecursionError):
            self.body = dig(_read(line.decode(errors="replace")), dict)
        self.method = dig(self.body, str, "method")
        self.params = dig(self.body, dict, "params")
        self.session_id = dig(self.params, str, "sessionId")
        identifier = self.body.get("id")
        self.id = identifier if isinstance(identifier, str | int | float) else None

    @classmethod
    def of(cls, **parts: object) -> "Message":
        return cls(json.dumps({"jsonrpc": "2.0", **parts}).encode() + b"\n")

    @property
    def result(self) -> Json:
        return dig(self.body, dict, "result")

    @property
    def failed(self) -> bool:
        return self.body.get("error") is not None

    def reply(self, **parts: object) -> "Message":
        return self.of(id=self.id, **parts)


class OnResponse(Protocol):
    def __call__(self, response: Message, /) -> object: ...


class Pipe:
    """One side of the relay: the editor, or the agent."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._ids = count()
        self.awaited: dict[object, OnResponse] = {}
        """What to do with the response to a request, by its id, in place of passing it on."""

    async def __aiter__(self) -> AsyncIterator[Message]:
        try:
            while line := await self._reader.readline():
                yield Message(line)
        except ConnectionError:
            return
        except ValueError:
            raise InvalidInput(
                f"A message is over the limit of {LONGEST_LINE:,} bytes. Send less at a time."
            ) from None

    def send(self, message: Message) -> None:
        if not self._writer.is_closing():
            self._writer.write(message.line)

    def call(self, request: Message, then: OnResponse) -> None:
        """`then` gets the response before the next line is read."""
        self.awaited[request.id] = then
        self.send(request)

    def own_request(self, method: str, params: Json) -> Message:
        return Message.of(id=f"peerturn-{next(self._ids)}", method=method, params=params)

    async def drain(self) -> None:
        with suppress(ConnectionError):
            await self._writer.drain()
