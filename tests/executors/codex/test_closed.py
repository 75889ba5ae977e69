"""A thread that nobody has open, served by a Codex of the executor's own."""

import json
import os
import signal
import subprocess
import sys

import pytest

from peerturn.executors.codex import CodexExecutor, ThreadBusy
from peerturn.worker.executor import Interrupted
from support.codex_home import ask
from support.codex_scene import WORK, conclusions, turn, worker
from support.model_server import Pause, Spent, answer, call, escalation, message
from support.patience import until
from support.programs import FAMILY, alive, family, scene_in

pytestmark = pytest.mark.agents
sdk = pytest.importorskip("openai_codex")


def test_a_human_turn_and_then_a_peer_turn_continue_one_thread(scene, model):
    model.script.append([message("Still heron.")])
    human, peer = scene.say("What was the codeword?"), scene.ask("Review the retry policy")
    assert worker(scene).drain() == 2
    assert scene.runtime.turn(human.key).output == "Still heron."
    assert [(each.request_id, each.text) for each in scene.requester.read()] == [
        (peer.request_id, "It holds.")
    ]
    first, _, last = model.requests
    *history, brief = last["input"]
    assert [(item["role"], item["content"][0]["text"]) for item in history[-4:]] == [
        ("user", "The codeword is heron."),
        ("assistant", "It holds."),
        ("user", "What was the codeword?"),
        ("assistant", "Still heron."),
    ]
    assert (brief["type"], brief["name"]) == ("function_call_output", "peerturn")
    assert "Review the retry policy" in brief["output"]
    assert last["tools"] == first["tools"]


def test_the_schema_goes_out_strict_and_for_the_peer_turn_alone(scene, model):
    scene.ask()
    with scene.conversation.claim() as claim:
        claim.finish(CodexExecutor(scene.runtime).run(claim))
    scene.say()
    worker(scene).drain()
    _, peer, human = model.requests
    assert peer["text"]["format"]["schema"] == claim.response_schema
    assert peer["text"]["format"]["strict"] is True
    assert "format" not in (human.get("text") or {})


def test_a_correction_in_mid_stream_supersedes_the_first_answer(scene, model):
    model.script.append(pause := Pause())
    first = scene.ask("Review the old policy")
    with worker(scene):
        pause.reach()
        second = scene.revise(first, "Review the new policy")
        pause.released.set()
        scene.requester.wait(first.request_id, timeout=60)
    assert (turn(scene, first).state, turn(scene, second).state) == ("superseded", "published")
    assert [result.revision for result in scene.requester.read()] == [2]
    assert "Review the new policy" in model.requests[-1]["input"][-1]["output"]
    assert json.loads(answer(model.requests[-1]))["request_digest"] == second.digest


def test_a_cancel_in_mid_stream_stops_codex_and_leaves_the_thread_usable(
    scene, home, model, thread
):
    model.script.append(pause := Pause())
    receipt = scene.ask()
    with worker(scene) as running:
        pause.reach()
        scene.cancel(receipt)
        until(lambda: turn(scene, receipt).state == "cancelled")
        key = scene.say().key
        running.drain()
    assert (scene.requester.read(), scene.runtime.turn(key).state) == ([], "completed")
    with home.client() as client:
        turns = ask(client, "thread/turns/list", threadId=thread, sortDirection="asc")["data"]
    assert [each["status"] for each in turns] == ["completed", "interrupted", "completed"]


def test_an_interrupt_straight_after_the_start_is_not_lost(scene, home, model):
    with home.client() as client:
        executor = CodexExecutor(scene.runtime, client)
        for _ in range(5):
            model.script.clear()
            model.script.append(Pause())
            scene.say()
            with scene.conversation.claim() as claim:
                claim.report = lambda _, claim=claim: executor.interrupt(claim)
                with pytest.raises(Interrupted):
                    executor.run(claim)


