"""A peer's Turn gets no permission, no write, no terminal and no wider mode."""

import json

import pytest
from attrs import evolve

from peerturn import PeerturnError
from support.acp_rig import OPTIONS, Rig, allowed, answer, connected, ended
from support.patience import until


def option(name, value, category):
    fields = {"id": name, "name": name, "category": category, "currentValue": value}
    return fields | {"type": "select", "options": []}


@pytest.fixture
def asking(scene, agent):
    """A peer's Turn that is with the agent."""
    return scene.ask(), agent.hear("session/prompt")


def test_the_persons_own_prompt_may_do_all_of_it(scene, agent, editor):
    scene.ask()
    agent.serve()
    editor.prompt("Go on")
    agent.hear("session/prompt")
    assert agent.ask_permission() == "allow_once"
    agent.ask("fs/write_text_file", path="/a.py", content="")
    agent.ask("terminal/create", command="make")
    assert editor.asked == ["permission", "write", "terminal"]


def test_a_permission_is_declined_this_once_and_shown(scene, asking, agent, editor):
    receipt, prompt = asking
    assert agent.ask_permission() == "reject_once"
    agent.end(prompt, answer(prompt))
    assert ended(scene, receipt).state == "published"
    assert editor.sees("Declined").endswith("rm -r build")
    assert editor.asked == []


@pytest.mark.parametrize("odd", [b'["]",' * 20_000 + b"0" + b"]" * 20_000, b'"\xff"'], ids=len)
def test_a_request_that_only_the_editor_could_read_is_declined_too(asking, agent, odd):
    tool = {"toolCallId": "1", "rawInput": "ODD"}
    params = {"toolCall": tool, "sessionId": agent.session, "options": OPTIONS}
    request = json.dumps({"params": params, "id": 7, "method": "session/request_permission"})
    agent.write(request.encode().replace(b'"ODD"', odd))
    assert agent.hear(None)["result"]["outcome"]["optionId"] == "reject_once"


def test_with_no_way_to_decline_once_the_request_is_cancelled(asking, agent):
    tool = {"toolCallId": "1"}
    response = agent.ask("session/request_permission", toolCall=tool, options=OPTIONS[:-1])
    assert response["result"] == {"outcome": {"outcome": "cancelled"}}


@pytest.mark.parametrize("reason", ["end_turn", "cancelled"])
def test_an_agent_that_gives_up_when_declined_is_asked_once_to_answer(scene, asking, agent, reason):
    receipt, prompt = asking
    agent.ask_permission()
    agent.end(prompt, reason=reason)
    agent.end(agent.hear("session/prompt"), answer(prompt))
    assert ended(scene, receipt).state == "published"


def test_the_editor_only_lets_it_look(asking, agent, editor):
    for method, params in {
        "fs/write_text_file": {"path": "/a.py", "content": ""},
        "terminal/create": {"command": "make", "args": ["clean"]},
        "terminal/kill": {"terminalId": "the-persons"},
        "elicitation/create": {"message": "Your password?", "sessionId": None},
        "_vendor/run": {"sessionId": "never-announced"},
    }.items():
        assert "error" in agent.ask(method, **params)
    assert agent.ask("fs/read_text_file", path="/a.py")["result"] == {"content": "Unsaved words"}
    assert editor.asked == ["read"]
    editor.sees("terminal/create make clean")


def test_work_that_outlasts_a_peers_turn_is_still_the_peers(scene, asking, agent, editor):
    receipt, prompt = asking
    agent.update("tool_call", toolCallId="peers", title="In the background")
    agent.update("subagent_update", sessionId="child")
    agent.end(prompt, answer(prompt))
    ended(scene, receipt)
    assert agent.ask_permission("unannounced") == "reject_once"
    editor.prompt("Mine")
    agent.hear("session/prompt")
    assert agent.ask_permission("peers") == "reject_once"
    assert agent.ask_permission(sessionId="child") == "reject_once"
    agent.update("tool_call", toolCallId="peers", title="The same number, for the person")
    assert agent.ask_permission("peers") == "allow_once"


def test_a_grant_holds_only_in_the_mode_that_it_was_given_in(scene, agent, editor):
    def switch(mode):
        editor.in_session("set_session_mode", mode_id=mode)
        agent.reply(agent.hear("session/set_mode"))

    switch("bypass")
    editor.sees("planner cannot ask")
    with pytest.raises(PeerturnError):
        scene.ask()
    switch("default")
    until(lambda: scene.conversation.recipient == scene.recipient)
    receipt = scene.ask()
    agent.serve()
    assert ended(scene, receipt).state == "published"


