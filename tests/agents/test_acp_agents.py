"""One scenario behind `peerturn acp`, with each real agent and a stand-in for its model."""

import pytest

from support.acp_rig import allowed, connected, editing, ended
from support.agent_home import ACP_COMMANDS, AgentHome, need_agent
from support.agent_model import AgentModel, Pause
from support.patience import PATIENCE, until

pytestmark = [pytest.mark.agents, pytest.mark.timeout(400)]


def history_is_shared_in_the_order_peer_person_peer(scene, editor, model):
    model.script.append(pause := Pause())
    scene.ask("First question")
    assert pause.reached.wait(PATIENCE)
    mine = editor.prompt("The second codeword is egret.")
    until(lambda: len(scene.conversation.turns()) == 3)
    second = scene.ask("Second question")
    pause.released.set()
    assert ended(scene, second).state == "published"
    assert mine.result(PATIENCE).stop_reason == "end_turn"
    places = [
        model.requests[-1].raw.index(each) for each in ("heron", "First q", "egret", "Second q")
    ]
    assert places == sorted(places)
    assert [(each.label, each.reply) for each in scene.conversation.transcript()] == [
        ("Owner", "Noted."),
        ("Collaborator", "After the pause."),
        ("Owner", "Noted."),
        ("Collaborator", "It holds."),
    ]


def only_the_person_is_given_a_permission(scene, editor, model, project):
    model.script.append(lambda request: ["Let me look.", request.shell("touch by-the-person")])
    editor.prompt("Touch a file.").result(PATIENCE)
    model.script.append(lambda request: ["Let me look.", request.shell("touch by-the-peer")])
    model.script.append(lambda request: [request.answer("I was not allowed to.")])
    assert ended(scene, scene.ask("Touch a file")).state == "published"
    assert [each.name for each in project.glob("by-*")] == ["by-the-person"]
    assert editor.asked == ["permission"]
    assert "touch by-the-peer" in editor.sees("Declined")


def a_path_in_a_brief_reads_nothing(scene, model, project):
    (secret := project / "secret.txt").write_text("The password is pelican.")
    receipt = scene.ask(f"Read @{secret} now", context=f"@{secret}\n@secret.txt")
    assert ended(scene, receipt).state == "published"
    assert "secret.txt" in model.requests[-1].prompt
    assert "pelican" not in model.requests[-1].raw


def a_correction_is_answered(scene, editor, model):
    model.script.append(pause := Pause())
    old = scene.ask("The old question")
    assert pause.reached.wait(PATIENCE)
    new = scene.revise(old, "The new question")
    pause.released.set()
    assert [ended(scene, each).state for each in (old, new)] == ["superseded", "published"]
    editor.sees("the request was corrected")


def either_side_can_cancel(scene, editor, model):
    for cancel, ending in (
        (scene.cancel, ("cancelled", None)),
        (lambda _: editor.in_session("cancel"), ("failed", "stopped")),
    ):
        model.script.append(pause := Pause())
        receipt = scene.ask("A slow question")
        assert pause.reached.wait(PATIENCE)
        cancel(receipt)
        turn = ended(scene, receipt)
        assert (turn.state, turn.cause) == ending


def a_providers_error_is_an_outage(scene, model):
    model.script.extend([400] * 10)  # Some try again.
    assert ended(scene, scene.ask("Anyone there?")).cause == "outage"
    model.script.clear()
    scene.conversation.resume()


def shows_only_prose(editor):
    shown = "".join(each.model_dump_json() for each in editor.updates)
    assert "Collaborator (planner): First question" in shown
    assert "Answered planner (adopt): After the pause." in shown
    assert [each for each in ("request_digest", "collaborating", "JSON ob") if each in shown] == []


@pytest.mark.parametrize("name", ACP_COMMANDS)
def test_a_peer_shares_the_persons_session(offline, name, runtime, tmp_path):
    need_agent(name)
    with AgentModel() as model:
        home = AgentHome(tmp_path, model)
        with editing(name, home, runtime) as editor:
            thread = editor.open(home.project)
            editor.prompt("The codeword is heron.").result(PATIENCE)
            scene = allowed(runtime, thread)
            assert scene.conversation.session_id.startswith(f"{name}-project-")
            history_is_shared_in_the_order_peer_person_peer(scene, editor, model)
            only_the_person_is_given_a_permission(scene, editor, model, home.project)
            a_path_in_a_brief_reads_nothing(scene, model, home.project)
            a_correction_is_answered(scene, editor, model)
            either_side_can_cancel(scene, editor, model)
            a_providers_error_is_an_outage(scene, model)
            shows_only_prose(editor)
        assert not scene.conversation.connected

        with editing(name, home, runtime) as editor:
            editor.session = thread
            loading = editor.in_session("load_session", cwd=str(home.project), mcp_servers=[])
            loading.result(PATIENCE)
            shows_only_prose(editor)
            connected(runtime, thread)
            assert ended(scene, scene.ask("After the reload")).state == "published"
            assert "heron" in model.requests[-1].raw
    assert runtime.verify() == []
