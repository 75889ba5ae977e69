"""What each entry point adds: a request, a read and a consume, and two commands as processes.

Every side takes its turn in each round, so that a busy machine slows them alike.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from operator import truediv

from mcp import Client, StdioServerParameters

from benchmarks.timing import PEERTURN, run, shared_store, timed
from benchmarks.workload import (
    BRIEF,
    LARGEST_BRIEF,
    SMALLEST_BRIEF,
    answer,
    ask,
    machine,
    new_key,
    print_table,
)
from peerturn import Brief, testing
from peerturn.transports import http_client

WHO = ["--goal-id", "source-goal", "--agent-id", "requester"]
LIBRARIES = "attrs, click, hashlib, json, secrets, sqlite3, transitions"
CALLS_PER_COMMAND = 10  # The other sides are quick, so they are sampled this much more often.

BRIEFS = [SMALLEST_BRIEF, BRIEF, LARGEST_BRIEF]


class Library:
    def __init__(self, scene):
        self.requester = scene.requester

    async def request(self, given):
        return self.requester.request(**given).request_id

    async def read(self):
        return len(self.requester.read())

    async def consume(self, request_id):
        return self.requester.consume(request_id).state == "consumed"


class JsonEntryPoint:
    async def request(self, given):
        return (await self.call("request", given))["request_id"]

    async def read(self):
        return len((await self.call("read", {}))["peer_returns"]["items"])

    async def consume(self, request_id):
        return (await self.call("consume", {"request_id": request_id}))["consumed"]


class Http(JsonEntryPoint):
    def __init__(self, scene, url):
        self.post = partial(http_client.post, url, scene.runtime.id, scene.requester.ref)

    async def call(self, operation, given):
        return self.post(operation, given)


class Mcp(JsonEntryPoint):
    def __init__(self, client):
        self.client = client

    async def call(self, operation, given):
        tool = {"read": "read_context", "consume": "consume_peer_result"}.get(operation)
        if tool is None:
            tool = "original_conversation_collaboration"
            given = {"operation": operation, "parameters": given}
        return (await self.client.call_tool(tool, given)).structured_content


class Command(JsonEntryPoint):
    async def call(self, operation, given):
        return json.loads(run(inbox(operation, given), json.dumps(given).encode()))


def inbox(operation, given=None):
    action = [operation]
    if operation == "request":
        action = ["original-conversation", "--conversation-operation=request"]
        action += ["--conversation-file=-"]
    elif operation == "consume":
        action = ["acknowledge-return", "--request-id", given["request_id"]]
    return [PEERTURN, "manager-inbox", *WHO, *action]


def request_parameters(scene, brief):
    return {
        "parent_request_id": scene.parent_request_id,
        "recipient": scene.recipient.to_json(),
        "operation_id": new_key(),
        "brief": brief,
    }


def reply_to_next(scene):
    with scene.conversation.claim() as claim:
        claim.finish(answer(claim.digest))


@contextmanager
def serving():
    with subprocess.Popen([PEERTURN, "serve", "--port=0"], stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


async def lifecycle(scene, side, brief, samples):
    given = request_parameters(scene, brief)
    with timed(samples["request"]):
        request_id = await side.request(given)
    reply_to_next(scene)
    with timed(samples["read"]):
        assert await side.read() == 1
    with timed(samples["consume"]):
        assert await side.consume(request_id)


async def time_calls(scene, url, rounds):
    server = StdioServerParameters(command=PEERTURN, args=["mcp", *WHO], env=dict(os.environ))
    samples = defaultdict(lambda: defaultdict(list))
    async with Client(server) as client:
        quick = {"library": Library(scene), "HTTP": Http(scene, url), "MCP": Mcp(client)}
        sides = [*quick.items()] * CALLS_PER_COMMAND + [("command", Command())]
        for brief in BRIEFS * rounds:
            size = len(Brief.from_json(brief).canonical.encode())
            for name, side in sides:
                await lifecycle(scene, side, brief, samples[size, name])
    print_table(
        ("brief, bytes", "through", "request, ms", "read, ms", "consume, ms"),
        [
            (f"{size:,}", name, *(f"{statistics.median(ms):.2f}" for ms in calls.values()))
            for (size, name), calls in samples.items()
        ],
    )


def time_processes(scene, rounds):
    for number in range(10):  # Something for `status` and `agenda` to show.
        ask(testing.scene(scene.runtime, f"other-{number % 5}"))
    commands = {
        "`manager-inbox`, a request": (inbox("request"), f"{LIBRARIES}, cattrs"),
        "`manager-inbox agenda`": (inbox("agenda"), f"{LIBRARIES}, cattrs"),
        "`status`": ([PEERTURN, "status"], f"{LIBRARIES}, rich.console"),
    }
    whole, bare = defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        for name, (command, libraries) in commands.items():
            given = json.dumps(request_parameters(scene, BRIEF)).encode()
            with timed(bare[name]):
                run([sys.executable, "-c", f"import {libraries}"])
            with timed(whole[name]):
                run(command, given)
        reply_to_next(scene)
        for result in scene.requester.read():
            scene.requester.consume(result.request_id)
    rows = []
    for name in commands:
        ours, theirs = statistics.median(whole[name]), statistics.median(bare[name])
        ratio = statistics.median(map(truediv, whole[name], bare[name]))  # Pair by pair.
        rows.append((name, f"{ours:.0f}", f"{theirs:.0f}", f"{ratio:.2f}"))
    print_table(("process", "ms", "bare import, ms", "ratio"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    with shared_store() as runtime:
        scene = testing.scene(runtime)
        print(f"{machine()}. Medians.\n")
        with serving() as url:
            asyncio.run(time_calls(scene, url, rounds))
        time_processes(scene, rounds * 3)


if __name__ == "__main__":
    main()
