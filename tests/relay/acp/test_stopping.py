"""Cancels in both directions, outages, and programs that die."""

import signal
import subprocess

import pytest
from acp import RequestError

from peerturn import Worker, testing
from support.acp_rig import RELAY, Rig, allowed, answer, connected, ended, text_of
from support.patience import PATIENCE, until


def own_turn(conversation):
    """The person's latest Turn, once it has ended."""
    mine = (turn for turn in conversation.turns() if turn.origin == "human")
    return (turn := next(mine, None)) and turn.ended_at and turn


def test_the_persons_cancel_stops_their_turn_and_keeps_its_words(runtime, agent, editor):
    conversation, asking = connected(runtime), editor.prompt("Mine")
    prompt = agent.hear("session/prompt")
    editor.in_session("cancel")
    agent.hear("session/cancel")
    agent.end(prompt, "So far", "cancelled")
    assert asking.result(PATIENCE).stop_reason == "cancelled"
    assert until(lambda: own_turn(conversation)).cause == "stopped"
    assert conversation.transcript()[0].reply == "So far"


def test_the_persons_cancel_stops_a_peer_and_takes_back_their_waiting_prompt(scene, agent, editor):
    receipt, prompt = scene.ask(), agent.hear("session/prompt")
    waiting = editor.prompt("Never mind")
    until(lambda: len(scene.conversation.turns()) == 2)
    editor.in_session("cancel")
    assert waiting.result(PATIENCE).stop_reason == "cancelled"
    agent.hear("session/cancel")
    agent.end(prompt, answer(prompt))
    assert ended(scene, receipt).cause == "stopped"
    editor.sees("Not delivered to planner: you stopped it.")
    assert until(lambda: own_turn(scene.conversation)).state == "cancelled"
    editor.prompt("Next")
    assert agent.serve() == "Next"


def test_a_waiting_prompt_that_is_stopped_from_elsewhere_is_never_sent(scene, agent, editor):
    scene.ask()
    agent.hear("session/prompt")
    waiting = editor.prompt("Never mind")
    until(lambda: len(scene.conversation.turns()) == 2)
    scene.conversation.stop(scene.conversation.turns()[0].key)
    assert waiting.result(PATIENCE).stop_reason == "cancelled"


def test_a_requesters_cancel_reaches_the_agent(scene, agent, editor):
    receipt, prompt = scene.ask(), agent.hear("session/prompt")
    scene.cancel(receipt)
    agent.hear("session/cancel")
    agent.end(prompt, '{"decision": "ad', "cancelled")
    assert ended(scene, receipt).state == "cancelled"
    editor.sees("No answer went to planner: the request was cancelled.")


def test_a_correction_follows_the_answer_that_it_made_void(scene, agent, editor):
    receipt, prompt = scene.ask("Old"), agent.hear("session/prompt")
    scene.revise(receipt, "New")
    agent.end(prompt, answer(prompt, "To the old."))
    agent.serve("To the new.")
    editor.sees("Answered planner (adopt): To the new.")
    assert editor.messages[1].startswith(
        "agent: Not delivered to planner: the request was corrected"
    )
    assert editor.messages[2] == "user: Collaborator (planner, corrected): New"


def test_an_answer_that_a_revoke_withholds_is_not_called_delivered(scene, agent, editor):
    scene.ask()
    prompt = agent.hear("session/prompt")
    scene.conversation.revoke("job-1")
    agent.end(prompt, answer(prompt))
    assert "It holds." in editor.sees("Not delivered to planner: you revoked its grant.")


def as_an_error(agent, prompt):
    agent.send(id=prompt["id"], error={"code": 429, "message": "Out of quota"})


def as_text(agent, prompt):
    agent.update("session_info_update", _meta={"codex": {"threadStatus": {"type": "systemError"}}})
    agent.end(prompt, "Out of quota")


