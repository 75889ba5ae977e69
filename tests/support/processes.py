"""Real processes for tests, forked from a server that has already done the slow imports.

What a process runs must be importable there, so it lives in `support` and not in a test module.
"""

import multiprocessing
import os
import signal
import time
from contextlib import contextmanager

SOAK = os.environ.get("PEERTURN_SOAK") == "1"
KILLED = -signal.SIGKILL
PATIENCE = 600 if SOAK else 60

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["pytest", "peerturn.testing", "filelock", "sqlite_utils"])


def start(function, *args):
    process = context.Process(target=function, args=args, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(PATIENCE)
    code = process.exitcode
    kill(process)
    return code


def run(function, *args):
    return exit_code(start(function, *args))


def kill(process):
    process.kill()
    process.join()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def running(function, arguments):
    """One process for each tuple of arguments. Those in the list at the end are killed."""
    started = [start(function, *args) for args in arguments]
    try:
        yield started
    finally:
        for process in started:
            kill(process)


def until(condition):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.002)
    return value
