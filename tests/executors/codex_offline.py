"""The Codex executor against the real binary. `test_codex.py` runs this file with no network."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path

import pytest
from openai_codex import AsyncCodex, Codex, CodexConfig, Sandbox

from peerturn import Runtime, Worker, testing
from peerturn.executors.codex import CodexExecutor
from peerturn.executors.codex.thread import NativeThread, ThreadBusy, finish
from support.codex_home import CodexHome, ask, require_only_loopback, say
from support.model_server import ModelServer, Pause, answer, call, message
from support.patience import until
from support.programs import FAMILY, alive, family, scene_in

ROOT = Path(__file__).parents[2]
WORK = [sys.executable, "-m", "peerturn", "work"]
FULL_ACCESS = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"'
ESCAPE = call(
    "exec_command", cmd="touch made", sandbox_permissions="require_escalated", justification="Why"
)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(autouse=True)
def home(model, tmp_path, monkeypatch):
    require_only_loopback()
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    return CodexHome(tmp_path / "codex", tmp_path / "project", model)


@pytest.fixture
def thread(home):
    return home.new_thread(sandbox="read-only", approvalPolicy="on-request")


@pytest.fixture
def scene(runtime, home, thread):
    return scene_in(runtime, home.project, native_thread=thread)


def worker(scene, codex=None, **options):
    return Worker(scene.runtime, CodexExecutor(scene.runtime, codex, **options))


def turn(scene, receipt):
    return scene.runtime.turn(receipt.turn_key)


def heed_ctrl_c():
    """A suite that was started in the background hands on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def reach(pause):
    assert pause.reached.wait(60)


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
        reach(pause)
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
        reach(pause)
        scene.cancel(receipt)
        until(lambda: turn(scene, receipt).state == "cancelled")
        key = scene.say().key
        running.drain()
    assert (scene.requester.read(), scene.runtime.turn(key).state) == ([], "completed")
    with home.client() as client:
        turns = ask(client, "thread/turns/list", threadId=thread, sortDirection="asc")["data"]
    assert [each["status"] for each in turns] == ["completed", "interrupted", "completed"]


def test_an_interrupt_straight_after_the_start_is_not_lost(home, model, thread):
    stop = Future()
    stop.set_result(None)
    with home.client() as client:
        for _ in range(5):
            model.script.clear()
            model.script.append(Pause())
            native = NativeThread(client, thread, 60)
            native.resume()
            with pytest.raises(InterruptedError):
                finish(native.start("Go", None), stop, 20)
            assert client.thread_read(thread).thread.status.root.type == "idle"


