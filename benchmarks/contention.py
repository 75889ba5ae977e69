"""Throughput and the longest call, with one writing process and with eight."""

import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.workload import answer, ask, machine, print_table
from peerturn import Runtime, testing

ROUNDS = 5
SECONDS = 2


def write(path, name, start, results):
    longest = lifecycles = 0

    def timed(call, *args):
        nonlocal longest
        began = time.perf_counter()
        outcome = call(*args)
        longest = max(longest, time.perf_counter() - began)
        return outcome

    with Runtime(path) as runtime:
        scene = testing.scene(runtime, name, agent_id=name, parent_request_id=name)
        start.wait()
        began = time.perf_counter()
        while time.perf_counter() - began < SECONDS:
            timed(ask, scene)
            claim = timed(scene.conversation.claim)
            timed(claim.save_output, answer(claim.digest))
            timed(claim.publish)
            [result] = timed(scene.requester.read)
            timed(scene.requester.consume, result.request_id, result.key)
            lifecycles += 1
        results.put((lifecycles, time.perf_counter() - began, longest))


def race(path, count):
    spawn = multiprocessing.get_context("spawn")
    start, results = spawn.Barrier(count), spawn.Queue()
    writers = [
        spawn.Process(target=write, args=(path, f"writer-{n}", start, results))
        for n in range(count)
    ]
    for writer in writers:
        writer.start()
    lifecycles, seconds, longest = zip(*(results.get(timeout=120) for _ in writers), strict=True)
    for writer in writers:
        writer.join()
    return sum(lifecycles) / max(seconds), max(longest)


def main():
    with tempfile.TemporaryDirectory(dir=".") as folder, Runtime(Path(folder, "db")) as runtime:
        rounds = [{count: race(runtime.path, count) for count in (1, 8)} for _ in range(ROUNDS)]

    def row(count):
        rate = statistics.median(each[count][0] for each in rounds)
        share = statistics.median(each[count][0] / each[1][0] for each in rounds)
        longest = max(each[count][1] for each in rounds)
        return count, f"{rate:,.0f}", f"{share:.0%}", f"{longest * 1000:.0f}"

    print(f"{machine()}\n")
    header = "processes", "lifecycles a second", "of one process", "longest call, ms"
    print_table(header, map(row, (1, 8)))


if __name__ == "__main__":
    main()
