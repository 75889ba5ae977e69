"""A host that passes its own client from Codex's SDK."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from peerturn.executors.codex import CodexExecutor, ThreadBusy
from peerturn.executors.codex.thread import NativeThread
from support.codex_scene import turn, worker
from support.model_server import Pause, escalation
from support.programs import scene_in

pytestmark = pytest.mark.agents
sdk = pytest.importorskip("openai_codex")
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("shared", [False, True], ids=["own-codex", "hosts-codex"])
def test_a_peer_turn_gets_no_approval_from_the_sdks_default(scene, home, model, shared):
    model.script.append([escalation()])
    scene.ask()
    with sdk.Codex(home.sdk_config()) as codex:
        worker(scene, codex if shared else None).drain()
    assert "rejected" in model.requests[-1]["input"][-1]["output"]
    assert not (home.project / "made").exists()


def test_a_hosts_own_approval_handler_stays_in_charge(scene, home, model):
    model.script.append([escalation()])
    scene.ask()
    with home.client(approval_handler=lambda *_: {"decision": "accept"}) as client:
        worker(scene, client).drain()
    assert (home.project / "made").exists()


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_thread_that_the_host_has_only_just_started_can_be_served(runtime, home, ephemeral):
    with sdk.Codex(home.sdk_config()) as codex:
        thread = codex.thread_start(sandbox=sdk.Sandbox.read_only, ephemeral=ephemeral)
        scene = scene_in(runtime, home.project, native_thread=thread.id)
        receipts = scene.ask(), scene.ask()
        worker(scene, codex).drain()
        assert [turn(scene, each).state for each in receipts] == ["published", "published"]
        assert thread.run("Still there?").final_response == "It holds."


def test_an_asyncio_hosts_client_can_be_shared(scene, home, thread):
    async def host():
        async with sdk.AsyncCodex(home.sdk_config()) as codex:
            await codex.thread_resume(thread)
            with worker(scene, codex):
                return await scene.requester.wait_async(scene.ask().request_id, timeout=60)

    assert asyncio.run(host()).stage == "published"


def test_nothing_joins_a_turn_that_the_host_started(scene, home, model, thread, monkeypatch):
    model.script.append(pause := Pause())
    with home.client() as client:
        client.thread_resume(thread)
        theirs = client.turn_start(thread, "My own turn").turn
        pause.reach()
        scene.ask("Intrude")
        receipt, human = scene.ask("Intrude"), scene.say("Intrude")
        assert worker(scene, client).drain() == 0
        with scene.conversation.claim() as claim, monkeypatch.context() as checked_too_early:
            checked_too_early.setattr(NativeThread, "require_at_rest", lambda _: None)
            with pytest.raises(ThreadBusy, match="another turn"):
                CodexExecutor(scene.runtime, client, patience=0).run(claim)
        pause.released.set()
        client.wait_for_turn_completed(theirs.id)
        assert "Intrude" not in json.dumps(model.requests)
        worker(scene, client).drain()
    assert turn(scene, receipt).state == "published"
    assert scene.runtime.turn(human.key).state == "completed"


def test_the_example_runs(home):
    command = [sys.executable, ROOT / "examples" / "codex_host.py"]
    printed = subprocess.check_output(command, cwd=home.project, text=True)
    assert printed.splitlines() == [
        "Owner: Which part would you read first?",
        "  It holds.",
        "Collaborator: What does this project do?",
        "  It holds.",
    ]
