"""The MCP server, on the official SDK. Needs the `mcp` extra."""

import asyncio
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines.values import codec
from peerturn.transports import mcp_tools

__all__ = ["mcp_server", "serve_stdio"]


def mcp_server(runtime: Runtime, requester: Requester) -> Server[Any]:
    """A server whose tools all act as this one requester.

    It is the SDK's low-level server, since the other would check arguments by rules of its own.
    """
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=codec.json_schema(tool.arguments),
            annotations=types.ToolAnnotations(idempotent_hint=True),
        )
        for name, tool in mcp_tools.TOOLS.items()
    ]

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await asyncio.to_thread(
            mcp_tools.run, runtime.id, requester, asked.name, asked.arguments or {}
        )
        return types.CallToolResult(
            content=[types.TextContent(text=codec.dumps(reply))],
            structured_content=reply,
            is_error=not reply["ok"],
        )

    return Server(
        "peerturn",
        version=version("peerturn"),
        instructions=mcp_tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    """Answers on standard input and output, until the client closes them."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())
