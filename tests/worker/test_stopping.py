"""Cancels, stops, timeouts and shutdown: each leaves every Turn in a true state."""

import asyncio
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from peerturn import AsyncExecutor, AsyncWorker, Interrupted, Runtime, UsageError, Worker, testing
from peerturn.testing import HANG, ScriptedExecutor, answer
from peerturn.worker.calls import ThreadCalls
from support.patience import until


class Deaf(ScriptedExecutor):
    """Its first Turn and every `interrupt` hang until `release` is set."""

    def __init__(self):
        self.release = threading.Event()
        super().__init__(lambda claim: self.release.wait() and answer(claim, "Late"))

    def interrupt(self, claim):
        super().interrupt(claim)
        self.release.wait()


@pytest.fixture
def deaf():
    executor = Deaf()
    yield executor
    executor.release.set()


def ended(runtime, key):
    turn = until(lambda: runtime.turn(key).ended_at and runtime.turn(key))
    return turn.state, turn.cause


def test_a_cancel_from_another_runtime_interrupts_the_executor_once(scene, path):
    executor = ScriptedExecutor(HANG)
    with Worker(scene.runtime, executor) as worker, Runtime(path) as other:
        receipt, following = scene.ask(), scene.say()
        executor.wait_for_calls(1)
        testing.scene(other).cancel(receipt)
        worker.drain()
    assert ended(scene.runtime, receipt.turn_key) == ("cancelled", None)
    assert ended(scene.runtime, following.key) == ("completed", None)
    assert len(executor.interrupts) == 1


def test_cancelling_a_queued_turn_does_not_interrupt_the_running_one(scene):
    def cancel_the_next(claim):
        scene.cancel(queued)
        threading.Event().wait(0.05)
        return answer(claim)

    running, queued = scene.ask(), scene.ask()
    executor = ScriptedExecutor(cancel_the_next)
    Worker(scene.runtime, executor).drain()
    assert (executor.interrupts, len(executor.calls)) == ([], 1)
    assert ended(scene.runtime, running.turn_key) == ("published", None)


def test_a_stop_that_comes_before_the_executor_starts_keeps_the_model_from_running(scene):
    @scene.runtime.after_commit
    def stop_at_once(event):
        if event.trigger == "start":
            scene.conversation.stop(event.entity_id)

    receipt, executor = scene.ask(), ScriptedExecutor()
    Worker(scene.runtime, executor).drain()
    assert executor.calls == []
    assert ended(scene.runtime, receipt.turn_key) == ("failed", "stopped")


def test_a_timeout_interrupts_a_hung_executor_and_the_queue_goes_on(scene):
    hung, following = scene.ask(), scene.say()
    executor = ScriptedExecutor(HANG)
    Worker(scene.runtime, executor, turn_timeout=0.5).drain()
    assert ended(scene.runtime, hung.turn_key) == ("failed", "timed_out")
    assert "timed out after 0.5 seconds" in scene.runtime.turn(hung.turn_key).detail
    assert ended(scene.runtime, following.key) == ("completed", None)


def test_an_executor_that_ignores_its_interrupt_keeps_its_turn_but_not_its_place(runtime, deaf):
    stuck = testing.scene(runtime, "a")
    hung, behind, elsewhere = stuck.ask(), stuck.say(), testing.scene(runtime, "b").say()
    Worker(runtime, deaf, concurrency=1, turn_timeout=0.5, grace=0.05).drain()
    states = [runtime.turn(key).state for key in (hung.turn_key, behind.key, elsewhere.key)]
    assert states == ["interrupting", "queued", "completed"]

    deaf.release.set()
    assert ended(runtime, hung.turn_key) == ("published", None)
    assert stuck.requester.read()[0].text == "Late"


def test_a_forced_stop_frees_the_queue_without_waiting_for_the_executor(scene, deaf):
    with Worker(scene.runtime, deaf, grace=60):
        hung, behind = scene.ask(), scene.say()
        deaf.wait_for_calls(1)
        scene.conversation.stop(hung.turn_key, force=True)
        assert ended(scene.runtime, behind.key) == ("completed", None)
        deaf.release.set()
        until(lambda: scene.runtime.turn(hung.turn_key).output)
    assert scene.requester.read() == []
    assert len(deaf.interrupts) == 1