def test_a_stopped_turn_keeps_the_reply_so_far(scene, model, home):
    model.script.append(pause := Pause())
    key = scene.say().key
    with worker(scene) as running:
        pause.reach()
        # That the model has sent its words does not mean that Codex has read them.
        (rollout,) = home.folder.rglob("rollout-*.jsonl")
        until(lambda: "Working on it." in rollout.read_text())
        scene.conversation.stop(key)
        running.drain()
    assert scene.conversation.transcript()[-1].reply == "Working on it."


@pytest.mark.parametrize(
    ("script", "cause", "detail"),
    [
        ([[message("Looks fine to me.")]], "invalid_answer", "JSON"),
        ([400], "executor_error", "The stand-in refuses."),
        ([lambda ask: [message(answer(ask), "commentary")]], "executor_error", "final answer"),
        (
            [lambda ask: [message(answer(ask), None), escalation()], []],
            "executor_error",
            "final answer",
        ),
    ],
    ids=["prose", "provider-error", "progress", "unmarked-progress"],
)
def test_what_is_no_valid_final_answer_is_never_published(scene, model, script, cause, detail):
    model.script.extend(script)
    receipt = scene.ask()
    worker(scene).drain()
    ended = turn(scene, receipt)
    assert (ended.state, ended.cause, scene.requester.read()) == ("failed", cause, [])
    assert detail in ended.detail
    assert len(model.requests) == 1 + len(script)


