"""The loopback HTTP host: an ASGI app, and a server for it. Needs the `http` extra."""

import os
import socket
from collections.abc import Mapping, Sequence
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from peerturn.handles.runtime import Runtime
from peerturn.machines import errors
from peerturn.machines.errors import InvalidInput, PeerturnError
from peerturn.transports import http_protocol, loopback, replies
from peerturn.transports.dispatcher import dispatch_async
from peerturn.transports.http_protocol import (
    MAX_BODY_BYTES,
    MEDIA_TYPE,
    PATH,
    REPLY_HEADER,
    Forbidden,
    InternalError,
)
from peerturn.transports.replies import Reply

__all__ = ["asgi_app", "listen", "serve"]

_CONFLICT = 409  # Every other failure is a sound operation that the store's state does not allow.
_STATUSES = {
    InvalidInput.code: 400,
    errors.GrantRequired.code: 403,
    errors.NotFound.code: 404,
    errors.Pruned.code: 410,
    errors.QueueFull.code: 429,
    errors.StoreError.code: 500,
    errors.UsageError.code: 500,
    errors.Busy.code: 503,
}


def asgi_app(runtime: Runtime, command: Sequence[str] = replies.COMMAND) -> Starlette:
    """An app that answers `POST /api/chat/collaboration`. Mount it at a loopback server's root.

    `command` is how an owner runs peerturn on this store.
    """

    async def collaborate(request: Request) -> Response:
        if refusal := _refuse_by_headers(request):
            return refusal
        try:
            body = await _body_within_limit(request)
        except ClientDisconnect:
            return _refusal(400, InvalidInput("The body was cut short. Send it again."))
        if body is None:
            too_long = InvalidInput(f"The body is over {MAX_BODY_BYTES:,} bytes. Shorten it.")
            return _refusal(413, too_long, {"Connection": "close"})  # The rest is never read.
        return await _answer(runtime, body, command)

    handlers: dict[Any, Any] = {HTTPException: _no_such_route, Exception: _host_raised}
    app = Starlette(
        routes=[Route(PATH, collaborate, methods=["POST"])], exception_handlers=handlers
    )
    app.router.redirect_slashes = False
    return app


def listen(host: str, port: int) -> socket.socket:
    """A socket that listens on a loopback address. Port 0 takes any free port."""
    ip = loopback.ip_of(host)
    if ip is None:
        raise InvalidInput("host must be a loopback address, such as 127.0.0.1 or ::1.")
    try:
        family = socket.AF_INET6 if ":" in ip else socket.AF_INET
        listener = socket.create_server((ip, port), family=family)
    except OSError as error:
        raise InvalidInput(
            f"Cannot listen on port {port} of {ip}: {os.strerror(error.errno or 0)}. "
            "Choose another port or address."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, each reply on a connection
    # that is kept alive waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(
    runtime: Runtime, listener: socket.socket, command: Sequence[str] = replies.COMMAND
) -> None:
    """Answers on a socket from `listen` until the process is interrupted or terminated."""
    config = uvicorn.Config(
        asgi_app(runtime, command),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        workers=1,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


def _refuse_by_headers(request: Request) -> Response | None:
    # A host that mounts the app may listen more widely than it should.
    if request.client and not loopback.ip_of(request.client.host):
        return _refusal(403, Forbidden("Only this machine may call. Connect over loopback."))
    # A web page can reach loopback too: under its own name by DNS rebinding, or across origins.
    if not loopback.address_of(request.headers.get("host", "")):
        return _refusal(403, Forbidden("Host is foreign. Use a loopback address or localhost."))
    if "origin" in request.headers:
        return _refusal(403, Forbidden("A browser may not call. Send no Origin header."))
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != MEDIA_TYPE:
        return _refusal(415, InvalidInput(f"The body must be JSON. Send it as {MEDIA_TYPE}."))
    return None


async def _body_within_limit(request: Request) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


async def _answer(runtime: Runtime, body: bytes, command: Sequence[str]) -> Response:
    """A write waits in the writer's queue and holds no thread, so reads never starve."""
    try:
        ref, operation, given = http_protocol.unpack(runtime.id, body)
        requester = await run_in_threadpool(
            runtime.requester, ref.goal_id, ref.agent_id, goal_instance_id=ref.goal_instance_id
        )
    except PeerturnError as error:
        reply = replies.failure(error)
    else:
        reply = await dispatch_async(requester, operation, given, command)
        if reply["ok"]:
            return _response(202 if operation == "request" else 200, reply)
    return _response(_STATUSES.get(reply["code"], _CONFLICT), reply)


def _response(status: int, reply: Reply, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse(reply, status, {REPLY_HEADER: "1", **(headers or {})})


def _refusal(
    status: int, error: PeerturnError, headers: Mapping[str, str] | None = None
) -> Response:
    return _response(status, replies.failure(error), headers)


async def _no_such_route(_: Request, error: HTTPException) -> Response:
    wrong = InvalidInput(f"{error.detail}. Use POST {PATH}.")
    return _refusal(error.status_code, wrong, error.headers)


async def _host_raised(_: Request, __: Exception) -> Response:
    """Starlette raises the exception again afterwards, for the server to log."""
    return _refusal(
        500, InternalError("The host raised an error. See its log, then retry the same operation.")
    )
