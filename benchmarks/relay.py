"""What `peerturn codex` adds to plain Codex: at its start, to a message, and to a streamed chunk.

    python -m benchmarks.relay [--rounds N] [--turns N ...]

The real Codex runs against a stand-in model that answers at once, and each round times every
contender in a random order. Starts are timed on the real UI. Messages and chunks are timed by a
client in the UI's place, since the UI draws only so many frames a second.
"""

import argparse
import json
import os
import pty
import random
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from websockets.sync.client import unix_connect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from benchmarks.workload import machine, print_table
from support.codex_home import PROMPT, CodexHome, ask, say
from support.codex_isolation import isolated
from support.model_server import ModelServer, message
from support.patience import until

RELAY = "peerturn codex"
PROGRAMS = ("codex", "codex --no-daemon", RELAY)
SIGNS = {"a prompt that takes typing": "›", "the thread ready": PROMPT}
TERMINAL_REPLIES = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"} | {
    b"\x1b]%d;?" % colour: b"\x1b]%d;rgb:0000/0000/0000\x1b\\" % colour for colour in (10, 11)
}
CHUNKS = 10
# It runs the real server, and as the UI only says where the relay listens.
NO_UI = '#!/bin/sh\n[ "$1" = app-server ] && exec {codex} "$@"\necho "$1"; exec cat\n'


def time_start(home, command, times):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (40, 100))
    started = time.perf_counter()
    process = subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, cwd=home.project
    )
    os.close(theirs)
    awaited, shown = dict(SIGNS), b""
    with suppress(OSError):  # It has ended.
        while chunk := os.read(ours, 65536):
            queries = sorted(filter(chunk.__contains__, TERMINAL_REPLIES), key=chunk.index)
            os.write(ours, b"".join(map(TERMINAL_REPLIES.get, queries)))
            shown += chunk
            for what in [what for what, sign in awaited.items() if sign.encode() in shown]:
                times[what].append(time.perf_counter() - started)
                del awaited[what]
                if not awaited:
                    process.terminate()
    assert not awaited, shown
    process.wait()
    os.close(ours)


class Client:
    """It asks what the UI asks."""

    def __init__(self, socket, model, thread_id):
        self._socket, self._model, self._ids = socket, model, count()
        self._thread = {"threadId": thread_id}
        self._call("initialize", clientInfo={"name": "benchmark", "version": "0"})
        socket.send('{"method": "initialized"}')
        self._call("thread/resume", excludeTurns=True, **self._thread)

    def time_turn(self, times):
        def stream(_):
            for _ in range(CHUNKS):
                time.sleep(0.03)  # So that no chunk waits behind the one before.
                yield message(str(time.perf_counter()), "commentary")

        self._model.script.append(stream)
        started = time.perf_counter()
        self._call("turn/start", input=[{"type": "text", "text": "Count."}], **self._thread)
        times["a message, until Codex has taken it"].append(time.perf_counter() - started)
        while (heard := json.loads(self._socket.recv())).get("method") != "turn/completed":
            if heard.get("method") == "item/agentMessage/delta":
                sent = float(heard["params"]["delta"])
                times["a streamed chunk"].append(time.perf_counter() - sent)
        self._model.requests.clear()
        time.sleep(0.2)  # A person reads before typing again.

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while "method" in (reply := json.loads(self._socket.recv())):
            pass
        assert "result" in reply, reply


@contextmanager
def direct(home):
    path = home.project / "socket"
    with subprocess.Popen(["codex", "app-server", f"--listen=unix://{path}"]) as server:
        until(path.exists)
        yield path.resolve()
        server.terminate()


@contextmanager
def relayed(home):
    with tempfile.TemporaryDirectory() as folder:
        (program := Path(folder, "codex")).write_text(NO_UI.format(codex=home.program))
        program.chmod(0o755)
        path = {"PATH": os.pathsep.join([folder, os.environ["PATH"]])}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(RELAY.split(), env=os.environ | path, **pipes) as relay:
            yield relay.stdout.readline().strip().removeprefix("--remote=unix://")
            relay.communicate()


def threads(home, turns):
    """One for each program, since a thread is open in one Codex at a time."""
    with home.client() as client:
        first = ask(client, "thread/start", cwd=str(home.project))["thread"]["id"]
        for _ in range(max(turns, 1)):
            say(client, first, "Go on.")
            home.model.requests.clear()
        forks = (ask(client, "thread/fork", threadId=first, excludeTurns=True) for _ in PROGRAMS)
        return {name: fork["thread"]["id"] for name, fork in zip(PROGRAMS, forks, strict=True)}


def measure(root, rounds, turns):
    times = {name: defaultdict(list) for name in PROGRAMS}
    with ModelServer() as model, ExitStack() as stack:
        home = CodexHome(root, model)
        os.environ.update(home.environment, TERM="xterm-256color")
        thread_of = threads(home, turns)
        home.daemon("start")
        for _ in range(rounds):
            for name in random.sample(PROGRAMS, len(PROGRAMS)):
                resume = ["resume", thread_of[name]] if turns else []
                time_start(home, [*name.split(), *resume], times[name])
        clients = {}
        for name, listening in {"codex --no-daemon": direct, RELAY: relayed}.items():
            path = stack.enter_context(listening(home))
            socket = stack.enter_context(unix_connect(str(path), compression=None, max_size=None))
            clients[name] = Client(socket, model, thread_of[name])
            clients[name].time_turn(defaultdict(list))
        for _ in range(rounds):
            for name in random.sample(list(clients), len(clients)):
                clients[name].time_turn(times[name])
    return {name: {what: median(all) for what, all in times[name].items()} for name in times}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--turns", type=int, nargs="+", default=[0, 2000])
    options = parser.parse_args()
    starts, added = [], []
    for turns in options.turns:
        with tempfile.TemporaryDirectory() as root:
            medians = isolated(partial(measure, Path(root), options.rounds, turns))
        for what, ours in medians[RELAY].items():
            if what in SIGNS:
                others = [medians[name][what] for name in PROGRAMS[:-1]]
                cells = (f"{each * 1000:.0f} ms ({ours / each:.2f}×)" for each in others)
                starts.append([turns, what, f"{ours * 1000:.0f} ms", *cells])
            else:
                plain = medians["codex --no-daemon"][what]
                cells = (f"{each * 1000:.2f} ms" for each in (plain, ours, ours - plain))
                added.append([turns, what, *cells])
    print(f"{machine()}. Medians of {options.rounds} rounds.\n")
    programs = (f"`{name}`" for name in (RELAY, *PROGRAMS[:-1]))
    print_table(["turns", "from the start to", *programs], starts)
    print()
    print_table(["turns", "time for", "directly", "through the relay", "added"], added)


if __name__ == "__main__":
    main()
