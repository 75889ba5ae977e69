"""What a worker runs, in what order, and what it makes of its executor's answers."""

import sqlite3
import threading
import weakref
from contextlib import closing

import pytest

from peerturn import Busy, InvalidInput, Runtime, UsageError, Worker, testing
from peerturn.testing import ScriptedExecutor, answer
from support.patience import until


def keys(executor):
    return [claim.turn.key for claim in executor.calls]


def test_drain_runs_human_and_peer_turns_once_each_in_order_of_admission(scene):
    queued = [scene.say().key, scene.ask().turn_key, scene.say().key, scene.ask().turn_key]
    executor = ScriptedExecutor()
    assert Worker(scene.runtime, executor).drain() == 4
    assert keys(executor) == queued
    assert [scene.runtime.turn(key).state for key in queued] == ["completed", "published"] * 2


def test_drain_with_nothing_queued_returns_at_once_and_can_be_repeated(scene):
    worker = Worker(scene.runtime, ScriptedExecutor())
    assert worker.drain() == 0
    scene.ask()
    assert worker.drain() == 1


def test_a_background_worker_serves_what_another_runtime_queues(scene, path):
    with Worker(scene.runtime, ScriptedExecutor("Done")), Runtime(path) as other:
        theirs = testing.scene(other)
        view = theirs.requester.wait(theirs.ask().request_id, timeout=20)
    assert view.result.text == "Done"


def test_a_running_worker_can_be_drained(scene):
    with Worker(scene.runtime, ScriptedExecutor()) as worker:
        receipt = scene.ask()
        worker.drain()
        assert scene.requester.inspect(receipt.request_id).stage == "published"


def test_a_busy_conversation_cannot_starve_the_others(runtime):
    scenes = [testing.scene(runtime, name) for name in "abc"]
    for each, turns in zip(scenes, (5, 2, 1), strict=True):
        for _ in range(turns):
            each.say()
    executor = ScriptedExecutor()
    Worker(runtime, executor, concurrency=1).drain()
    assert "".join(claim.session_id for claim in executor.calls) == "abcabaaa"


def test_the_pool_is_filled_and_never_exceeded(runtime):
    for number in range(9):
        testing.scene(runtime, f"s{number}").say()
    three_at_once, held = threading.Barrier(3, timeout=20), []

    def meet(claim):
        three_at_once.wait()
        turns = [each.turns()[0] for each in runtime.conversations()]
        held.append(sum(turn.state == "running" for turn in turns))
        three_at_once.wait()
        return "Met"

    assert Worker(runtime, ScriptedExecutor(*[meet] * 9), concurrency=3).drain() == 9
    assert held == [3] * 9


def test_an_executor_that_says_what_it_serves_leaves_other_executors_turns_alone(path):
    with Runtime(path, executors=["codex", "other"]) as runtime:
        mine = testing.scene(runtime).say()
        theirs = runtime.connect("b", testing.identity(executor="other")).submit("Hi", key="k")
        executor = ScriptedExecutor()
        executor.serves = "codex"
        Worker(runtime, executor).drain()
        assert (keys(executor), runtime.turn(theirs.key).state) == ([mine.key], "queued")


def test_a_worker_serves_only_the_sessions_named(runtime):
    mine, theirs = testing.scene(runtime, "mine").say(), testing.scene(runtime, "theirs").say()
    executor = ScriptedExecutor()
    Worker(runtime, executor, sessions=["mine"]).drain()
    assert keys(executor) == [mine.key]
    assert runtime.turn(theirs.key).state == "queued"


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        (RuntimeError("no credit"), "RuntimeError: no credit"),
        (ValueError("\ud800"), "ValueError: \\ud800"),
        (lambda claim: None, "must be text, not null"),
        (lambda claim: exit(3), "SystemExit(3)"),
    ],
)
def test_an_executor_that_goes_wrong_fails_its_turn_and_no_other(scene, line, detail, caplog):
    caplog.set_level("CRITICAL", "peerturn.executor")  # pytest cannot report a lone surrogate.
    first, second = scene.ask(), scene.ask()
    Worker(scene.runtime, ScriptedExecutor(line)).drain()
    failed = scene.runtime.turn(first.turn_key)
    assert (failed.state, failed.cause) == ("failed", "executor_error")
    assert detail in failed.detail
    assert scene.runtime.turn(second.turn_key).state == "published"


def test_output_is_committed_before_it_is_judged(scene, path):
    seen = []

    @scene.runtime.before_commit
    def look_from_outside(event, db):
        if event.trigger == "publish":
            with Runtime(path, readonly=True) as other:
                seen.append(other.turn(event.entity_id).state)

    scene.ask()
    scene.ask()
    Worker(scene.runtime, ScriptedExecutor()).drain()
    assert seen == ["saved-output"] * 2


def test_a_turn_is_committed_as_running_before_the_model_sees_it(scene, path):
    def look_from_outside(claim):
        with Runtime(path, readonly=True) as other:
            return answer(claim, other.turn(claim.turn.key).state)

    scene.ask()
    scene.ask()
    Worker(scene.runtime, ScriptedExecutor(look_from_outside, look_from_outside)).drain()
    assert [result.text for result in scene.requester.read()] == ["running"] * 2


def test_a_publication_shares_its_commit_with_the_next_start(scene):
    for _ in range(10):
        scene.ask()
    before = scene.runtime._store.writing.commits
    Worker(scene.runtime, ScriptedExecutor()).drain()
    assert scene.runtime._store.writing.commits - before == 2 * 10 + 1 + 2  # It comes and goes.


