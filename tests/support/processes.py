"""Real processes for tests, forked from a server that has already done the slow imports.

What a process runs must be importable there, so it lives in `support`, unless it is `isolated`.
"""

import functools
import multiprocessing
import os
import runpy
import signal
import traceback
from contextlib import contextmanager

import pytest

from support.patience import PATIENCE, until
from support.patience import SOAK as SOAK

KILLED = -signal.SIGKILL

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


def isolated(test):
    """Runs a test in a process of its own, for one that forks, mounts or sets a limit."""

    @functools.wraps(test)
    def in_a_process(**fixtures):
        ours, theirs = context.Pipe(duplex=False)
        arguments = theirs, test.__code__.co_filename, test.__name__, fixtures
        with ours, theirs, running(_run_test, [arguments]) as [process]:
            until(lambda: ours.poll() or not process.is_alive())
            assert ours.poll(), f"Its process ended with {process.exitcode}."
            outcome, message = ours.recv()
        if outcome != "pass":
            getattr(pytest, outcome)(message)

    return in_a_process


def _run_test(pipe, file, name, fixtures):
    try:
        runpy.run_path(file)[name].__wrapped__(**fixtures)
    except pytest.skip.Exception as skipped:
        pipe.send(("skip", skipped.msg))
    except BaseException:
        pipe.send(("fail", traceback.format_exc()))
    else:
        pipe.send(("pass", None))
