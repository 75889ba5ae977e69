"""A real process is killed with SIGKILL just before, and just after, every commit of every call."""

import json
import shutil
from itertools import groupby
from typing import NamedTuple

import pytest

from peerturn import Worker
from support import crashing, processes, stored
from support.crashing import snapshot
from support.patience import SOAK
from support.witness import ObservingModel, Witness

# These take many commits, and others go the same way.
LONG = ("erase-by-id", "outage", "reporting", "left-saved", "worker-peer", "worker-human")


def scenes(*names):
    return [name for name in names if SOAK or name not in LONG]


class Crash(NamedTuple):
    path: object
    witness: Witness
    expected: dict
    """The rows that an undisturbed run has after the same commits."""


@pytest.fixture
def crashes(name, tmp_path, figures):
    """The rows after each commit of an undisturbed run, and what each possible kill leaves."""
    base = tmp_path / "base.db"
    if name == "create":
        base.touch()
    else:
        crashing.set_scene(name, base, Witness(tmp_path / "base.log"))

    def copy(label):
        return shutil.copy(base, tmp_path / f"{label}.db"), Witness(tmp_path / f"{label}.log")

    path, witness = copy("whole")
    assert processes.run(crashing.perform_and_record, name, path, witness) == 0
    states = [snapshot(base), *(json.loads(note.rows) for note in witness.notes("commit"))]
    assert states[-1] == snapshot(path), "Something was written outside a commit."
    found = []
    for number in range(len(states) - 1):
        for side, expected in (("before", states[number]), ("after", states[number + 1])):
            path, witness = copy(f"{side}-{number}")
            code = processes.run(crashing.perform_and_die, name, path, witness, side, number)
            assert code == processes.KILLED
            found.append(Crash(path, witness, expected))
    figures.update(kills=len(found), scenes=1)
    return states, found


@pytest.mark.parametrize("name", scenes("create", *crashing.CALLS))
def test_a_killed_call_happens_whole_or_not_at_all_and_its_retry_ends_the_same(name, crashes):
    states, found = crashes

    assert states[0] != states[-1]
    assert name in crashing.PIECEMEAL or all(state == states[-1] for state in states[1:])
    for path, witness, expected in found:
        assert snapshot(path) == expected
        with crashing.open_store(path) as runtime:
            assert runtime.verify() == []
        crashing.perform(name, path, witness)
        assert snapshot(path) == states[-1]


LOST_BEFORE_THE_MODEL = ("failed", "holder_lost", False, 0)
LOST_AFTER_THE_MODEL = ("failed", "holder_lost", False, 1)
PUBLISHED = ("published", None, True, 1)
COMPLETED = ("completed", None, False, 1)
INVALID = ("failed", "invalid_answer", False, 1)
CANCELLED = ("cancelled", None, False, 1)
LOST = [LOST_BEFORE_THE_MODEL, LOST_AFTER_THE_MODEL]

# As the kill comes ever later: the Turn's state and cause once a worker has carried on, whether
# there is a result, and the number of model calls.
ENDINGS = {
    "peer": [PUBLISHED, *LOST, PUBLISHED],
    "human": [COMPLETED, *LOST, COMPLETED],
    "invalid": [PUBLISHED, *LOST, INVALID],
    "failing": [PUBLISHED, *LOST, ("failed", "executor_error", False, 1)],
    "outage": [PUBLISHED, *LOST, ("failed", "outage", False, 1)],
    "reporting": [PUBLISHED, *LOST, PUBLISHED],
    "left-saved": [PUBLISHED, *LOST, PUBLISHED],
    "unwritable": [PUBLISHED, *LOST, PUBLISHED, ("failed", "result_write_failed", True, 1)],
    "cancelled": [PUBLISHED, *LOST, CANCELLED],
    "worker-peer": [PUBLISHED, *LOST, PUBLISHED],
    "worker-observing": [PUBLISHED, *LOST, ("failed", "unverified", True, 1), PUBLISHED],
    "worker-human": [COMPLETED, *LOST, COMPLETED],
}


@pytest.mark.parametrize("name", scenes(*crashing.RUNS))
def test_a_turn_killed_at_any_commit_never_runs_twice_and_keeps_its_saved_output(name, crashes):
    endings = []
    for path, witness, expected in crashes[1]:
        assert snapshot(path) == expected
        with crashing.open_store(path) as runtime:
            conversation = runtime.conversation("session-1")
            conversation.submit("Still there?", key="next")
            Worker(runtime, ObservingModel(witness, conversation.identity)).drain()
            following, turn = conversation.turns()
            has_result = bool(runtime.requester("source-goal", "requester").read())
            assert following.state == "completed"
            assert runtime.verify() == []
        assert stored.holder_files(path) == []
        endings.append((turn.state, turn.cause, has_result, witness.model_calls().count(turn.key)))

    assert [ending for ending, _ in groupby(endings)] == ENDINGS[name]
