"""A real process is killed while its tasks share commits. Every call that returned is on disk."""

import os
import random
import time

import pytest

from peerturn import Runtime
from support import processes, tasks
from support.patience import SOAK, until


def check(path, log):
    """Returns how many calls had returned."""
    returned = tasks.returned(log)
    with Runtime(path) as runtime:
        assert runtime.verify() == []
        events = [e for each in {call[0] for call in returned} for e in runtime.timeline(each)]
        stored = {(event.request_id, event.machine, event.trigger) for event in events}
        assert [call for call in returned if call not in stored] == []
        runtime.recover()
        for request_id, _, trigger in returned:
            if trigger == "save_output":
                assert runtime.request(request_id).result
    return len(returned)


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_kill_at_any_shared_commit_loses_no_call_that_returned(side, tmp_path):
    counts = []
    for number in range(60 if SOAK else 4):
        path, log = tmp_path / f"{number}.db", tmp_path / f"{number}.log"
        assert processes.run(tasks.work, path, log, (side, number)) == processes.KILLED
        counts.append(check(path, log))
    assert counts[0] == 0
    assert counts[-1] > len(counts), "No commit was shared."


def test_a_kill_at_any_moment_loses_no_call_that_returned(tmp_path):
    for number in range(200 if SOAK else 2):
        path, log = tmp_path / f"{number}.db", tmp_path / f"{number}.log"
        log.touch()
        with processes.running(tasks.work, [(path, log, None)]):
            until(lambda log=log: os.path.getsize(log))
            time.sleep(random.uniform(0, 0.05))
        assert check(path, log)
