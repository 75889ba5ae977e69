"""The MCP server, on the official SDK. Needs the `mcp` extra."""

import asyncio
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError, StoreError
from peerturn.machines.values import codec
from peerturn.transports import callers, mcp_descriptions, mcp_tools, replies
from peerturn.transports.callers import Caller, Named
from peerturn.transports.mcp_tools import Allowance, Call
from peerturn.transports.replies import Reply

__all__ = ["mcp_server", "serve_stdio"]

_ALLOWANCES = {
    # It cuts a reply at 12,000 bytes for a model outside its catalogue, and a call at 300 seconds.
    callers.CODEX: Allowance(11_000, 280),
    # It cuts a reply at 25,000 tokens, and moves a call to the background after two minutes.
    callers.CLAUDE_CODE: Allowance(24_000, 110),
}
_ANY_CLIENT = Allowance(24_000, 50)  # The TypeScript SDK gives up after a minute.

# No tool deletes or overwrites anything: a revision or a cancellation is added to the record. None
# reaches beyond this machine's store. Each writes, if only to mark a result read.
_ANNOTATIONS = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
# Claude Code hides any other tool's description until its model spends a call to look it up.
_ALWAYS_LOADED = ("ask", "consume_peer_result")


def mcp_server(
    open_runtime: Callable[[], Runtime],
    named: Named | None = None,
    command: Sequence[str] = replies.COMMAND,
) -> Server[Any]:
    """A server whose tools act as the requester named, or else as each calling conversation.

    The store is opened by the first call, whose reply can say what is wrong with it: a client
    hides why a server did not start. It is the SDK's low-level server, since the other would check
    arguments by rules of its own. `command` is how an owner runs peerturn on that store.
    """
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=codec.json_schema(tool.arguments),
            annotations=_ANNOTATIONS,
            _meta={"anthropic/alwaysLoad": True} if name in _ALWAYS_LOADED else None,
        )
        for name, tool in mcp_tools.TOOLS.items()
    ]
    door = _Door(open_runtime, named, command)

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await door.run(context, asked)
        except PeerturnError as error:  # As a reply, the model sees it and can correct itself.
            reply = replies.failure(error)
        return types.CallToolResult(
            content=[types.TextContent(text=codec.dumps(reply))],
            structured_content=reply,
            is_error=not reply["ok"],
        )

    return Server(
        "peerturn",
        version=version("peerturn"),
        instructions=mcp_descriptions.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


class _Door:
    """Finds the store and the requester for each call."""

    def __init__(
        self, open_runtime: Callable[[], Runtime], named: Named | None, command: Sequence[str]
    ) -> None:
        self._open = open_runtime
        self._named = named
        self._command = command
        self._runtime: Runtime | None = None
        self._opening = threading.Lock()
        self._this_process = Caller.unknown()

    async def run(
        self, context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> Reply:
        tool = mcp_tools.named(asked.name)
        arguments = tool.parse(asked.arguments or {})
        return await tool.run(await asyncio.to_thread(self._enter, context), arguments)

    def _enter(self, context: ServerRequestContext[Any]) -> Call:
        runtime = self._opened()
        caller = Caller.of_mcp_call(context.meta or {}) or self._this_process
        return Call(
            runtime,
            caller.requester(runtime, self._named),
            _ALLOWANCES.get(caller.agent, _ANY_CLIENT),
            partial(_tell, context, itertools.count(1)),
            self._command,
        )

    def _opened(self) -> Runtime:
        """The store that is at the path now. A model cannot restart its server to get at it."""
        with self._opening:
            if self._runtime:
                try:
                    self._runtime._store.require_in_place()
                except StoreError:
                    gone, self._runtime = self._runtime, None
                    gone.close()
            self._runtime = self._runtime or self._open()
            return self._runtime


async def _tell(context: ServerRequestContext[Any], steps: Iterator[int], words: str) -> None:
    await context.session.report_progress(next(steps), message=words)


def serve_stdio(server: Server[Any]) -> None:
    """Answers on standard input and output, until the client closes either."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        asyncio.run(serve())
    except* (ConnectionError, anyio.BrokenResourceError):
        pass  # Whatever it asked for is in the store, for when it comes back.
    except* OSError as errors:
        raise errors.exceptions[0] from None