def heed_ctrl_c():
    """A suite that was started in the background hands on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("ending", ["cancel", "ctrl-c", "kill"])
def test_the_commands_that_codex_was_running_end_with_the_turn(runtime, home, model, ending):
    thread = home.new_thread(sandbox="danger-full-access", approvalPolicy="never")
    scene = scene_in(runtime, home.project, native_thread=thread)
    model.script.append([call("exec_command", cmd=FAMILY, login=False, yield_time_ms=30_000)])
    receipt = scene.ask()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        [*WORK, "--drain"], process_group=0, preexec_fn=heed_ctrl_c, **output
    ) as process:
        pids = family(home.project)
        assert len(alive(pids)) == 2
        if ending == "cancel":
            scene.cancel(receipt)
        else:  # To the whole group, as a terminal sends it.
            os.killpg(process.pid, signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
        if ending == "ctrl-c":  # The first lets the Turn finish.
            next(line for line in process.stdout if b"Ctrl-C" in line)
            assert len(alive(pids)) == 2
            os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    until(lambda: not alive(pids), timeout=20)


def count_starts(home):
    """From now on each start of an app-server adds a line to the file that is returned."""
    real, starts = home.program.resolve(), home.project / "starts"
    home.program.unlink()
    home.program.write_text(f'#!/bin/sh\n[ $1 = --version ] || echo >> {starts}\nexec {real} "$@"')
    home.program.chmod(0o755)
    return starts


def test_a_turn_starts_the_persons_own_codex_once_and_never_imports_the_sdk(scene, home):
    starts = count_starts(home)
    scene.ask()
    command = [sys.executable, "-X", "importtime", *WORK[1:], "--drain"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (conclusions(scene), starts.read_text()) == (["It holds."], "\n")
    assert "executors.codex" in imports
    assert "openai_codex" not in imports


def test_waiting_for_an_open_thread_does_not_keep_starting_codex(scene, home, thread):
    with home.client() as client:
        client.thread_resume(thread)
        starts, executor = count_starts(home), CodexExecutor(scene.runtime)
        for _ in range(3):
            with pytest.raises(ThreadBusy):
                executor.observe("session-1")
    assert starts.read_text() == "\n"


def test_a_persons_turn_fails_with_the_reason_if_its_thread_is_taken_as_it_starts(
    scene, home, thread
):
    scene.say()
    with home.client() as client, scene.conversation.claim() as claim:
        client.thread_resume(thread)
        with pytest.raises(ThreadBusy, match="open in a Codex"):
            CodexExecutor(scene.runtime, patience=0.2).run(claim)


def test_turns_wait_while_the_thread_is_open_in_another_codex(scene, home, thread, caplog):
    with worker(scene) as running:
        with home.client() as client:
            client.thread_resume(thread)
            receipt = scene.ask()
            running.drain()
            assert turn(scene, receipt).state == "queued"
            assert "open in a Codex" in caplog.text
            key = scene.say().key
            running.drain()
            assert scene.runtime.turn(key).state == "queued"
        running.drain()
        assert (turn(scene, receipt).state, scene.runtime.turn(key).state) == (
            "published",
            "completed",
        )
        with home.client() as client:  # An idle worker does not keep it from the person.
            client.thread_resume(thread)


def test_a_thread_with_an_active_goal_is_not_set_going(scene, home, model, thread):
    with home.client() as client:
        ask(client, "thread/goal/set", threadId=thread, objective="Carry on")
    receipt = scene.ask()
    worker(scene).drain()
    assert (turn(scene, receipt).state, len(model.requests)) == ("queued", 1)


def test_an_unknown_thread_is_named_and_costs_no_peer_turn(runtime, home, caplog):
    scene = scene_in(runtime, home.project, native_thread="typo")
    receipt = scene.ask()
    worker(scene).drain()
    assert turn(scene, receipt).state == "queued"
    assert "Codex has no thread typo" in caplog.text


@pytest.mark.parametrize(
    ("program", "complaint"), [(("sleep", "600"), "did not reply"), (("true",), "has exited")]
)
def test_a_codex_that_hangs_or_dies_fails_the_turn(runtime, home, program, complaint):
    scene = scene_in(runtime, home.project)
    key = scene.say().key
    timeout = 0.2 if program[0] == "sleep" else 20
    worker(scene, sdk.CodexConfig(launch_args_override=program), timeout=timeout).drain()
    assert complaint in runtime.turn(key).detail


def test_what_a_wrapper_prints_before_codex_is_ignored(scene, home):
    wrapper = "sh", "-c", f"echo Starting; echo 42; echo null; exec {home.program} app-server"
    scene.ask()
    worker(scene, sdk.CodexConfig(launch_args_override=wrapper)).drain()
    assert scene.requester.has_results()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_a_worker_that_is_ended_frees_the_thread(scene, model, number):
    model.script.append(pause := Pause())
    first, key = scene.ask(), scene.say().key
    with subprocess.Popen(WORK) as process:
        try:
            pause.reach()
        finally:
            process.send_signal(number)
    with worker(scene):
        until(lambda: scene.runtime.turn(key).state == "completed")
    cause = "holder_lost" if number == signal.SIGKILL else "shutdown"
    assert (turn(scene, first).cause, scene.runtime.turn(key).state) == (cause, "completed")
    assert len(model.requests) == 3


def test_an_answer_that_a_killed_worker_never_saw_is_read_back(scene, home, model):
    model.script.append(pause := Pause())
    receipt = scene.ask()
    with subprocess.Popen(WORK) as process:
        pause.reach()
        until(lambda: turn(scene, receipt).report)
        process.send_signal(signal.SIGSTOP)
        pause.released.set()
        (rollout,) = home.folder.rglob("rollout-*.jsonl")
        until(lambda: rollout.read_text().count('"task_complete"') == 2)
        process.kill()
    with worker(scene):
        assert until(lambda: conclusions(scene)) == ["After the pause."]
    assert len(model.requests) == 2


def test_a_turn_reports_codexs_own_turn_and_what_it_spent(scene, model, thread):
    model.script.append(lambda request: [message(answer(request)), Spent(120)])
    receipt = scene.ask()
    worker(scene).drain()
    report = turn(scene, receipt).report
    assert (report["thread"], report["tokens"]["totalTokens"]) == (thread, 120)
