"""What a worker does, and says, when its executor, a hook or its store goes wrong."""

import asyncio
import logging
import shutil
import time

import pytest

from peerturn import Interrupted, InvalidInput, Outage, Runtime, StoreError, Worker, testing
from peerturn.testing import HANG, ScriptedExecutor, answer
from support.patience import until


def test_an_outage_fails_one_turn_and_pauses_the_rest_for_every_worker(scene, path):
    first, second = scene.ask(), scene.ask()
    assert Worker(scene.runtime, ScriptedExecutor(Outage("No credit", 600))).drain() == 1
    with Runtime(path) as other:
        assert Worker(other, ScriptedExecutor()).drain() == 0
    failed, waiting = scene.runtime.turn(first.turn_key), scene.runtime.request(second.request_id)
    assert (failed.cause, failed.detail, waiting.blocked_by) == ("outage", "No credit", "paused")
    assert waiting.blocked_until == pytest.approx(failed.ended_at + 600)


def test_a_running_worker_goes_on_when_the_pause_ends(scene):
    scene.ask()
    second = scene.ask()
    with Worker(scene.runtime, ScriptedExecutor(Outage("Overloaded", retry_after=0.1))):
        until(lambda: scene.runtime.turn(second.turn_key).state == "published")


def test_an_executor_that_keeps_failing_costs_three_turns(scene):
    for _ in range(6):
        scene.ask()
    assert Worker(scene.runtime, ScriptedExecutor(*[OSError("offline")] * 6)).drain() == 3


def test_an_outage_is_found_inside_an_exception_group(scene):
    key = scene.say().key
    Worker(scene.runtime, ScriptedExecutor(ExceptionGroup("tasks", [Outage("Down")]))).drain()
    assert scene.runtime.turn(key).cause == "outage"


@pytest.mark.parametrize("retry_after", [-1, "soon", float("nan")])
def test_an_outage_refuses_a_time_that_is_none(retry_after):
    with pytest.raises(InvalidInput, match="retry_after"):
        Outage("Down", retry_after)


def test_an_executors_exception_is_logged_with_its_traceback_and_its_members(scene, caplog):
    def call_the_model(claim):
        raise ExceptionGroup("tasks", [KeyError("model"), OSError("offline")])

    key = scene.say().key
    Worker(scene.runtime, ScriptedExecutor(call_the_model)).drain()
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert all(part in caplog.text for part in ("in call_the_model", "KeyError", "OSError"))
    assert scene.runtime.turn(key).detail == "KeyError: 'model'; OSError: offline"


def test_an_ordinary_stop_is_not_logged(scene, caplog):
    caplog.set_level(logging.INFO)
    key, executor = scene.say().key, ScriptedExecutor(HANG)
    with Worker(scene.runtime, executor):
        executor.wait_for_calls(1)
        scene.conversation.stop(key)
    assert (scene.runtime.turn(key).state, caplog.records) == ("cancelled", [])


def test_a_model_that_was_stopped_at_the_agent_is_no_error_and_pauses_nothing(scene, caplog):
    keys = [scene.ask().turn_key for _ in range(4)]
    Worker(scene.runtime, ScriptedExecutor(*[Interrupted()] * 4)).drain()
    assert ([scene.runtime.turn(key).cause for key in keys], caplog.text) == (["stopped"] * 4, "")


@pytest.mark.parametrize("exception", [SystemExit, asyncio.CancelledError])
@pytest.mark.parametrize("trigger", ["start", "save_output", "publish"])
@pytest.mark.parametrize("hook", ["before_commit", "after_commit"])
def test_a_hook_that_exits_strands_no_turn(scene, hook, trigger, exception):
    def exit_once(event, *_):
        if event.trigger == trigger and raising:
            raise raising.pop()

    raising, executor = [exception], ScriptedExecutor()
    receipt, behind = scene.ask(), scene.say()
    getattr(scene.runtime, hook)(exit_once)
    with Worker(scene.runtime, executor):
        until(lambda: scene.runtime.request(receipt.request_id).result)
        until(lambda: scene.runtime.turn(behind.key).state == "completed")
    assert (raising, len(executor.calls)) == ([], 2)


def test_a_moved_store_ends_the_worker_and_keeps_the_running_turns_answer(tmp_path):
    def move_the_store(claim):
        (tmp_path / "old").rename(tmp_path / "new")
        return answer(claim, "Kept")

    (tmp_path / "old").mkdir()
    with Runtime(tmp_path / "old/host.db") as runtime:
        scene = testing.scene(runtime)
        first, second = scene.ask(), scene.ask()
        with pytest.raises(StoreError, match="moved"):
            Worker(runtime, ScriptedExecutor(move_the_store)).run()
    with Runtime(tmp_path / "new/host.db") as runtime:
        assert runtime.request(first.request_id).result.text == "Kept"
        assert runtime.turn(second.turn_key).state == "queued"


def test_a_deleted_store_ends_the_worker_and_the_answer_is_logged(tmp_path, caplog):
    def delete_the_store(claim):
        shutil.rmtree(tmp_path / "old")
        time.sleep(0.1)  # A write looks for its file only so often.
        return "Worth keeping"

    (tmp_path / "old").mkdir()
    with Runtime(tmp_path / "old/host.db") as runtime:
        testing.scene(runtime).say()
        with pytest.raises(StoreError):
            Worker(runtime, ScriptedExecutor(delete_the_store)).run()
    assert caplog.text.count("Worth keeping") == 1
