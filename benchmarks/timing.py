"""Timing calls, and the `peerturn` command as a process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from peerturn import Runtime

PEERTURN = str(Path(sys.executable).with_name("peerturn"))


@contextmanager
def timed(samples):
    """Appends the block's milliseconds."""
    started = time.perf_counter()
    yield
    samples.append((time.perf_counter() - started) * 1000)


class Stopwatch:
    """Makes calls, and keeps their milliseconds by name."""

    def __init__(self):
        self.samples = defaultdict(list)

    def __call__(self, name, call, /, *args, **options):
        with timed(self.samples[name]):
            return call(*args, **options)

    def medians(self):
        return {name: statistics.median(each) for name, each in self.samples.items()}


def run(command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done
    return done.stdout


def compile_once(folder):
    """An installed package is compiled once, which an editable one may never be."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = os.path.abspath(os.path.join(folder, "compiled"))


@contextmanager
def shared_store():
    """A runtime on a new store, which the commands that this process starts use too."""
    with tempfile.TemporaryDirectory(dir=".") as folder, Runtime(Path(folder, "db")) as runtime:
        compile_once(folder)
        os.environ["PEERTURN_DB"] = str(runtime.path)
        yield runtime