@pytest.mark.parametrize("fail", [as_an_error, as_text])
def test_a_providers_error_pauses_the_queue(scene, agent, editor, fail):
    first, prompt = scene.ask(), agent.hear("session/prompt")
    second = scene.ask()
    fail(agent, prompt)
    assert ended(scene, first).cause == "outage"
    assert scene.runtime.request(second.request_id).blocked_by == "paused"
    editor.sees("Out of quota")
    editor.prompt("Mine")
    assert agent.serve() == "Mine"


def test_a_prompt_that_waited_behind_an_outage_is_tried_at_once(scene, agent, editor):
    scene.ask()
    prompt, behind = agent.hear("session/prompt"), scene.ask()
    editor.prompt("Mine")
    until(lambda: len(scene.conversation.turns()) == 3)
    as_an_error(agent, prompt)
    assert text_of(agent.hear("session/prompt")) == "Mine"
    assert scene.conversation.turns()[0].state == "running"
    assert scene.runtime.turn(behind.turn_key).state == "queued"


def test_the_person_gets_the_agents_own_error(agent, editor):
    asking = editor.prompt("Mine")
    as_an_error(agent, agent.hear("session/prompt"))
    with pytest.raises(RequestError, match="Out of quota"):
        asking.result(PATIENCE)


def test_no_other_worker_takes_the_sessions_turns(scene, agent, editor):
    editor.in_session("set_session_mode", mode_id="default")
    change = agent.hear("session/set_mode")
    receipt = scene.ask()
    assert Worker(scene.runtime, testing.ScriptedExecutor()).drain() == 0
    agent.reply(change)
    agent.serve()
    assert ended(scene, receipt).state == "published"


def test_an_editor_that_quits_ends_the_turn_and_leaves_the_queue(scene, agent, editor):
    running, prompt = scene.ask(), agent.hear("session/prompt")
    queued = scene.ask()
    editor.prompt("Mine")
    until(lambda: len(scene.conversation.turns()) == 3)
    editor.quit()
    agent.hear("session/cancel")
    agent.end(prompt, reason="cancelled")
    assert ended(scene, running).cause == "shutdown"
    assert own_turn(scene.conversation).state == "cancelled"
    assert scene.runtime.request(queued.request_id).blocked_by == "disconnected"


def test_an_agent_that_dies_ends_the_relay_with_every_turn_in_a_true_state(path, runtime):
    with Rig(path, as_process=True) as rig:
        rig.open()
        scene = allowed(runtime)
        running, queued = scene.ask(), scene.ask()
        rig.agent.hear("session/prompt")
        rig.agent.exit()
        assert "ended with status 3" in rig.process.communicate(timeout=PATIENCE)[1]
    assert rig.process.returncode == 1
    assert runtime.turn(running.turn_key).state == "failed"
    assert runtime.turn(queued.turn_key).state == "queued"
    assert not scene.conversation.connected


def test_nothing_typed_into_a_killed_relay_is_run_later(path, runtime):
    with Rig(path, as_process=True) as rig:
        rig.open()
        scene = allowed(runtime)
        running = scene.ask()
        rig.agent.hear("session/prompt")
        rig.editor.prompt("Delete the branch")
        until(lambda: len(scene.conversation.turns()) == 2)
        queued = scene.ask("Still wanted")
        rig.process.send_signal(signal.SIGKILL)
    runtime.recover()
    assert runtime.turn(running.turn_key).cause == "holder_lost"
    assert not scene.conversation.connected
    with Rig(path) as again:
        assert "Still wanted" in again.load().agent.serve()
        assert ended(scene, queued).state == "published"
    assert own_turn(scene.conversation).state == "failed"


def test_an_agent_that_is_not_installed_gets_a_short_error():
    done = subprocess.run([*RELAY, "no-such-agent"], input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Cannot start 'no-such-agent'" in done.stderr
    assert "Traceback" not in done.stderr


def test_without_an_editor_it_says_how_to_get_one():
    done = subprocess.run(
        [*RELAY, "true"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert "talks to an editor through two pipes" in done.stderr
