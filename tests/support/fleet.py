"""What the processes run in the tests of several workers, and of several first openers."""

import threading
import time

from peerturn import Runtime, Worker, testing
from support.witness import WitnessedModel


def work(path, witness):
    model = WitnessedModel(witness, lambda claim: time.sleep(0.002))
    with Runtime(path) as runtime, Worker(runtime, model):
        witness.note("started")
        threading.Event().wait()


def work_slowly(path, witness, gate):
    """Its model answers only once the file `gate` exists."""

    def think(claim):
        while not gate.exists():
            time.sleep(0.005)

    with Runtime(path) as runtime:
        Worker(runtime, WitnessedModel(witness, think)).run()


def open_together(paths, witness, barrier, number):
    for path in paths:
        barrier.wait(60)
        with Runtime(path) as runtime:
            runtime.connect(f"session-{number}", testing.identity(f"thread-{number}"))
            witness.note("opened", path=str(path), runtime_id=runtime.id)


def migrate_together(*arguments):
    """As a later version would, whose one new migration cannot be applied twice."""
    from peerturn.persistence.schema import MIGRATIONS

    MIGRATIONS["version_next"] = lambda db: db.execute("CREATE TABLE peerturn_next (a)")
    open_together(*arguments)
