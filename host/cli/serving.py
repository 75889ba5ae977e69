"""The commands that stay running for requesters: the MCP server and the HTTP host."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from peerturn.cli.asking import requester_options
from peerturn.cli.context import Options
from peerturn.transports.loopback import Address


@click.command()
@requester_options
@click.pass_obj
def mcp(options: Options, goal_id: str, agent_id: str, goal_instance_id: str | None) -> None:
    """Give one requester its MCP tools, over stdio."""
    with _needing_extra("mcp"):
        from peerturn.transports.mcp_server import mcp_server, serve_stdio

    # The SDK reads stdin in a thread that would outlive a KeyboardInterrupt. Ending at once loses
    # nothing, since whatever was answered is on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with options.open("write") as runtime:
        requester = runtime.requester(goal_id, agent_id, goal_instance_id=goal_instance_id)
        serve_stdio(mcp_server(runtime, requester))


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
    with _needing_extra("http"):
        from peerturn.transports import http_server

    with options.open("write") as runtime, http_server.listen(host, port) as listener:
        click.echo(Address(*listener.getsockname()[:2]).url)
        with suppress(KeyboardInterrupt):
            http_server.serve(runtime, listener)


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise click.ClickException(
            f"This command needs the {extra} extra ({error.msg}). "
            f'In a checkout of peerturn, run: pip install ".[{extra}]"'
        ) from None
