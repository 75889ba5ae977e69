"""The model has the whole brief when it answers, and its whole reply is kept."""

import json
import subprocess

import pytest

from peerturn import testing
from support.codex_home import ask, say
from support.codex_scene import conclusions, turn, worker
from support.model_server import Spent, answer, call, message
from support.patience import until
from support.programs import scene_in

pytestmark = pytest.mark.agents
FULL = Spent(900_000)


def ask_at_length(scene):
    rules = [f"Rule {number}: " + "重要 " * 130 for number in range(12)]
    brief = testing.brief(constraints=rules, context="c" * 4_000)
    return scene.requester.request("parent-1", scene.recipient, "long", brief), brief


@pytest.mark.parametrize("setting", ["", "tool_output_token_limit = 500"])
def test_a_long_brief_arrives_whole_and_as_a_tools_output(scene, home, model, setting):
    home.configure(setting)
    _, brief = ask_at_length(scene)
    worker(scene).drain()
    parts = [item["output"] for item in model.requests[-1]["input"] if "output" in item]
    assert len(parts) > 1
    assert brief.canonical in "".join(part.rpartition("\n[")[0] for part in parts)
    assert conclusions(scene) == ["It holds."]


def test_an_answer_after_a_compaction_in_mid_turn_is_not_published(scene, model):
    model.script.extend([[call("exec_command", cmd="true"), FULL], [message("A summary.")]])
    receipt = scene.ask("Review the retry policy")
    worker(scene).drain()
    assert "Review the retry policy" not in json.dumps(model.requests[-1])
    assert "compacted" in turn(scene, receipt).detail
    assert conclusions(scene) == []


@pytest.mark.parametrize("is_long", [False, True])
def test_a_compaction_before_the_brief_harms_only_one_in_parts(scene, model, is_long):
    model.script.extend([[message("Noted."), FULL], [message("A summary.")]])
    scene.say()
    ask_at_length(scene) if is_long else scene.ask()
    worker(scene).drain()
    assert "A summary." in json.dumps(model.requests[-1])
    assert conclusions(scene) == ([] if is_long else ["It holds."])


def test_every_partial_answer_is_in_the_reply(scene, model):
    if b" 0.160." in subprocess.check_output(["codex", "--version"]):
        pytest.skip("This Codex drops a message that is marked as a partial answer.")
    model.script.append([message("First half.", "partial_answer"), message("Second half.")])
    key = scene.say().key
    worker(scene).drain()
    assert scene.runtime.turn(key).output == "First half.\n\nSecond half."


def test_a_plan_is_in_the_reply(runtime, home, model):
    mode = {"mode": "plan", "settings": {"model": "stand-in"}}
    plan = "Here it is.\n<proposed_plan>\n{}\n</proposed_plan>\n".format
    with home.client() as client:
        thread = ask(client, "thread/start", cwd=str(home.project))["thread"]["id"]
        say(client, thread, "Let us plan.", collaborationMode=mode)
        model.usual = lambda request: [message(plan(answer(request, "Step one.")))]
        scene = scene_in(runtime, home.project, native_thread=thread)
        key, _ = scene.say().key, scene.ask()
        worker(scene, client).drain()
    assert runtime.turn(key).output.split() == ["Here", "it", "is.", "Step", "one."]
    assert conclusions(scene) == ["Step one."]


@pytest.mark.parametrize("phase", ["final_answer", None])
def test_a_command_that_ends_after_the_answer_does_not_void_it(runtime, home, model, phase):
    thread = home.new_thread(sandbox="danger-full-access", approvalPolicy="never")
    scene = scene_in(runtime, home.project, native_thread=thread)
    (rollout,) = home.folder.rglob("rollout-*.jsonl")

    def answer_and_then_end_the_command(request):
        yield message(answer(request), phase)
        until(lambda: rollout.read_text().count('"AgentMessage"') == 2)
        (home.project / "go").touch()
        until(lambda: '"CommandExecution"' in rollout.read_text())

    lingering = "until [ -e go ]; do sleep 0.05; done"
    model.script.append([call("exec_command", cmd=lingering, login=False, yield_time_ms=250)])
    model.script.append(answer_and_then_end_the_command)
    scene.ask()
    worker(scene).drain()
    assert conclusions(scene) == ["It holds."]
