"""What each call costs in a large store, as a multiple of its cost in a small one."""

import argparse
import io
import multiprocessing
import os
import resource
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console

from benchmarks import stores
from benchmarks.workload import answer, ask, machine, new_key, print_table
from peerturn import Runtime, render, testing

SMALL = 1_000
BACKLOG = 10_000
ROUNDS = 20
REPEATS = 10
SIDE = "side-source"
"""A second source, so that timing `revoke` adds nothing to any request's timeline."""


def probe(runtime):
    testing.scene(runtime, "session-0000", parent_request_id=SIDE)
    return testing.scene(runtime, "session-0000")


def show(runtime, request_id):
    found = runtime.resolve("request", request_id[:12])
    return render.request_panel(runtime.request(found), events=runtime.timeline(found))


def status(runtime):
    return render.status_panel(runtime.status())


def exercise(scene, costs):
    """Makes every call once, and leaves as much unfinished work as it found."""
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester
    console = Console(file=io.StringIO(), width=100)

    def timed(name, call, *args, **options):
        started = time.perf_counter()
        outcome = call(*args, **options)
        costs[name].append(time.perf_counter() - started)
        return outcome

    timed("discover", requester.discover, SIDE)
    receipt = timed("request", ask, scene)
    claim = timed("claim", conversation.claim)
    timed("save_output", claim.save_output, answer(claim.digest))
    timed("publish", claim.publish)
    [result] = timed("read", requester.read, limit=1)
    timed("consume", requester.consume, result.request_id, result.key)
    timed("inspect", requester.inspect, receipt.request_id)
    timed("show", lambda: console.print(show(runtime, receipt.request_id)))
    timed("cancel", scene.cancel, timed("revise", scene.revise, ask(scene)))
    human = timed("submit", conversation.submit, "How is it going?", key=new_key())
    timed("stop", conversation.stop, human.key)
    timed("revoke", conversation.revoke, SIDE)
    timed("allow", conversation.allow, SIDE)
    timed("transcript", conversation.transcript, limit=20)
    timed("requests", conversation.requests, limit=20)
    timed("agenda", requester.agenda)
    timed("status", lambda: console.print(status(runtime)))
    timed("recover", runtime.recover)


def compare(paths):
    with ExitStack() as stack:
        scenes = {name: probe(stack.enter_context(Runtime(path))) for name, path in paths.items()}
        for scene in scenes.values():
            for _ in range(60):  # Until its pages are full, and the WAL has grown.
                exercise(scene, defaultdict(list))
        costs = {name: defaultdict(list) for name in paths}
        for _ in range(ROUNDS):
            for name, scene in scenes.items():
                for _ in range(REPEATS):
                    exercise(scene, costs[name])
    small, *others = ({call: statistics.median(s) for call, s in c.items()} for c in costs.values())
    rows = [
        (f"`{call}`", f"{cost * 1000:.2f}", *(f"{other[call] / cost:.2f}" for other in others))
        for call, cost in small.items()
    ]
    print_table(("call", *paths), rows)


def upkeep(path):
    """Runs in a process of its own, so that the peak memory is its own."""
    rows = []

    def measured(name, call):
        started = time.perf_counter()
        outcome = call()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append((name, f"{time.perf_counter() - started:.0f}", f"{peak:.0f}", outcome))

    with Runtime(path) as runtime:
        scene = probe(runtime)
        measured("every other call", lambda: exercise(scene, defaultdict(list)) or "")
        measured("`verify`", lambda: f"{len(runtime.verify())} problems")
        measured("`prune`", lambda: f"{runtime.prune(time.time()).requests:,} requests deleted")
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores it builds")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.keep or ".") as scratch:
        folder = options.keep or Path(scratch)
        large = stores.finished(folder, options.requests)
        originals = {
            f"ms at {SMALL:,}": stores.finished(folder, SMALL),
            f"at {options.requests:,}": large,
        } | {f"and {BACKLOG:,} {kind}": large for kind in stores.KINDS}
        paths = {
            name: Path(shutil.copyfile(original, Path(scratch, f"{number}.db")))
            for number, (name, original) in enumerate(originals.items())
        }
        for kind in stores.KINDS:
            stores.add_backlog(paths[f"and {BACKLOG:,} {kind}"], kind, BACKLOG)
        os.sync()

        print(f"{machine()}. The large store is {large.stat().st_size / 1e9:.1f} GB.\n")
        compare(paths)
        print(flush=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows = pool.submit(upkeep, paths[f"at {options.requests:,}"]).result()
        print_table(("", "seconds", "peak MB so far", "outcome"), rows)


if __name__ == "__main__":
    main()