def test_a_hung_observe_times_out_and_does_not_hold_up_a_person(scene, deaf):
    class Blind(ScriptedExecutor):
        def observe(self, session_id):
            deaf.release.wait()

    human = scene.say()
    Worker(scene.runtime, Blind(), turn_timeout=0.5).drain()
    assert ended(scene.runtime, human.key) == ("completed", None)


def test_shutdown_lets_a_running_turn_finish_and_starts_no_other(scene):
    def take_a_moment(claim):
        threading.Event().wait(0.5)
        return answer(claim)

    running, queued = scene.ask(), scene.ask()
    executor = ScriptedExecutor(take_a_moment)
    with Worker(scene.runtime, executor, grace=60):
        executor.wait_for_calls(1)
    states = [scene.runtime.turn(each.turn_key).state for each in (running, queued)]
    assert states == ["published", "queued"]


def test_shutdown_interrupts_a_turn_that_outlasts_the_grace(scene):
    receipt, executor = scene.ask(), ScriptedExecutor(HANG)
    with Worker(scene.runtime, executor, grace=0.3):
        executor.wait_for_calls(1)
    turn = scene.runtime.turn(receipt.turn_key)
    assert (turn.state, turn.cause) == ("failed", "shutdown")


@pytest.mark.parametrize("queue", ["ask", "say"])
@pytest.mark.parametrize("options", [{"turn_timeout": 0.05}, {}], ids=["timeout", "shutdown"])
def test_an_answer_that_comes_despite_the_workers_interrupt_is_kept(scene, queue, options):
    def answer_anyway(claim):
        until(lambda: executor.interrupts)
        return answer(claim, "Paid for")

    def serve():
        with Worker(scene.runtime, executor, grace=60, **options):
            until(lambda: executor.interrupts if options else executor.calls)
            raise KeyboardInterrupt

    getattr(scene, queue)()
    executor = ScriptedExecutor(answer_anyway)
    with pytest.raises(KeyboardInterrupt):
        serve()
    [line] = scene.conversation.transcript()
    assert (line.state, line.reply) == ("published" if queue == "ask" else "failed", "Paid for")


def test_finish_outwaits_the_grace_and_starts_nothing_more(scene):
    running, queued = scene.ask(), scene.ask()
    executor = ScriptedExecutor(lambda claim: time.sleep(0.3) or answer(claim))
    with Worker(scene.runtime, executor, grace=0) as worker:
        executor.wait_for_calls(1)
        worker.finish()
    states = [scene.runtime.turn(each.turn_key).state for each in (running, queued)]
    assert (states, executor.interrupts) == (["published", "queued"], [])


def test_a_deadline_interrupts_a_running_turn_and_discards_its_answer(path):
    def outlast_the_deadline(claim):
        now[0] += 61
        until(lambda: executor.interrupts)
        return answer(claim)

    now, executor = [1000.0], ScriptedExecutor(outlast_the_deadline)
    with Runtime(path, clock=lambda: now[0]) as runtime:
        scene = testing.scene(runtime)
        receipt = scene.requester.request(
            "parent-1", scene.recipient, "op", testing.brief(), expires_in=60
        )
        Worker(runtime, executor).drain()
        assert ended(runtime, receipt.turn_key) == ("failed", "expired")
        assert scene.requester.read() == []


@pytest.mark.parametrize("queue", ["ask", "say"])
@pytest.mark.parametrize("answers", [True, False])
def test_erasing_a_conversation_interrupts_its_turn_without_fuss(scene, caplog, queue, answers):
    def erase(claim):
        scene.conversation.erase()
        until(lambda: executor.interrupts)
        if answers:
            return answer(claim, "A secret")
        raise Interrupted("A secret")

    getattr(scene, queue)()
    other, executor = testing.scene(scene.runtime, "unrelated").say(), ScriptedExecutor(erase)
    with Worker(scene.runtime, executor, concurrency=1):
        assert ended(scene.runtime, other.key) == ("completed", None)
    until(lambda: not scene.runtime._holder._runs)
    assert (caplog.text, scene.runtime.verify()) == ("", [])
    assert not any(b"A secret" in file.read_bytes() for file in scene.runtime.path.parent.iterdir())


