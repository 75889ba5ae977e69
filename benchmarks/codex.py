"""From a request to its result through Codex, against `codex exec resume`.

    python -m benchmarks.codex [--rounds N] [--turns N ...]

The real Codex runs against a stand-in model that answers at once. A `peerturn work` serves one
thread that a plain `codex` has open in a terminal, and one that is closed. Each round times all
three, in a random order.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from benchmarks.workload import machine, print_table
from peerturn import Runtime
from support.codex_home import CodexHome, ask, say
from support.codex_isolation import isolated
from support.codex_scene import WORK
from support.model_server import ModelServer
from support.programs import scene_in

BASELINE = "codex exec resume"
# A thread is idle once the person has had their moment to go first.
IDLE_SECONDS = 0.7


def two_threads(home, turns):
    first = home.new_thread()
    with home.client() as client:
        ask(client, "thread/resume", threadId=first, excludeTurns=True)
        for number in range(1, turns):
            say(client, first, f"Message {number}")
            home.model.requests.clear()
        return first, ask(client, "thread/fork", threadId=first, excludeTurns=True)["thread"]["id"]


def request_to_result(scene):
    view = scene.requester.wait(scene.ask().request_id, timeout=120)
    assert view.result, view


def exec_resume(home, thread):
    command = ["codex", "exec", "--skip-git-repo-check", "resume", thread, "Does it hold?"]
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
    subprocess.run(command, cwd=home.project, check=True, **quiet)


def measure(root, turns, rounds):
    home = CodexHome(root, ModelServer())
    os.environ.update(home.environment, PEERTURN_DB=str(root / "store.db"))
    closed, opened = two_threads(home, turns)
    home.open_ui("codex", "resume", opened)
    runtime = Runtime(root / "store.db")
    contenders = {BASELINE: partial(exec_resume, home, closed)}
    for name, thread in {"open": opened, "closed": closed}.items():
        scene = scene_in(runtime, home.project, name, native_thread=thread)
        contenders[f"{name} thread"] = partial(request_to_result, scene)
    subprocess.Popen(WORK, stdout=subprocess.DEVNULL)
    seconds = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name in random.sample(list(contenders), len(contenders)):
            time.sleep(IDLE_SECONDS)
            began = time.perf_counter()
            contenders[name]()
            seconds[name].append(time.perf_counter() - began)
    return {name: median(times[1:]) for name, times in seconds.items()}  # The first warms up.


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--turns", type=int, nargs="+", default=[1, 2_000])
    options = parser.parse_args()
    rows = []
    for turns in options.turns:
        with tempfile.TemporaryDirectory() as root:
            medians = isolated(partial(measure, Path(root), turns, options.rounds))
        for name, taken in medians.items():
            ratio = taken / medians[BASELINE]
            rows.append((f"{turns:,}", name, f"{taken * 1000:.0f}", f"{ratio:.2f}"))
    print(machine(), end="\n\n")
    print_table(("turns in the thread", "way", "median ms", "ratio"), rows)


if __name__ == "__main__":
    main()
