"""A small chat host on Starlette: streamed replies, attachments, Stop, approvals and grants.

    python asyncio_host.py chat.db 8000
    curl -X PUT localhost:8000/chats/billing
    curl -N localhost:8000/chats/billing/feed &
    curl -X PUT localhost:8000/chats/billing/turns/message-1 -d '{"text": "Hello"}'

It has no accounts, so it listens only on loopback. Agents ask through the same file, with
`peerturn --db chat.db ask QUESTION` for one. It needs the `http` extra.
"""

import asyncio
import json
import socket
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from peerturn import (
    AsyncExecutor,
    AsyncWorker,
    Claim,
    Conversation,
    Identity,
    Interrupted,
    InvalidInput,
    NotFound,
    PeerturnError,
    Runtime,
    testing,
)
from peerturn.render import to_json


async def call_model(prompt: str, attachment: object) -> AsyncIterator[str]:
    """Stands where your model goes."""
    seen = f" I have read {attachment}." if attachment else ""
    for word in f"You said: {prompt}{seen}".split():
        await asyncio.sleep(0.02)
        yield f"{word} "


class Feeds:
    """What each open browser tab is yet to be sent. Nothing here is worth storing."""

    def __init__(self) -> None:
        self.tabs: defaultdict[str, set[asyncio.Queue[object]]] = defaultdict(set)

    def send(self, chat: str, **news: object) -> None:
        for tab in self.tabs[chat]:
            tab.put_nowait(news)

    async def listen(self, chat: str) -> AsyncIterator[str]:
        self.tabs[chat].add(tab := asyncio.Queue[object]())
        try:
            yield ": listening\n\n"
            while news := await tab.get():
                yield f"data: {json.dumps(news)}\n\n"
        finally:
            self.tabs[chat].remove(tab)

    def end(self) -> None:
        for tabs in self.tabs.values():
            for tab in tabs:
                tab.put_nowait(None)


class Assistant(AsyncExecutor):
    """Runs each Turn, whether a person or an agent queued it. Stop cancels `run`."""

    def __init__(self, feeds: Feeds) -> None:
        self.feeds = feeds
        self.approvals: dict[tuple[str, str], asyncio.Future[bool]] = {}

    async def run(self, claim: Claim) -> str:
        if claim.request_id:  # A real model is given `model_input` and `response_schema`.
            return testing.answer(claim, f"Looked into: {claim.turn.message}")
        if "deploy" in claim.model_input and not await self.may("deploy", claim):
            return "I did not deploy."
        reply = ""
        try:
            async for word in call_model(claim.model_input, claim.data):
                reply += word
                self.feeds.send(claim.session_id, turn=claim.turn.key, word=word)
        except asyncio.CancelledError:
            raise Interrupted(partial_reply=reply) from None
        await claim.report_async({"words": len(reply.split())})
        return reply

    async def may(self, action: str, claim: Claim) -> bool:
        asked = claim.session_id, claim.turn.key
        self.approvals[asked] = answer = asyncio.Future[bool]()
        try:
            async with claim.waiting(f"May I {action}?"):
                self.feeds.send(claim.session_id, turn=claim.turn.key, approve=action)
                return await answer
        finally:
            del self.approvals[asked]


class ChatHost:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.feeds = Feeds()
        self.assistant = Assistant(self.feeds)

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        announcing = asyncio.create_task(self.announce())
        async with AsyncWorker(self.runtime, self.assistant, turn_timeout=600):
            yield
        announcing.cancel()

    async def announce(self) -> None:
        """Tells the tabs of every Turn's progress, whichever process made it."""
        latest = self.runtime.latest_events(1)
        async for event in self.runtime.follow_async(latest[0].seq if latest else None):
            if event.machine == "turn" and event.session_id:
                self.feeds.send(event.session_id, turn=event.entity_id, state=event.dest)

    def chat(self, request: Request) -> Conversation:
        return self.runtime.conversation(request.path_params["chat"])

    async def open(self, request: Request) -> Response:
        chat = request.path_params["chat"]
        identity = Identity("chat-host", "owner", "private", "home", "codex", chat)
        await self.runtime.connect_async(chat, identity, title=chat)
        return Response(status_code=204)

    async def transcript(self, request: Request) -> Response:
        return JSONResponse(to_json(self.chat(request).transcript()))

    async def feed(self, request: Request) -> Response:
        news = self.feeds.listen(self.chat(request).session_id)
        return StreamingResponse(news, media_type="text/event-stream")

    async def say(self, request: Request) -> Response:
        """The client picks the key, so sending a message again never runs it again."""
        sent, key = await _fields(request), request.path_params["key"]
        text, attachment = sent.get("text", ""), sent.get("attachment")
        turn = await self.chat(request).submit_async(text, key=key, data=attachment)
        return JSONResponse({"state": turn.state}, 202)

    async def stop(self, request: Request) -> Response:
        turn = await self.chat(request).stop_async(request.path_params["key"])
        return JSONResponse({"state": turn.state})

    async def approve(self, request: Request) -> Response:
        approved = (await _fields(request)).get("approved") is True
        asked = request.path_params["chat"], request.path_params["key"]
        if (answer := self.assistant.approvals.get(asked)) is None or answer.done():
            raise HTTPException(404, "This Turn is not waiting for an approval.")
        answer.set_result(approved)
        return Response(status_code=204)

    async def askers(self, request: Request) -> Response:
        return JSONResponse(to_json(self.chat(request).sources(waiting=True)))

    async def allow(self, request: Request) -> Response:
        await self.chat(request).allow_async(request.path_params["source"], turns_per_hour=30)
        return Response(status_code=204)

    async def revoke(self, request: Request) -> Response:
        await self.chat(request).revoke_async(request.path_params["source"])
        return Response(status_code=204)


async def _fields(request: Request) -> dict[str, Any]:
    try:
        return {**await request.json()}
    except (TypeError, ValueError):
        raise HTTPException(400, "The body must be a JSON object.") from None


async def _refuse(_: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InvalidInput) else 404 if isinstance(error, NotFound) else 409
    return JSONResponse({"error": str(error)}, status)


def make_app(host: ChatHost) -> Starlette:
    # A page from elsewhere cannot send PUT or DELETE, nor pass the check of the host's name.
    return Starlette(
        routes=[
            Route("/chats/{chat}", host.open, methods=["PUT"]),
            Route("/chats/{chat}", host.transcript),
            Route("/chats/{chat}/feed", host.feed),
            Route("/chats/{chat}/turns/{key}", host.say, methods=["PUT"]),
            Route("/chats/{chat}/turns/{key}", host.stop, methods=["DELETE"]),
            Route("/chats/{chat}/turns/{key}/approval", host.approve, methods=["PUT"]),
            Route("/chats/{chat}/askers", host.askers),
            Route("/chats/{chat}/grants/{source}", host.allow, methods=["PUT"]),
            Route("/chats/{chat}/grants/{source}", host.revoke, methods=["DELETE"]),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])],
        exception_handlers={PeerturnError: _refuse},
        lifespan=host.lifespan,
    )


def serve(host: ChatHost, port: int) -> None:
    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            host.feeds.end()  # It waits for every open response.
            await super().shutdown(sockets)

    Server(uvicorn.Config(make_app(host), port=port)).run()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python asyncio_host.py STORE PORT")
    with Runtime(sys.argv[1]) as opened, suppress(KeyboardInterrupt):
        serve(ChatHost(opened), int(sys.argv[2]))
