"""What each call and command costs in a large store, as a multiple of its cost in a small one."""

import argparse
import logging
import multiprocessing
import os
import re
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from logging.handlers import BufferingHandler
from pathlib import Path

from benchmarks import stores, tours
from benchmarks.timing import Stopwatch, compile_once
from benchmarks.workload import machine, print_table
from peerturn import Runtime

SMALL = 1_000
BACKLOG = 10_000
WARMING_TOURS = 60  # Until its pages are full, and the WAL has grown.


def compare(paths, tour, rounds, *, repeats=1):
    """A row for each step of the tour. The stores take turns, so a busy machine slows all alike."""
    watches = [Stopwatch() for _ in paths]
    with ExitStack() as stack:
        scenes = [tours.scene_in(stack.enter_context(Runtime(path))) for path in paths]
        for scene in scenes:
            for _ in range(WARMING_TOURS):
                tours.calls(scene, Stopwatch())
        for _ in range(rounds):
            for scene, watch in zip(scenes, watches, strict=True):
                for _ in range(repeats):
                    tour(scene, watch)
    small, *others = (watch.medians() for watch in watches)
    return [
        (f"`{name}`", f"{ms:.{2 if ms < 10 else 0}f}", *(f"{o[name] / ms:.2f}" for o in others))
        for name, ms in small.items()
    ]


def upgrade(path):
    logger, heard, began = logging.getLogger("peerturn"), BufferingHandler(10**6), time.time()
    logger.addHandler(heard)
    logger.setLevel(logging.INFO)
    Runtime(path).close()
    moments = [began, *(record.created for record in heard.buffer), time.time()]
    silence = max(later - earlier for earlier, later in pairwise(moments))
    return f"{len(heard.buffer)} lines of progress, at most {silence:.0f} s apart"


def every_call(path):
    with Runtime(path) as runtime:
        tours.calls(tours.scene_in(runtime), watch := Stopwatch())
    return f"{len(watch.samples)} calls"


def verify(path):
    with Runtime(path) as runtime:
        return f"{len(runtime.verify())} problems"


def erase(path):
    with Runtime(path) as runtime:
        runtime.erase(f"session-{stores.CONVERSATIONS - 1:04}")
    return "one conversation erased"


def prune(path):
    """It deletes the oldest tenth."""
    with Runtime(path) as runtime:
        [last] = runtime.latest_events(limit=1)
        [tenth] = runtime.events(after=last.seq // 10, limit=1)
        return f"{runtime.prune(tenth.at).requests:,} requests deleted"


def measured(job, path):
    started = time.perf_counter()
    outcome = job(path)
    # `ru_maxrss` would include the parent's peak.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return f"{time.perf_counter() - started:.0f}", f"{peak / 1024:.0f}", outcome


def in_a_process(job, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, job, path).result()


def main():
    parts = "calls", "commands", "upkeep"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    stores.add_keep_option(parser)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=".") as folder:
        compile_once(folder)
        small = stores.upgraded(options.keep, SMALL, tempfile.mkdtemp(dir=folder))
        crowded = shutil.copy(small, Path(folder, "backlog.db"))
        stores.add_backlog(crowded, BACKLOG)
        large = stores.released(options.keep, options.requests, folder)
        os.sync()
        upkeep = [("upgrade from the first release", *in_a_process(upgrade, large))]
        print(f"{machine()}. The large store is {large.stat().st_size / 1e9:.1f} GB.\n")

        paths = small, large, crowded
        columns = f"ms at {SMALL:,}", f"times that at {options.requests:,}", "with the backlog"
        if "calls" in options.only:
            print_table(("call", *columns), compare(paths, tours.calls, 20, repeats=10))
        if "commands" in options.only:
            print_table(("command", *columns), compare(paths, tours.commands, 5))
        upkeep.append(("each call once", *in_a_process(every_call, large)))
        if "upkeep" in options.only:
            for job in (verify, erase, prune):
                upkeep.append((f"`{job.__name__}`", *in_a_process(job, large)))
        print_table(("job", "seconds", "peak MB", "outcome"), upkeep)


if __name__ == "__main__":
    main()
