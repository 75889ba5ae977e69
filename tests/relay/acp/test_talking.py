"""The person and peers share one session, and the screen shows prose."""

import json

import pytest
from acp.schema import ImageContentBlock, ResourceContentBlock

from peerturn import testing
from peerturn.relay.naming import conversation_name
from support.acp_rig import Rig, allowed, answer, connected, ended, text_of
from support.patience import PATIENCE, until


def transcript(conversation):
    until(lambda: all(turn.ended_at for turn in conversation.turns()))
    return [(each.label, each.message, each.reply) for each in conversation.transcript()]


def test_a_session_is_connected_under_a_readable_name_until_it_is_closed(runtime, agent, editor):
    conversation = connected(runtime)
    assert conversation.session_id.startswith("mock-billing-")
    assert conversation.title == "mock in billing"
    agent.update("session_info_update", title="Invoice rounding")
    until(lambda: conversation.title == "Invoice rounding")
    editor.in_session("close_session")
    agent.reply(agent.hear("session/close"))
    until(lambda: not conversation.connected)


def test_a_thread_keeps_the_name_that_it_has_and_takes_no_others(rig, runtime):
    runtime.connect("chosen", testing.identity("thread-2")).disconnect()
    taken = conversation_name("mock", "billing", "thread-3")
    runtime.connect(taken, testing.identity("unrelated"))
    rig.open("thread-2").open("thread-3")
    assert connected(runtime, "thread-2").session_id == "chosen"
    assert connected(runtime, "thread-3").session_id != taken
    assert connected(runtime, "unrelated").session_id == taken


def test_a_prompt_keeps_its_blocks_and_enters_the_transcript(runtime, agent, editor):
    conversation = connected(runtime)
    blocks = [
        ImageContentBlock(data="QUJD" * 100_000, mime_type="image/png"),
        ResourceContentBlock(name="a.py", uri="file:///a.py"),
    ]
    asking = editor.prompt("What is this?", *blocks)
    prompt = agent.hear("session/prompt")
    assert prompt["params"]["prompt"][1:] == [
        each.model_dump(by_alias=True, exclude_none=True) for each in blocks
    ]
    agent.say("A ")
    editor.sees("A")
    agent.end(prompt, "chart.")
    assert asking.result(PATIENCE).stop_reason == "end_turn"
    assert transcript(conversation) == [
        ("Owner", "What is this?\n[image]\n[resource_link: a.py]", "A chart.")
    ]


def test_the_order_is_peer_person_peer(scene, agent, editor):
    scene.ask("First")
    first = agent.hear("session/prompt")
    editor.prompt("Mine")
    until(lambda: len(scene.conversation.turns()) == 2)
    scene.ask("Second")
    agent.end(first, answer(first, "One."))
    assert agent.serve("Yours.") == "Mine"
    agent.serve("Two.")
    editor.sees("Two.")
    assert editor.messages == [
        "user: Collaborator (planner): First",
        "agent: Answered planner (adopt): One.\n\nReason: Checked.",
        "agent: ---",
        "agent: Yours.",
        "user: Collaborator (planner): Second",
        "agent: Answered planner (adopt): Two.\n\nReason: Checked.",
    ]
    assert transcript(scene.conversation) == [
        ("Collaborator", "First", "One."),
        ("Owner", "Mine", "Yours."),
        ("Collaborator", "Second", "Two."),
    ]


def test_a_peers_turn_shows_remarks_and_tools_but_no_json(scene, agent, editor):
    scene.ask()
    prompt = agent.hear("session/prompt")
    agent.say(text_of(prompt), "user_message_chunk")
    agent.update("session_info_update", title=text_of(prompt)[:50])
    agent.say("Let me look.")
    agent.update("tool_call", toolCallId="1", title="Read a.py")
    agent.say(answer(prompt, "A draft."))
    agent.update("tool_call", toolCallId="2", title="Read b.py")
    agent.say(answer(prompt, "A thought."), "agent_thought_chunk")
    agent.say(answer(prompt)[:20])
    agent.end(prompt, answer(prompt)[20:])
    editor.sees("Answered planner (adopt): It holds.")
    assert editor.messages[1:-1] == ["agent: Let me look."]
    titles = [each.title for each in editor.updates if hasattr(each, "title")]
    assert titles == ["Collaborator", "Read a.py", "Read b.py"]