def test_drain_ends_though_turns_are_waiting_for_a_twin_or_a_connection(runtime):
    twinned, away = testing.scene(runtime, "twinned"), testing.scene(runtime, "away")
    waiting = [twinned.ask().turn_key, away.say().key]
    runtime.connect("twin", twinned.conversation.identity)
    away.conversation.disconnect()
    assert Worker(runtime, ScriptedExecutor()).drain() == 0
    assert [runtime.turn(key).state for key in waiting] == ["queued"] * 2


def test_a_turn_that_waited_for_a_twin_runs_when_the_twin_leaves(scene):
    receipt = scene.ask()
    twin = scene.runtime.connect("twin", scene.conversation.identity)
    with Worker(scene.runtime, ScriptedExecutor()) as worker:
        worker.drain()
        twin.disconnect()
        assert scene.requester.wait(receipt.request_id, timeout=20).stage == "published"


def test_a_worker_settles_a_lost_holder_and_does_not_rerun_its_turn(scene, path):
    lost, following = scene.ask(), scene.ask()
    with Runtime(path) as other:
        other.conversation("session-1").claim()
    executor = ScriptedExecutor()
    Worker(scene.runtime, executor).drain()
    assert keys(executor) == [following.turn_key]
    assert scene.runtime.turn(lost.turn_key).cause == "holder_lost"


def test_a_worker_that_is_never_idle_still_settles_a_lost_holder(runtime, path):
    busy, other = testing.scene(runtime, "busy"), testing.scene(runtime, "other")
    lost = other.say()
    holder = Runtime(path)
    holder.conversation("other").claim()

    class Endless(ScriptedExecutor):
        def run(self, claim):
            holder.close()
            busy.say()
            return "More"

    busy.say()
    with Worker(runtime, Endless()):
        assert until(lambda: runtime.turn(lost.key).cause) == "holder_lost"


def test_a_worker_publishes_an_owed_result_once_it_is_eligible_again(scene):
    def disconnect_meanwhile(claim):
        scene.conversation.disconnect()
        return answer(claim)

    with Worker(scene.runtime, ScriptedExecutor(disconnect_meanwhile)):
        request_id = scene.ask().request_id
        assert scene.requester.wait(request_id, timeout=20).stage == "failed"
        scene.runtime.connect("session-1", scene.conversation.identity)
        assert until(lambda: scene.runtime.request(request_id).result).recovered


def test_a_vetoed_start_is_reported_by_drain_and_stops_no_other_conversation(runtime):
    vetoed, other = testing.scene(runtime, "a").ask(), testing.scene(runtime, "b").ask()

    @runtime.before_commit
    def veto(event, db):
        if event.trigger == "start" and event.session_id == "a":
            raise PermissionError("over budget")

    with pytest.raises(PermissionError, match="over budget"):
        Worker(runtime, ScriptedExecutor()).drain()
    assert runtime.turn(vetoed.turn_key).state == "queued"
    assert runtime.turn(other.turn_key).state == "published"


def test_a_peer_turn_whose_start_is_vetoed_does_not_hold_up_a_person(scene):
    @scene.runtime.before_commit
    def veto(event, db):
        if event.trigger == "start" and event.request_id:
            raise PermissionError("over budget")

    peer, human = scene.ask(), scene.say()
    with pytest.raises(PermissionError):
        Worker(scene.runtime, ScriptedExecutor()).drain()
    states = [scene.runtime.turn(key).state for key in (peer.turn_key, human.key)]
    assert states == ["queued", "completed"]


def test_output_that_meets_a_locked_store_is_published_once_the_lock_is_gone(path):
    blocker = sqlite3.connect(path, isolation_level=None, check_same_thread=False)

    def lock_the_store(claim):
        blocker.execute("BEGIN IMMEDIATE")
        return answer(claim)

    with Runtime(path, busy_timeout=0.05) as runtime, closing(blocker):
        receipt = testing.scene(runtime).ask()
        executor = ScriptedExecutor(lock_the_store)
        with pytest.raises(Busy):
            Worker(runtime, executor).drain()
        blocker.execute("ROLLBACK")
        Worker(runtime, executor).drain()
        assert (runtime.turn(receipt.turn_key).state, len(executor.calls)) == ("published", 1)


@pytest.mark.parametrize(
    "options",
    [
        {"exclusive": True},
        {"sessions": "one"},
        {"sessions": [""]},
        {"concurrency": 0},
        {"turn_timeout": -1},
    ],
)
def test_a_bad_option_is_refused_by_name(runtime, options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        Worker(runtime, ScriptedExecutor(), **options)


def test_a_worker_refuses_to_run_inside_a_transaction(runtime):
    with runtime.transaction(), pytest.raises(UsageError, match="inside a transaction"):
        Worker(runtime, ScriptedExecutor()).drain()


def test_a_worker_leaves_no_thread_behind(scene):
    before = set(threading.enumerate())
    scene.ask()
    Worker(scene.runtime, ScriptedExecutor()).drain()
    until(lambda: set(threading.enumerate()) <= before)


def test_a_running_worker_keeps_nothing_of_the_drains_it_has_answered(runtime):
    with Worker(runtime, ScriptedExecutor()) as worker:
        drain = weakref.ref(worker._drained())
        worker.drain()
        until(lambda: drain() is None)
