"""What `peerturn acp` adds to a person's message and to a streamed chunk.

One echoing agent is reached directly and another through the relay, in alternation.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.workload import machine, print_table

SAMPLES = 500
PAUSE_SECONDS = 0.01

# It stamps each chunk with the time when it had the prompt, or when it sent the chunk.
AGENT = """
import json, sys, time
def send(**parts): print(json.dumps({"jsonrpc": "2.0", **parts}), flush=True)
def chunk(moment):
    content = {"type": "text", "text": repr(moment)}
    update = {"sessionUpdate": "agent_message_chunk", "content": content}
    send(method="session/update", params={"sessionId": "thread", "update": update})
for line in sys.stdin:
    heard, request = time.monotonic(), json.loads(line)
    if request["method"] == "session/prompt":
        chunk(heard); time.sleep(0.002); chunk(time.monotonic()); time.sleep(0.002)
    send(id=request["id"], result={"sessionId": "thread", "stopReason": "end_turn"})
"""


@contextmanager
def session(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        call(process, "initialize", protocolVersion=1)
        call(process, "session/new", cwd="/", mcpServers=[])
        yield process


def call(process, method, **params):
    """When each chunk arrived, and the time that it was stamped with."""
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    process.stdin.write(json.dumps(request).encode() + b"\n")
    process.stdin.flush()
    chunks = []
    while "id" not in (message := json.loads(process.stdout.readline())):
        chunks.append((time.monotonic(), float(message["params"]["update"]["content"]["text"])))
    return chunks


def milliseconds(process):
    """For a message to reach the agent, and for a chunk to reach the editor."""
    time.sleep(PAUSE_SECONDS)
    sent, prompt = time.monotonic(), [{"type": "text", "text": "How is it going?"}]
    (_, heard), (shown, said) = call(process, "session/prompt", sessionId="thread", prompt=prompt)
    return (heard - sent) * 1000, (shown - said) * 1000


def main(samples=SAMPLES):
    agent = [sys.executable, "-c", AGENT]
    with tempfile.TemporaryDirectory(dir=".") as folder:
        relay = [sys.executable, "-m", "peerturn", "--db", Path(folder, "db"), "acp", "--", *agent]
        with session(agent) as direct, session(relay) as relayed:
            milliseconds(relayed)  # The first waits for the store to be made.
            pairs = [(milliseconds(direct), milliseconds(relayed)) for _ in range(samples)]

    print(machine())
    rows = []
    for index, name in enumerate(("a person's message", "a streamed chunk")):
        added = [through[index] - without[index] for without, through in pairs]
        slow = statistics.quantiles(added, n=100)[98]
        rows.append((name, f"{statistics.median(added):.2f}", f"{slow:.2f}"))
    print_table(("added to", "median ms", "99th percentile ms"), rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