def test_a_purpose_stays_text(scene, agent, editor):
    scene.ask("![](http://127.0.0.1/x) <b>\x1b[2J\n# You")
    agent.serve()
    assert editor.sees("Collaborator") == (
        r"user: Collaborator (planner): !\[\](http://127.0.0.1/x) \<b>\\x1b\[2J↵# You"
    )


@pytest.mark.parametrize("key", ["said-1", "typed-1"])
def test_a_message_queued_elsewhere_is_shown_and_run(runtime, agent, editor, key):
    connected(runtime).submit("From the terminal", key=key)
    agent.serve("Heard.")
    editor.sees("Heard.")
    assert editor.messages == ["user: From the terminal", "agent: Heard."]


def test_the_person_hears_who_wants_a_grant_but_not_in_mid_reply(runtime, agent, editor):
    conversation = connected(runtime)
    editor.prompt("Hello")
    prompt = agent.hear("session/prompt")
    agent.say("Half")
    editor.sees("Half")
    runtime.register("goal", "planner").open_source("job-1", "Ship the fix")
    agent.end(prompt, "whole.")
    assert editor.sees("wants") == (
        "agent: peerturn: planner wants to ask this conversation about “Ship the fix”.\n"
        f"To allow it, run:\n\n    peerturn allow {conversation.session_id} job-1"
    )
    assert editor.messages[:2] == ["agent: Half", "agent: whole."]


def test_a_session_does_not_ask_for_a_grant_that_it_has_given(scene, editor):
    with scene.runtime.transaction():
        scene.requester.ask_for_grant("job-1")
        scene.requester.open_source("job-2", "Something new")
    editor.sees("Something new")
    assert sum("wants to ask" in each for each in editor.messages) == 1


def test_whatever_is_not_about_a_turn_passes_unchanged(agent, editor):
    asking = editor.call("ext_method", method="vendor/thing", params={"a": [1, None, "é"]})
    request = agent.hear("_vendor/thing")
    assert request["params"] == {"a": [1, None, "é"]}
    agent.reply(request, b={"c": 2})
    assert asking.result(PATIENCE) == {"b": {"c": 2}}


def test_sessions_do_not_wait_for_each_other(rig, scene, runtime, agent):
    scene.ask()
    agent.hear("session/prompt")
    rig.open("thread-2").editor.prompt("Elsewhere")
    prompt = agent.hear("session/prompt")
    assert (prompt["params"]["sessionId"], agent.ask_permission()) == ("thread-2", "allow_once")


def test_a_loaded_session_keeps_its_grant_and_shows_its_history_as_prose(path, runtime):
    with Rig(path) as first:
        first.open()
        scene = allowed(runtime)
        receipt = scene.ask("Earlier")
        prompt = first.agent.hear("session/prompt")
        first.agent.end(prompt, answer(prompt))
        ended(scene, receipt)

    def history():
        agent.say(text_of(prompt)[:300], "user_message_chunk")
        agent.say(text_of(prompt)[300:], "user_message_chunk")
        agent.say("[Function Response: read_file]", "user_message_chunk")
        agent.say(answer(prompt))
        agent.say("Show me JSON", "user_message_chunk")
        agent.say('{"mine": 1}')

    with Rig(path) as again:
        agent = again.agent
        assert again.load(history).editor.messages == [
            "user: Collaborator (planner): Earlier",
            "agent: Answered planner (adopt): It holds.\n\nReason: Checked.",
            "user: Show me JSON",
            'agent: {"mine": 1}',
        ]
        connected(runtime)
        receipt = scene.ask()
        agent.serve()
        assert ended(scene, receipt).state == "published"


def test_a_list_of_sessions_shows_no_instructions(scene, agent, editor):
    scene.ask()
    titles = [agent.serve()[:60], "Mine"]
    listing = editor.call("list_sessions")
    sessions = [{"sessionId": "1", "cwd": "/", "title": title} for title in titles]
    agent.reply(agent.hear("session/list"), sessions=sessions)
    assert [each.title for each in listing.result(PATIENCE).sessions] == ["Collaborator", "Mine"]


@pytest.mark.parametrize("reply", ["I would rather not.", json.dumps({"decision": "adopt"})])
def test_a_reply_that_is_no_answer_is_not_called_one(scene, agent, editor, reply):
    receipt = scene.ask()
    agent.end(agent.hear("session/prompt"), reply)
    assert ended(scene, receipt).cause == "invalid_answer"
    editor.sees("No answer went to planner: invalid answer.")