def test_nothing_runs_while_a_change_of_mode_is_under_way(scene, agent, editor):
    editor.in_session("set_config_option", config_id="mode", value="bypass")
    change = agent.hear("session/set_config_option")
    receipt = scene.ask()
    until(lambda: scene.runtime.request(receipt.request_id).blocked_by == "occupied")
    agent.reply(change, configOptions=[option("mode", "bypass", "mode")])
    turn = ended(scene, receipt)
    assert (turn.cause, turn.started_at) == ("recipient_unavailable", None)


def test_a_peers_turn_ends_before_the_editor_widens_the_mode(scene, asking, agent, editor):
    receipt, prompt = asking
    editor.in_session("set_session_mode", mode_id="bypass")
    agent.hear("session/cancel")
    assert agent.ask_permission() == "reject_once"  # So the change had not come.
    agent.end(prompt, answer(prompt))
    agent.hear("session/set_mode")
    assert "settings changed" in ended(scene, receipt).detail


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("current_mode_update", {"currentModeId": "bypass"}),
        ("config_option_update", {"configOptions": [option("allow_all", "on", "permissions")]}),
        ("agent_message_chunk", {"content": {"type": "text", "text": "[MODE_UPDATE] yolo"}}),
    ],
)
def test_a_mode_that_the_agent_changes_ends_a_peers_turn(scene, asking, agent, kind, fields):
    receipt, prompt = asking
    agent.update(kind, **fields)
    agent.hear("session/cancel")
    agent.end(prompt, answer(prompt))
    assert ended(scene, receipt).state == "failed"
    until(lambda: scene.conversation.recipient != scene.recipient)


def test_a_change_of_model_disturbs_nothing(scene, agent, editor):
    agent.update("config_option_update", configOptions=[option("llm", "small", "model")])
    receipt, prompt = scene.ask(), agent.hear("session/prompt")
    editor.in_session("set_config_option", config_id="llm", value="large")
    change = agent.hear("session/set_config_option")
    agent.reply(change, configOptions=[option("llm", "large", "model")])
    agent.end(prompt, answer(prompt))
    assert ended(scene, receipt).state == "published"


def test_a_tool_allowed_always_is_not_covered_by_an_earlier_grant(scene, agent, editor):
    editor.approval = "allow_always"
    editor.prompt("Mine")
    mine, receipt = agent.hear("session/prompt"), scene.ask()
    assert agent.ask_permission() == "allow_always"
    agent.end(mine)
    assert ended(scene, receipt).started_at is None
    assert editor.sees("cannot ask").endswith(f"allow {scene.conversation.session_id} job-1")
    receipt = evolve(scene, recipient=scene.conversation.allow("job-1").recipient).ask()
    agent.serve()
    assert ended(scene, receipt).state == "published"


def test_an_always_meant_for_an_earlier_prompt_ends_a_peers_turn(scene, agent, editor):
    editor.approval = "allow_always"
    editor.may_answer.clear()
    editor.prompt("Mine")
    mine = agent.hear("session/prompt")
    params = {"sessionId": agent.session, "toolCall": {"toolCallId": "1"}, "options": OPTIONS}
    agent.send(id=7, method="session/request_permission", params=params)
    agent.end(mine)
    receipt, prompt = scene.ask(), agent.hear("session/prompt")
    editor.may_answer.set()
    agent.hear("session/cancel")
    assert agent.hear(None)["id"] == 7
    agent.end(prompt, answer(prompt))
    assert ended(scene, receipt).state == "failed"


def test_steering_waits_for_the_end_of_a_peers_turn(scene, asking, agent, editor):
    receipt, prompt = asking
    params = {"sessionId": agent.session, "prompt": [{"type": "text", "text": "My secret"}]}
    editor.call("ext_method", method="session/steering", params=params)
    editor.call("list_sessions")
    agent.hear("session/list")
    agent.end(prompt, answer(prompt))
    assert agent.hear("_session/steering")["params"] == params
    assert ended(scene, receipt).state == "published"


@pytest.mark.parametrize(("name", "folder"), [("other", "billing"), ("@vendor/mock-agent", "home")])
def test_another_agent_or_folder_is_another_identity(path, runtime, name, folder):
    with Rig(path) as first:
        first.open()
        scene = allowed(runtime)
    with Rig(path, name=name) as second:
        second.load(project=path.parent / folder)
        assert connected(runtime).session_id == scene.conversation.session_id
        assert [grant.current for grant in scene.conversation.grants()] == [False]
        second.editor.sees("planner cannot ask")
