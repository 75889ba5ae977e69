"""How long an agent waits on `peerturn mcp`: for its tool list, and for `ask`.

Both servers take their turn in each round, so that a busy machine slows them alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from operator import truediv

from benchmarks.timing import PEERTURN, run, shared_store, timed
from benchmarks.workload import machine, print_table
from peerturn import Worker, testing

BARE_SERVER = """
import asyncio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def list_tools(*_):
    return types.ListToolsResult(tools=[types.Tool(name="t", input_schema={"type": "object"})])

async def main():
    server = Server("bare", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

asyncio.run(main())
"""
SERVERS = {"a bare server": [sys.executable, "-c", BARE_SERVER], "peerturn mcp": [PEERTURN, "mcp"]}
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
SIZES = {"small": (20, 100), "largest": (6_000, 20_000)}
"""Characters of context, and of conclusion."""


@contextmanager
def session(command):
    """`call(method, parameters) -> result`, written by hand so that no client's time counts."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def call(method, parameters):
            send(id=1, method=method, params=parameters)
            return json.loads(server.stdout.readline())["result"]

        call("initialize", HELLO)
        send(method="notifications/initialized")
        yield call


def time_starts(rounds):
    samples = defaultdict(list)
    for _ in range(rounds + 1):
        for name, command in SERVERS.items():
            with ExitStack() as running, timed(samples[name]):
                assert running.enter_context(session(command))("tools/list", {})["tools"]
    bare, ours = (each[1:] for each in samples.values())  # The first round compiles.
    ratio = statistics.median(map(truediv, ours, bare))
    print_table(
        ("to the tool list", "ms", "ratio"),
        [
            ("a bare server on the same SDK", f"{statistics.median(bare):.0f}", "1"),
            ("`peerturn mcp`", f"{statistics.median(ours):.0f}", f"{ratio:.2f}"),
        ],
    )


def time_asks(runtime, rounds):
    """From the call to its conclusion, with a worker in this process that answers at once."""
    conversation = runtime.connect("billing", testing.identity())
    executor, samples = testing.ScriptedExecutor(), defaultdict(list)
    with session(SERVERS["peerturn mcp"]) as call, Worker(runtime, executor):

        def tool(name, **arguments):
            return call("tools/call", {"name": name, "arguments": arguments})["structuredContent"]

        def command(**arguments):
            options = [f"--{name}={value}" for name, value in arguments.items()]
            return json.loads(run([PEERTURN, "ask", "Why?", "--json", *options]))

        tool("ask", question="Why?", wait_seconds=0)
        command(wait=0)
        for source in runtime.sources():
            conversation.allow(source.parent_request_id)
        for number in range(rounds):
            for size, (context, conclusion) in SIZES.items():
                context = f"{number:x>{context}}"
                executor.script.extend(["x" * conclusion] * 2)
                with timed(samples[size, "the tool"]):
                    assert tool("ask", question="Why?", context=context)["stage"] == "read"
                with timed(samples[size, "the command"]):
                    assert command(context=context)["stage"] == "read"
    print_table(
        ("question and conclusion", "`ask` through", "ms"),
        [(*key, f"{statistics.median(ms):.1f}") for key, ms in samples.items()],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    with shared_store() as runtime:
        print(f"{machine()}. Medians.\n")
        time_starts(rounds)
        time_asks(runtime, rounds)


if __name__ == "__main__":
    main()
