"""The commands that stay running for requesters: the MCP server and the HTTP host."""

import signal
from contextlib import suppress
from functools import partial

import click

from peerturn.cli.arguments import command_from_elsewhere
from peerturn.cli.asking import named_requester, requester_options
from peerturn.cli.context import Options, needing_extra
from peerturn.machines.errors import PeerturnError
from peerturn.transports.loopback import Address


@click.command()
@requester_options
@click.pass_obj
def mcp(
    options: Options, goal_id: str | None, agent_id: str | None, goal_instance_id: str | None
) -> None:
    """Give an agent the tools to ask with, over MCP's stdio.

    It needs no option: each conversation of the client is a requester of its own.
    """
    named = named_requester(goal_id, agent_id, goal_instance_id)
    with needing_extra("mcp"):
        from peerturn.transports.mcp_server import mcp_server, serve_stdio

    # The SDK reads stdin in a thread that would outlive a KeyboardInterrupt. Ending at once loses
    # nothing, since whatever was answered is on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if named:  # It keeps to the lifetime that it starts in. A call will meet any error again.
        with suppress(PeerturnError), options.open("read") as runtime:
            named = named._replace(goal_instance_id=named.find(runtime).goal_instance_id)
    serve_stdio(mcp_server(partial(options.open, "create"), named, command_from_elsewhere(options)))


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="A loopback address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8767,
    show_default=True,
    help="0 takes any free port.",
)
@click.pass_obj
def serve(options: Options, host: str, port: int) -> None:
    """Answer requesters over loopback HTTP.

    It prints its URL once it listens. It queues Turns and runs none: `peerturn work` does that.
    """
    with needing_extra("http"):
        from peerturn.transports import http_server

    with options.open("write") as runtime, http_server.listen(host, port) as listener:
        click.echo(Address(*listener.getsockname()[:2]).url)
        with suppress(KeyboardInterrupt):
            http_server.serve(runtime, listener, command_from_elsewhere(options))
