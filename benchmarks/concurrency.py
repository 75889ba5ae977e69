"""Many asyncio tasks on one store: their throughput, the loop's stalls, and idle waiters."""

import argparse
import asyncio
import multiprocessing
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks import contenders
from benchmarks.peers import commits
from benchmarks.workload import BRIEF, answer, ask, machine, new_key, print_table
from peerturn import Runtime, testing

CLIENTS = 16
BATCH = 10 * CLIENTS
WAITERS = 1000
LOCKED_SECONDS = 1.5

spawn = multiprocessing.get_context("spawn")


def scenes(runtime, number):
    """That many conversations, each with a requester of its own."""
    with runtime.transaction():
        return [
            testing.scene(runtime, f"session-{n}", agent_id=f"a{n}", parent_request_id=f"p{n}")
            for n in range(number)
        ]


async def six_calls(scene, keys):
    requester = scene.requester
    for key in keys:
        await requester.request_async(scene.parent_request_id, scene.recipient, key, BRIEF)
        claim = await scene.conversation.claim_async()
        await claim.save_output_async(answer(claim.digest))
        await claim.publish_async()
        [result] = await requester.read_async()
        await requester.consume_async(result.request_id, result.key)


def shares(keys):
    return [keys[n::CLIENTS] for n in range(CLIENTS)]


@contextmanager
def tasks(path):
    async def run(keys):
        await asyncio.gather(*map(six_calls, clients, shares(keys)))

    with Runtime(path) as runtime, asyncio.Runner() as runner:
        clients = scenes(runtime, CLIENTS)
        yield lambda keys: runner.run(run(keys))


@contextmanager
def eventsourcing_threads(path):
    with contenders.cached_eventsourcing(path) as run, ThreadPoolExecutor(CLIENTS) as pool:
        yield lambda keys: list(pool.map(run, shares(keys)))


PEERS = {
    "eventsourcing, cached, 1 client": contenders.cached_eventsourcing,
    f"eventsourcing, cached, {CLIENTS} threads": eventsourcing_threads,
}
CONTENDERS = {
    f"peerturn, {CLIENTS} asyncio tasks": tasks,
    "peerturn, 1 client": contenders.six_calls,
    **PEERS,
}


def measure(run, path):
    keys = [new_key() for _ in range(BATCH)]
    before, cpu, started = commits(path), time.process_time(), time.perf_counter()
    run(keys)
    elapsed, cpu = time.perf_counter() - started, time.process_time() - cpu
    return BATCH / elapsed, cpu / BATCH * 1e6, (commits(path) - before) / BATCH


def throughput(folder, number_of_rounds):
    """A row for each contender, against whichever use of the peer is the faster."""
    with tempfile.TemporaryDirectory(dir=folder) as own, ExitStack() as stack:
        entrants = {}
        for number, (name, contender) in enumerate(CONTENDERS.items()):
            path = Path(own, f"{number}.db").resolve()
            entrants[name] = stack.enter_context(contender(path)), path
            for _ in range(2):  # Until the WAL has grown to its steady size.
                measure(*entrants[name])
        rounds = [
            {name: measure(*entrant) for name, entrant in entrants.items()}
            for _ in range(number_of_rounds)
        ]

    def median(name, column):
        return statistics.median(each[name][column] for each in rounds)

    def row(name):
        ratios = [each[name][0] / each[best][0] for each in rounds]
        low, middle, high = statistics.quantiles(ratios, n=4)
        rate, cpu, committed = (median(name, column) for column in range(3))
        spread = f"{low:.2f} to {high:.2f}"
        return name, f"{rate:,.0f}", f"{middle:.2f}", spread, f"{cpu:.0f}", f"{committed:.1f}"

    best = max(PEERS, key=lambda name: median(name, 0))
    return [row(name) for name in CONTENDERS]


def throughput_with_a_slow_sync(folder, number_of_rounds):
    library = Path(folder, "slow_sync.so").resolve()
    source = Path(__file__).with_name("slow_sync.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    os.environ["LD_PRELOAD"] = str(library)
    try:
        with ProcessPoolExecutor(1, spawn) as pool:
            return pool.submit(throughput, folder, number_of_rounds).result()
    finally:
        del os.environ["LD_PRELOAD"]


async def longest_lap(lap, work):
    """The most milliseconds that one `lap` took while `work` ran."""
    work, longest = asyncio.ensure_future(work), 0.0
    while not work.done():
        started = time.perf_counter()
        lap()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - started - 0.001)
    await work
    return longest * 1000


def hold_the_lock(path, held):
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("BEGIN IMMEDIATE")
    held.set()
    time.sleep(LOCKED_SECONDS)


async def stalls(runtime):
    def busy(each):
        keys = [new_key() for _ in range(each * CLIENTS)]
        return asyncio.gather(*map(six_calls, clients, shares(keys)))

    clients, held = scenes(runtime, CLIENTS), spawn.Event()
    await busy(1)  # For the imports.
    other = spawn.Process(target=hold_the_lock, args=(runtime.path, held))
    other.start()
    held.wait()
    locked = await longest_lap(lambda: None, busy(1))
    other.join()
    reading = await longest_lap(clients[0].requester.has_results, busy(100))
    print(f"While another process holds the lock, the loop's longest stall is {locked:.1f} ms.")
    print(f"Beside {CLIENTS} busy tasks, a loop that reads stalls for at most {reading:.1f} ms.")


async def waiters(runtime, seconds):
    async def share_of_a_core(work):
        cpu, started = time.process_time(), time.perf_counter()
        await work
        return (time.process_time() - cpu) / (time.perf_counter() - started)

    async def chat():
        for _ in range(int(seconds * 100)):
            await talker.conversation.submit_async("Hello", key=new_key())
            await (await talker.conversation.claim_async()).finish_async("Hello")
            await asyncio.sleep(0.01)

    talker, *idle = scenes(runtime, 1 + WAITERS)
    alone = await share_of_a_core(chat())
    with runtime.transaction():
        asked = [(scene.requester, ask(scene).request_id) for scene in idle]
    waits = [asyncio.create_task(who.wait_async(what, timeout=None)) for who, what in asked]
    await asyncio.sleep(2)  # Until each has had its first look.
    quiet = await share_of_a_core(asyncio.sleep(seconds))
    beside = await share_of_a_core(chat())
    assert not any(wait.done() for wait in waits)
    for wait in waits:
        wait.cancel()
    await asyncio.wait(waits)
    print(f"{WAITERS:,} idle waiters use {quiet:.1%} of a core.")
    print(f"A busy conversation uses {alone:.0%} of a core alone, and {beside:.0%} beside them.")


def main():
    parts = "plain", "slow-sync", "stalls", "waiters"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21, help=f"of {BATCH} lifecycles each")
    parser.add_argument("--seconds", type=float, default=10, help="for which waiters are watched")
    parser.add_argument("--dir", default=".", help="a folder on the disk to measure")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()

    print(machine())
    columns = "lifecycles a second", "times the peer's best", "quartiles", "CPU µs", "commits"
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        if "plain" in options.only:
            print_table(("This disk", *columns), throughput(folder, options.rounds))
        if "slow-sync" in options.only:
            rows = throughput_with_a_slow_sync(folder, options.rounds)
            print_table(("1 ms more for each sync", *columns), rows)
        if "stalls" in options.only:
            with Runtime(Path(folder, "stalls.db")) as runtime:
                asyncio.run(stalls(runtime))
        if "waiters" in options.only:
            with Runtime(Path(folder, "waiters.db")) as runtime:
                asyncio.run(waiters(runtime, options.seconds))


if __name__ == "__main__":
    main()
