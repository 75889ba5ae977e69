"""How soon a worker in another process reacts, and what it costs while idle."""

import multiprocessing
import random
import resource
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.workload import ask, machine, print_table
from peerturn import Runtime, Worker, testing

SAMPLES = 200
IDLE_SECONDS = 10


class Reporting(testing.ScriptedExecutor):
    """Hangs on every Turn, and reports when it is started and interrupted."""

    def __init__(self, pipe):
        super().__init__(*[testing.HANG] * SAMPLES)
        self.pipe = pipe

    def run(self, claim):
        self.pipe.send(time.monotonic())
        return super().run(claim)

    def interrupt(self, claim):
        self.pipe.send(time.monotonic())
        super().interrupt(claim)


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def work(path, pipe):
    with Runtime(path) as runtime, Worker(runtime, Reporting(pipe)):
        time.sleep(1)
        before = cpu_seconds()
        time.sleep(IDLE_SECONDS)
        pipe.send((cpu_seconds() - before) / IDLE_SECONDS)
        pipe.recv()


def milliseconds_until_reported(pipe, call, *args):
    time.sleep(random.uniform(0.005, 0.02))  # So that calls fall anywhere in the worker's cycle.
    started = time.monotonic()
    receipt = call(*args)
    return receipt, (pipe.recv() - started) * 1000


def main():
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(dir=".") as folder, Runtime(Path(folder, "db")) as runtime:
        with runtime.transaction():
            scenes = [testing.scene(runtime, f"session-{n}") for n in range(1000)]
        pipe, far_end = spawn.Pipe()
        worker = spawn.Process(target=work, args=(runtime.path, far_end))
        worker.start()
        idle = pipe.recv()
        starts, interrupts = [], []
        for scene in random.sample(scenes, SAMPLES):
            receipt, elapsed = milliseconds_until_reported(pipe, ask, scene)
            starts.append(elapsed)
            interrupts.append(milliseconds_until_reported(pipe, scene.cancel, receipt)[1])
        pipe.send("done")
        worker.join()

    print(f"{machine()}\n")
    timings = {"`request` to `run`": starts, "`cancel` to `interrupt`": interrupts}
    print_table(
        ("", "median ms", "worst ms"),
        [(name, f"{statistics.median(ms):.1f}", f"{max(ms):.1f}") for name, ms in timings.items()],
    )
    print(f"An idle worker over 1,000 conversations uses {idle:.1%} of a core.\n")


if __name__ == "__main__":
    main()
