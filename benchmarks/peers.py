"""Lifecycles a second, for peerturn and its peers, in one interleaved run."""

import argparse
import statistics
import struct
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import contenders
from benchmarks.workload import machine, new_key, print_table

BASELINE = "eventsourcing, cached"
CONTENDERS = {
    "SQLite floor": contenders.floor,
    "peerturn, six calls": contenders.six_calls,
    "peerturn, worker on 1 conversation": partial(contenders.usual_path, conversations=1),
    "peerturn, worker on 4 conversations": partial(contenders.usual_path, conversations=4),
    BASELINE: contenders.cached_eventsourcing,
    "transitions with sqlite-utils": contenders.plain_libraries,
    "LangGraph": contenders.langgraph,
    "DBOS": contenders.dbos,
    "A2A task store": contenders.a2a,
}
BATCH = 100


def commits(path):
    """How many commits a database has had, from the counter in its WAL index.

    SQLite documents it as `iChange`. The file is opened once and never closed, since closing it
    would drop the locks that SQLite holds on it.
    """
    if path not in _wal_indexes:
        _wal_indexes[path] = open(f"{path}-shm", "rb", buffering=0)  # noqa: SIM115
    _wal_indexes[path].seek(8)
    return struct.unpack("I", _wal_indexes[path].read(4))[0]


_wal_indexes = {}


def measure(run, path):
    keys = [new_key() for _ in range(BATCH)]
    commits_before, started = commits(path), time.perf_counter()
    run(keys)
    return BATCH / (time.perf_counter() - started), (commits(path) - commits_before) / BATCH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21, help=f"of {BATCH} lifecycles each")
    parser.add_argument("--dir", default=".", help="a folder on the disk to measure")
    parser.add_argument("--only", default="", help="run the baseline, and names that contain this")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.dir) as folder, ExitStack() as stack:
        entrants = {}
        for number, (name, contender) in enumerate(CONTENDERS.items()):
            if name == BASELINE or options.only in name:
                path = Path(folder, f"{number}.db").resolve()
                entrants[name] = stack.enter_context(contender(path)), path
                for _ in range(3):  # Until the WAL has grown to its steady size.
                    entrants[name][0]([new_key() for _ in range(BATCH)])
        rounds = [
            {name: measure(*entrant) for name, entrant in entrants.items()}
            for _ in range(options.rounds)
        ]

    def row(name):
        ratios = [each[name][0] / each[BASELINE][0] for each in rounds]
        low, middle, high = statistics.quantiles(ratios, n=4)
        rate, committed = (statistics.median(each[name][i] for each in rounds) for i in (0, 1))
        return name, f"{rate:,.0f}", f"{middle:.2f}", f"{low:.2f} to {high:.2f}", f"{committed:.1f}"

    print(f"{machine()}\n")
    header = "", "lifecycles a second", "times eventsourcing", "quartiles", "commits per lifecycle"
    print_table(header, map(row, entrants))


if __name__ == "__main__":
    main()