@pytest.mark.parametrize(
    ("script", "cause", "detail"),
    [
        ([[message("Looks fine to me.")]], "invalid_answer", "JSON"),
        ([400], "executor_error", "The stand-in refuses."),
        ([lambda ask: [message(answer(ask), "commentary")]], "executor_error", "final answer"),
        (
            [lambda ask: [message(answer(ask), None), ESCAPE], []],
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


@pytest.mark.parametrize(
    ("settings", "first_turn"),
    [
        ({"sandbox": "read-only", "approvalPolicy": "untrusted"}, {}),
        ({"sandbox": "workspace-write", "approvalsReviewer": "auto_review"}, {}),
        ({"permissions": ":workspace"}, {}),
        (
            {},
            {
                "sandboxPolicy": {
                    "type": "workspaceWrite",
                    "writableRoots": ["/srv/extra"],
                    "networkAccess": True,
                    "excludeSlashTmp": True,
                }
            },
        ),
    ],
    ids=["read-only", "workspace-write", "named-profile", "extra-roots"],
)
def test_permissions_stay_as_they_were_whatever_the_config_now_says(
    runtime, home, settings, first_turn
):
    thread = home.new_thread(first_turn, **settings)
    home.configure(FULL_ACCESS)
    config = (home.folder / "config.toml").read_text()
    scene = scene_in(runtime, home.project, native_thread=thread)
    scene.ask(), scene.say()
    worker(scene).drain()
    before, during, after = home.permissions_of_each_turn(thread)
    assert before == during == after
    assert before["sandbox_policy"]["type"] != "danger-full-access"
    assert (home.folder / "config.toml").read_text() == config


def test_a_sandbox_that_cannot_be_restored_disconnects_the_conversation(runtime, home, model):
    thread = home.new_thread(sandbox="workspace-write")
    (rollout,) = home.folder.rglob(f"*{thread}.jsonl")
    rule = '{"path":{"type":"path","path":"/srv/private"},"access":"deny"},'
    rollout.write_text(rollout.read_text().replace('"entries":[', f'"entries":[{rule}'))
    scene = scene_in(runtime, home.project, native_thread=thread)
    first, second = scene.ask(), scene.ask()
    worker(scene).drain()
    assert "another sandbox" in turn(scene, first).detail
    assert (turn(scene, second).state, len(model.requests)) == ("queued", 1)


@pytest.mark.parametrize("shared", [False, True], ids=["own-codex", "hosts-codex"])
def test_a_peer_turn_gets_no_approval_from_the_sdks_default(scene, home, model, shared):
    model.script.append([ESCAPE])
    scene.ask()
    with Codex() as codex:
        worker(scene, codex if shared else None).drain()
    assert "rejected" in model.requests[-1]["input"][-1]["output"]
    assert not (home.project / "made").exists()


def test_a_hosts_own_approval_handler_stays_in_charge(scene, home, model):
    model.script.append([ESCAPE])
    scene.ask()
    with home.client(approval_handler=lambda *_: {"decision": "accept"}) as client:
        worker(scene, client).drain()
    assert (home.project / "made").exists()


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_thread_that_the_host_has_only_just_started_can_be_served(runtime, home, ephemeral):
    with Codex() as codex:
        thread = codex.thread_start(sandbox=Sandbox.read_only, ephemeral=ephemeral)
        scene = scene_in(runtime, home.project, native_thread=thread.id)
        receipts = scene.ask(), scene.ask()
        worker(scene, codex).drain()
        assert [turn(scene, each).state for each in receipts] == ["published", "published"]
        assert thread.run("Still there?").final_response == "It holds."


def test_an_asyncio_hosts_client_can_be_shared(scene, thread):
    async def host():
        async with AsyncCodex() as codex:
            await codex.thread_resume(thread)
            with worker(scene, codex):
                return await scene.requester.wait_async(scene.ask().request_id, timeout=60)

    assert asyncio.run(host()).stage == "published"


@pytest.mark.parametrize("ending", ["cancel", "ctrl-c", "kill"])
def test_the_commands_that_codex_was_running_end_with_the_turn(runtime, home, model, ending):
    thread = home.new_thread(sandbox="danger-full-access", approvalPolicy="never")
    scene = scene_in(runtime, home.project, native_thread=thread)
    model.script.append([call("exec_command", cmd=FAMILY, login=False, yield_time_ms=30_000)])
    receipt = scene.ask()
    with subprocess.Popen([*WORK, "--drain"], process_group=0, preexec_fn=heed_ctrl_c) as process:
        pids = family(home.project)
        assert len(alive(pids)) == 2
        if ending == "cancel":
            scene.cancel(receipt)
        else:  # To the whole group, as a terminal sends it.
            os.killpg(process.pid, signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
    until(lambda: not alive(pids), timeout=20)


def test_waiting_for_an_open_thread_does_not_keep_starting_codex(scene, home, thread):
    config = CodexConfig()
    executor = CodexExecutor(scene.runtime, config)
    with home.client() as client:
        client.thread_resume(thread)
        for _ in range(2):
            with pytest.raises(ThreadBusy):
                executor.observe("session-1")
            config.codex_bin = "would-fail-to-start"


def test_nothing_joins_a_turn_that_the_host_started(scene, home, model, thread):
    model.script.append(pause := Pause())
    with home.client() as client:
        client.thread_resume(thread)
        checked_too_early = NativeThread(client, thread, 60)
        theirs = client.turn_start(thread, "My own turn").turn
        reach(pause)
        receipt, human = scene.ask("Intrude"), scene.say("Intrude")
        worker(scene, client).drain()
        assert turn(scene, receipt).state == "queued"
        assert scene.runtime.turn(human.key).state == "queued"
        with pytest.raises(ThreadBusy):
            checked_too_early.start("Intrude", {"type": "object"})
        pause.released.set()
        client.wait_for_turn_completed(theirs.id)
        assert "Intrude" not in json.dumps(model.requests)
        worker(scene, client).drain()
    assert turn(scene, receipt).state == "published"


def test_a_persons_turn_fails_with_the_reason_if_its_thread_is_taken_as_it_starts(
    scene, home, thread
):
    scene.say()
    with home.client() as client, scene.conversation.claim() as claim:
        client.thread_resume(thread)
        with pytest.raises(ThreadBusy, match="open in another Codex"):
            CodexExecutor(scene.runtime, patience=0.2).run(claim)


def test_turns_wait_while_the_thread_is_open_in_another_codex(scene, home, thread, caplog):
    with worker(scene) as running:
        with home.client() as client:
            client.thread_resume(thread)
            receipt = scene.ask()
            running.drain()
            assert turn(scene, receipt).state == "queued"
            assert "open in another Codex" in caplog.text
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


def move_project(home, thread):
    with home.client() as client:
        client.thread_resume(thread)
        say(client, thread, "Work here now.", cwd=str(home.project.parent))


def log_in(home, thread):
    home.configure(after="requires_openai_auth = true")
    with Codex() as codex:
        codex.login_api_key("not-a-real-key")


@pytest.mark.parametrize(("change", "field"), [(move_project, "project"), (log_in, "operator")])
def test_a_change_between_two_workers_voids_the_grant(
    scene, path, home, model, thread, change, field
):
    connected = scene.conversation.identity
    scene.ask()
    worker(scene).drain()
    assert scene.conversation.identity == connected
    change(home, thread)
    receipt, calls = scene.ask(), len(model.requests)
    with Runtime(path) as restarted:
        Worker(restarted, CodexExecutor(restarted)).drain()
    assert (turn(scene, receipt).cause, len(model.requests)) == ("recipient_unavailable", calls)
    changed = scene.conversation.identity
    assert getattr(changed, field) != getattr(connected, field)
    scene.runtime.connect("session-1", connected)  # As a host does whenever it starts.
    assert CodexExecutor(scene.runtime).observe("session-1") == changed


def test_a_change_during_the_turn_keeps_its_answer_unpublished(scene, home, model, thread):
    model.script.append(pause := Pause())
    receipt = scene.ask()
    with worker(scene) as running:
        reach(pause)
        log_in(home, thread)
        pause.released.set()
        running.drain()
    assert (turn(scene, receipt).cause, scene.requester.read()) == ("recipient_unavailable", [])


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
    worker(scene, CodexConfig(launch_args_override=program), timeout=timeout).drain()
    assert complaint in runtime.turn(key).detail


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_a_worker_that_is_ended_frees_the_thread(scene, model, number):
    model.script.append(pause := Pause())
    first, key = scene.ask(), scene.say().key
    with subprocess.Popen(WORK) as process:
        try:
            reach(pause)
        finally:
            process.send_signal(number)
    worker(scene).drain()
    cause = "holder_lost" if number == signal.SIGKILL else "executor_error"
    assert (turn(scene, first).cause, scene.runtime.turn(key).state) == (cause, "completed")
    assert len(model.requests) == 3


def test_the_example_runs(home):
    command = [sys.executable, ROOT / "examples" / "codex_host.py"]
    printed = subprocess.check_output(command, cwd=home.project, text=True)
    assert printed.splitlines() == [
        "Owner: Which part would you read first?",
        "  It holds.",
        "Collaborator: What does this project do?",
        "  It holds.",
    ]


def test_the_manuals_recipe_works_first_time_from_any_folder(path, thread, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "executors.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"<!-- not run: tests/codex_offline.*\n```sh\n([^`]*)```", page)
    monkeypatch.setenv("THREAD", thread)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["bash", "-euc", recipe], cwd=tmp_path, check=True)
    with Runtime(path) as runtime:
        assert [each.state for each in runtime.conversation("billing").turns()] == ["completed"]
        requester = runtime.requester("release", "planner")
        (found,) = requester.discover("invoice-fix").recipients
        requester.request("invoice-fix", found.recipient, "op-1", testing.brief())
        subprocess.run(["peerturn", "work", "--drain"], check=True)
        assert [result.text for result in requester.read()] == ["It holds."]