def test_closing_frees_no_turn_that_still_runs_and_loses_no_late_answer(path, deaf):
    with Runtime(path) as runtime, Worker(runtime, deaf, grace=0):
        scene = testing.scene(runtime)
        hung, behind = scene.ask(), scene.say()
        deaf.wait_for_calls(1)
    with Runtime(path) as other:
        assert Worker(other, ScriptedExecutor()).drain() == 0
        deaf.release.set()
        assert until(lambda: other.request(hung.request_id).result).text == "Late"
        assert other.turn(behind.key).state == "queued"
    until(lambda: runtime._store.gate.shut_because)


def test_closing_the_runtime_under_a_worker_interrupts_its_executor(scene, path):
    executor, key = ScriptedExecutor(HANG), scene.ask().turn_key
    worker = Worker(scene.runtime, executor).__enter__()
    executor.wait_for_calls(1)
    scene.runtime.close()
    until(lambda: executor.interrupts)
    with pytest.raises(UsageError, match="closed"):
        worker.__exit__(None)
    with Runtime(path) as other:
        assert ended(other, key) == ("failed", "shutdown")


HANGING_HOST = """
import signal, sys
from peerturn import Runtime, Worker
from peerturn.testing import HANG, ScriptedExecutor

signal.signal(signal.SIGINT, signal.default_int_handler)
with Runtime(sys.argv[1]) as runtime:
    Worker(runtime, ScriptedExecutor(HANG), grace=60).run()
"""


def test_ctrl_c_interrupts_the_running_turn_and_leaves_the_rest_queued(scene, path):
    running, queued = scene.ask(), scene.ask()
    with subprocess.Popen(
        [sys.executable, "-c", HANGING_HOST, path], stderr=subprocess.PIPE
    ) as host:
        until(lambda: scene.runtime.turn(running.turn_key).state == "running")
        host.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in host.communicate(timeout=30)[1]
    assert ended(scene.runtime, running.turn_key) == ("failed", "shutdown")
    assert scene.runtime.turn(queued.turn_key).state == "queued"


@pytest.mark.parametrize(("queue", "state"), [("ask", "published"), ("say", "completed")])
def test_a_worker_that_dies_loses_no_output_and_leaves_no_turn_held(path, queue, state):
    faults = []

    def clock():
        if faults:
            raise faults.pop()
        return time.time()

    def break_the_next_write(claim):
        faults.append(OSError("no clock"))
        return answer(claim, "Kept")

    with Runtime(path, clock=clock) as runtime:
        scene = testing.scene(runtime)
        getattr(scene, queue)()
        with pytest.raises(OSError, match="no clock"):
            Worker(runtime, ScriptedExecutor(break_the_next_write)).drain()
        [line] = scene.conversation.transcript()
        assert (line.state, line.reply) == (state, "Kept")


def test_an_interrupt_sent_just_before_a_worker_ends_is_still_delivered(deaf):
    calls, claim = ThreadCalls(deaf), SimpleNamespace(revision=None)
    # The callback runs on the executor's thread, just as that has become free.
    calls.run(claim).add_done_callback(lambda _: (calls.interrupt(claim), calls.close()))
    deaf.release.set()
    assert until(lambda: deaf.interrupts) == [claim]


class Asleep(AsyncExecutor):
    async def run(self, claim):
        await asyncio.Event().wait()


@pytest.mark.parametrize(
    "drain",
    [
        lambda runtime: Worker(runtime, ScriptedExecutor(HANG)).drain(),
        lambda runtime: asyncio.run(AsyncWorker(runtime, Asleep()).drain()),
    ],
    ids=["plain", "async"],
)
def test_ctrl_c_is_obeyed_whichever_thread_the_system_gives_it_to(scene, drain):
    def take_the_signal():
        until(lambda: scene.runtime.turn(key).state == "running")
        time.sleep(0.1)  # For the main thread to begin its wait.
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)

    key = scene.say().key
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=take_the_signal).start()
        with pytest.raises(KeyboardInterrupt):
            drain(scene.runtime)
    finally:
        signal.signal(signal.SIGINT, before)
    assert scene.runtime.turn(key).detail == "The worker was shut down."
