"""Each entry point as one function, `call(operation, parameters) -> reply`, over real processes."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal

from peerturn import Runtime, testing
from peerturn.transports import http_client
from peerturn.transports.dispatcher import dispatch

WHO = ["--goal-id", "source-goal", "--agent-id", "requester"]
PATH = "/api/chat/collaboration"
COLLABORATE = "original_conversation_collaboration"
PAST_EVERY_RESULT = "9" * 18


def peerturn(path, *arguments):
    return [sys.executable, "-m", "peerturn", "--db", str(path), *map(str, arguments)]


def request_parameters(scene, operation_id="op-1", **changes):
    return {
        "parent_request_id": scene.parent_request_id,
        "recipient": scene.recipient.to_json(),
        "operation_id": operation_id,
        "brief": testing.brief().to_json() | changes,
    }


def inbox_arguments(operation, parameters):
    if operation in ("discover", "request", "control"):
        flags = ["--conversation-operation", operation, "--conversation-file", "-"]
        return ["original-conversation", *flags]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
    return ["acknowledge-return" if operation == "consume" else operation, *flags]


@contextmanager
def in_process(path):
    with Runtime(path) as runtime:
        requester = runtime.requester("source-goal", "requester")
        yield lambda *asked: json.loads(json.dumps(dispatch(requester, *asked)))


@contextmanager
def by_command(path, *flags, env=None):
    def call(operation, parameters):
        done = subprocess.run(
            peerturn(path, "manager-inbox", *WHO, *inbox_arguments(operation, parameters), *flags),
            input=json.dumps(parameters).encode(),
            capture_output=True,
            env=env,
        )
        assert done.stderr == b""
        reply = json.loads(done.stdout)
        assert done.returncode == (0 if reply["ok"] else 1)
        return reply

    yield call


@contextmanager
def mcp_client(server, **options):
    """The official client, and `tool(name, arguments) -> reply` for use without asyncio.

    `thread` names the calling conversation as Codex does. `tool.start` gives a future instead.
    """
    from mcp import Client

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):

        async def call(name, arguments, thread=None, **options):
            meta = {"threadId": thread} if thread else None
            result = await client.call_tool(name, arguments, meta=meta, **options)
            reply = json.loads(result.content[0].text)
            assert reply == result.structured_content
            assert result.is_error is not reply["ok"]
            return reply

        def start(*asked, **options):
            return portal.start_task_soon(partial(call, *asked, **options))

        def tool(*asked, **options):
            return start(*asked, **options).result()

        tool.start = start
        tool.listed = lambda: portal.call(client.list_tools).tools
        yield tool


def mcp_process(path):
    from mcp import StdioServerParameters

    command, *args = peerturn(path, "mcp", *WHO)
    return StdioServerParameters(command=command, args=args, env=dict(os.environ))


@contextmanager
def by_mcp(path):
    def call(operation, parameters):
        if operation == "consume":
            return tool("consume_peer_result", parameters)
        if operation in ("agenda", "sources"):
            context = tool("read_context", {"cursor": PAST_EVERY_RESULT})
            part = context["agenda"] if operation == "agenda" else {"sources": context["sources"]}
            return {"ok": True} | part
        if operation == "read":
            context = tool("read_context", parameters)
            return {
                key: context[key] for key in context.keys() - {"agenda", "sources", "more_sources"}
            }
        return tool(COLLABORATE, {"operation": operation, "parameters": parameters})

    with mcp_client(mcp_process(path)) as tool:
        yield call


@contextmanager
def serving(path):
    """`peerturn serve` on a free port. It yields the URL, and must log nothing."""
    with subprocess.Popen(
        peerturn(path, "serve", "--port", 0), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            url = server.stdout.readline().decode().strip()
            assert url, server.stderr.read()
            yield url
        finally:
            server.terminate()
        assert server.stderr.read() == b""


@contextmanager
def by_http(path):
    with Runtime(path, readonly=True) as runtime:
        caller = runtime.id, runtime.requester("source-goal", "requester").ref
    with serving(path) as url:
        yield lambda *asked: http_client.post(url, *caller, *asked)


ENTRY_POINTS = {"command": by_command, "mcp": by_mcp, "http": by_http}


def connect(url):
    return HTTPConnection(urlsplit(url).netloc, timeout=20)


@contextmanager
def stand_in(respond):
    """A loopback server that records each body, and leaves the reply to `respond(handler)`."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            respond(self)

        do_GET = do_CONNECT = do_POST

        def setup(self):
            received.append(self)
            super().setup()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()
            thread.join()
