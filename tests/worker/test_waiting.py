"""`claim(wait=)`, `Requester.wait` and `Runtime.follow`, across processes."""

import subprocess
import sys
from itertools import takewhile

import pytest

from peerturn import Limits, QueueFull, Runtime, UsageError, testing


@pytest.fixture
def elsewhere(path):
    """Runs a line of Python in another process, with `scene` set up on the same store."""
    processes = []

    def start(line):
        setup = "import sys; from peerturn import *; from peerturn import testing"
        program = f"{setup}; scene = testing.scene(Runtime(sys.argv[1])); {line}"
        processes.append(subprocess.Popen([sys.executable, "-c", program, path]))

    yield start
    assert [process.wait(30) for process in processes] == [0] * len(processes)


def test_claim_waits_for_another_processs_input(scene, elsewhere):
    elsewhere("scene.say('Hello')")
    assert scene.conversation.claim(wait=30).model_input == "Hello"


def test_claim_gives_none_when_its_wait_runs_out(scene):
    assert scene.conversation.claim(wait=0.02) is None


def test_a_waiting_claim_notices_a_holder_that_ends_without_writing(scene, elsewhere):
    scene.say("First")
    scene.say("Second")
    elsewhere("scene.conversation.claim(); import time; time.sleep(0.3)")
    next(event for event in scene.runtime.follow() if event.trigger == "start")
    assert scene.conversation.claim(wait=30).model_input == "Second"


def test_wait_returns_another_processs_result_and_does_not_read_it(scene, elsewhere):
    request_id = scene.ask().request_id
    elsewhere("Worker(scene.runtime, testing.ScriptedExecutor('Done')).drain()")
    result = scene.requester.wait(request_id, timeout=30).result
    assert (result.text, result.state) == ("Done", "published")


def test_wait_raises_timeout_error_while_the_turn_is_queued(scene):
    with pytest.raises(TimeoutError, match="still under way"):
        scene.requester.wait(scene.ask().request_id, timeout=0.02)


def test_wait_returns_for_a_request_that_will_not_move_by_itself(path):
    with Runtime(path, limits=Limits(queued_peer_turns=1)) as runtime:
        scene = testing.scene(runtime)
        failed = scene.ask()
        scene.conversation.claim().fail("No model")
        cancelled = scene.cancel(scene.ask())
        scene.ask()
        with pytest.raises(QueueFull) as full:
            scene.ask()
        waited = [
            scene.requester.wait(each.request_id, timeout=0)
            for each in (failed, cancelled, full.value)
        ]
    assert [view.stage for view in waited] == ["failed", "cancelled", "pending"]


def test_follow_gives_every_event_once_and_in_order_whoever_writes_it(scene, elsewhere):
    after = scene.runtime.events()[-1].seq
    elsewhere("[scene.say() for _ in range(20)]; scene.conversation.revoke('parent-1')")
    seen = list(takewhile(lambda event: event.trigger != "revoke", scene.runtime.follow(after)))
    assert [event.seq for event in seen] == list(range(after + 1, after + 21))


def test_waiting_inside_a_transaction_is_refused(scene):
    request_id = scene.ask().request_id
    with scene.runtime.transaction():
        with pytest.raises(UsageError, match="wait"):
            scene.requester.wait(request_id, timeout=1)
        with pytest.raises(UsageError, match="follow"):
            next(scene.runtime.follow())
