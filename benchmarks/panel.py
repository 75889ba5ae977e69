"""The panel on a large store, as a process on a terminal: opening, answering a key, and idling."""

import argparse
import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from operator import truediv
from pathlib import Path

from benchmarks import stores
from benchmarks.timing import PEERTURN, compile_once
from benchmarks.workload import machine, print_table

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    BINDINGS = [("q", "quit")]
    def compose(self):
        yield Static("Ready")

Empty().run()
"""
# The panel turns the collector off until it has drawn, which any Textual app could do too.
TUNED_APP = f"import gc; gc.disable()\n{EMPTY_APP}"
TERMINAL = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "COLUMNS": "160", "LINES": "45"}
QUIET_SECONDS = 0.15
# Each round ends where it began.
KEYS = {
    "another list": "4",
    "the next Turn": "j",
    "expand it": "\r",
    "collapse it": "\r",
    "help": "?",
    "close it": "q",
    "back to the conversations": "2",
    "the next conversation": "j",
}


class Running:
    def __init__(self, process, terminal):
        self.process, self.terminal = process, terminal

    def read(self, seconds):
        ready, _, _ = select.select([self.terminal], [], [], seconds)
        return os.read(self.terminal, 1 << 20) if ready else b""

    def until(self, text):
        seen = b""
        while text not in seen:
            seen += (more := self.read(60))
            assert more, f"{text} never appeared"

    def settle(self):
        """When it last drew, once it has stopped."""
        last = None
        while self.read(QUIET_SECONDS):
            last = time.perf_counter()
        return last

    def key(self, key):
        """The time to the end of the last frame that the key causes."""
        started = time.perf_counter()
        os.write(self.terminal, key.encode())
        assert self.read(10), f"{key!r} drew nothing"
        first = time.perf_counter()
        return (self.settle() or first) - started

    def cpu_seconds(self):
        stat = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def started(*command):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(command, env=os.environ | TERMINAL, **streams) as process:
        try:
            yield Running(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def opening(panel, rounds):
    sides = {
        "an empty Textual app": ((sys.executable, "-c", EMPTY_APP), b"Ready"),
        "the same with the collector off": ((sys.executable, "-c", TUNED_APP), b"Ready"),
        "peerturn panel, to its four lists": (panel, b"Collaborator"),
        "and to the details of the first row": (panel, b"Acceptance"),
    }
    times = defaultdict(list)
    for _ in range(rounds):
        for name, (command, sign) in sides.items():
            began = time.perf_counter()
            with started(*command) as running:
                running.until(sign)
                times[name].append(time.perf_counter() - began)
    rows = []
    for name, each in times.items():
        # Within a round, since the machine's speed drifts from one round to the next.
        ratio = statistics.median(map(truediv, each, times["an empty Textual app"]))
        rows.append((name, f"{statistics.median(each) * 1e3:.0f}", f"{ratio:.2f}"))
    print_table(("opening", "ms", "ratio"), rows)


def in_use(panel, rounds, idle_seconds):
    times = defaultdict(list)
    with started(*panel) as running:
        running.until(b"Collaborator")
        running.settle()
        running.key("2")
        for _ in range(rounds):
            for name, key in KEYS.items():
                times[name].append(running.key(key) * 1e3)
        time.sleep(3)  # It first collects the garbage of those keys.
        before, deadline = running.cpu_seconds(), time.monotonic() + idle_seconds
        while (left := deadline - time.monotonic()) > 0:
            running.read(left)
        idle = (running.cpu_seconds() - before) / idle_seconds
    rows = [(name, f"{statistics.median(t):.0f}", f"{max(t):.0f}") for name, t in times.items()]
    print_table(("key", "median ms", "slowest ms"), rows)
    print(f"An idle panel uses {idle:.1%} of a core.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--openings", type=int, default=151, help="many, since each is noisy")
    parser.add_argument("--rounds", type=int, default=21, help="of keys")
    parser.add_argument("--idle", type=float, default=15, help="seconds")
    stores.add_keep_option(parser)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compile_once(folder)
        path = stores.upgraded(given.keep, given.requests, folder)
        print(f"{machine()}. The store has {given.requests:,} requests.\n")
        panel = PEERTURN, "--db", str(path), "panel"
        opening(panel, given.openings)
        in_use(panel, given.rounds, given.idle)


if __name__ == "__main__":
    main()
