"""Trouble with the provider, the thread or Codex costs as few Turns as it can."""

import json
import re
import subprocess
import time

import pytest

from peerturn.executors.codex import CodexExecutor, ThreadBusy
from support.codex_home import ask
from support.codex_scene import conclusions, ended, peerturn, turn, worker
from support.model_server import Pause, Refusal, heard, message
from support.patience import PATIENCE, until

pytestmark = pytest.mark.agents


def blocked(scene, receipt):
    item = scene.runtime.item(receipt.request_id)
    return item.blocked_by, item.blocked_detail


@pytest.mark.parametrize("status", [401, 429, 500])
def test_an_error_that_would_fail_every_turn_pauses_the_queue(scene, model, status):
    model.usual = status
    first, *rest = [scene.ask() for _ in range(6)]
    worker(scene).drain()
    assert (turn(scene, first).cause, len(model.requests)) == ("outage", 2)
    assert {turn(scene, each).state for each in rest} == {"queued"}


def test_a_usage_limit_pauses_the_queue_until_it_is_reset(scene, model):
    reset = int(time.time()) + 7_200
    window = {"x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": str(reset)}
    model.usual = Refusal(429, {"type": "usage_limit_reached", "resets_at": reset}, window)
    _, second = scene.ask(), scene.ask()
    worker(scene).drain()
    item = scene.runtime.item(second.request_id)
    assert item.blocked_until == pytest.approx(reset, abs=PATIENCE)
    assert "usage limit" in item.blocked_detail


def test_a_provider_that_cannot_be_reached_shows_in_the_log_and_in_status(scene, model, caplog):
    model.__exit__()
    first, second = scene.ask(), scene.ask()
    with worker(scene, patience=0):
        assert ended(scene, first).cause == "outage"
        blocker, words = blocked(scene, second)
    assert blocker == "paused"
    assert "cannot reach the provider" in words
    assert "Reconnecting" in caplog.text


@pytest.mark.parametrize("is_open", [False, True])
def test_a_brief_that_the_provider_rejects_leaves_the_thread_as_it_was(
    request, home, model, is_open
):
    scene = request.getfixturevalue("codex").scene if is_open else request.getfixturevalue("scene")
    home.configure('sandbox_mode = "danger-full-access"')

    def reject_an_output_without_a_call(request):
        is_bad = any("output" in item and not item.get("call_id") for item in request["input"])
        return 400 if is_bad else [message("Still here.")]

    model.usual = reject_an_output_without_a_call
    receipt, key = scene.ask(), scene.say().key
    worker(scene).drain()
    assert turn(scene, receipt).cause == "executor_error"
    assert scene.runtime.turn(key).output == "Still here."
    assert "The codeword is heron." in heard(model.requests[-1])
    sandboxes = re.findall(r"`sandbox_mode` is `([a-z-]+)`", json.dumps(model.requests))
    assert set(sandboxes) == {"workspace-write" if is_open else "read-only"}


def archive(home, thread):
    subprocess.run(["codex", "archive", thread], check=True)
    return lambda: subprocess.run(["codex", "unarchive", thread], check=True)


def compress(home, thread):
    """As one raw block of a Zstandard frame. Opening the thread makes Codex unpack it."""
    (rollout,) = home.folder.rglob("rollout-*.jsonl")
    data = rollout.read_bytes()
    header = b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little")
    rollout.with_suffix(".jsonl.zst").write_bytes(header + data)
    rollout.unlink()
    return lambda: home.open_ui("codex", "resume", thread)


def write_newer_settings(home, thread):
    home.configure('approval_policy = "from-the-future"')
    return home.configure


def queue_a_message(home, thread):
    subprocess.run(["codex", "queue", "--thread", thread, "--message", "For later"], check=True)
    return lambda: home.open_ui("codex", "resume", thread).wait_for("For later")


@pytest.mark.parametrize(
    ("obstruct", "reason"),
    [
        (archive, "codex unarchive"),
        (compress, "compressed"),
        (write_newer_settings, "from-the-future"),
        (queue_a_message, "codex queue"),
    ],
)
def test_turns_wait_with_the_reason_until_the_owner_has_seen_to_it(
    scene, home, model, thread, obstruct, reason
):
    mend = obstruct(home, thread)
    receipt, key = scene.ask(), scene.say().key
    with worker(scene):
        until(lambda: blocked(scene, receipt)[0] == "occupied")
        assert reason in blocked(scene, receipt)[1]
        assert len(model.requests) == 1
        mend()
        until(lambda: scene.runtime.turn(key).state == "completed")
    assert conclusions(scene) == ["It holds."]


def test_a_message_that_is_queued_in_mid_turn_gets_its_reply(scene, home, model, thread):
    model.script.extend([pause := Pause(), theirs := Pause()])
    scene.ask()
    with worker(scene) as running:
        pause.reach()
        queue_a_message(home, thread)
        pause.released.set()
        theirs.reach()
        theirs.released.set()
        running.drain()
    with home.client() as client:
        last = ask(client, "thread/turns/list", threadId=thread)["data"][0]
    assert (last["status"], last["items"][0]["content"][0]["text"]) == ("completed", "For later")
    assert conclusions(scene) == ["After the pause."]


def test_a_cancel_as_the_answer_returns_does_not_make_the_next_turn_skip_the_busy_check(
    scene, home, thread
):
    receipt, executor = scene.ask(), CodexExecutor(scene.runtime)
    with home.client() as client, scene.conversation.claim() as claim:
        executor.run(claim)
        scene.cancel(receipt)
        client.thread_resume(thread)
        with pytest.raises(ThreadBusy):
            executor.observe("session-1")


def test_a_codex_that_is_too_old_is_refused(runtime, home):
    home.program.unlink()
    home.program.write_text("#!/bin/sh\necho codex-cli 0.144.4")
    home.program.chmod(0o755)
    refused = peerturn("work", "--drain")
    assert refused.returncode == 1
    assert "needs Codex 0.160.1 or newer, and this one's version is 0.144.4" in refused.stderr
