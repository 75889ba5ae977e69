"""The person can talk whatever the store does, and no message is lost or run twice."""

import sqlite3
from contextlib import closing, contextmanager

from peerturn import Runtime
from support.acp_rig import Rig, answer, connected, ended
from support.patience import PATIENCE, until


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def talk(rig, *texts):
    asking = [rig.editor.prompt(text) for text in texts]
    assert [rig.agent.serve(f"To {text}.") for text in texts] == list(texts)
    assert {each.result(PATIENCE).stop_reason for each in asking} == {"end_turn"}


def replies(conversation):
    return [each.reply for each in conversation.transcript()]


def test_a_locked_store_pauses_peers_and_is_told_everything_later(path, rig, scene, editor):
    with locked(path):
        talk(rig, "one", "two")
        editor.sees("Peers are paused")
    editor.sees("Peers can ask again")
    talk(rig, "three")
    until(lambda: replies(scene.conversation) == ["To one.", "To two.", "To three."])
    assert sum("paused" in each for each in editor.messages) == 1


def test_a_store_that_cannot_be_opened_is_used_once_it_can(path):
    path.write_text("This is no database. " * 100)
    with Rig(path) as rig:
        talk(rig.open(), "one")
        assert path.name in rig.editor.sees("Peers are paused")
        path.unlink()
        rig.editor.sees("Peers can ask again")
        with Runtime(path) as runtime:
            until(lambda: replies(connected(runtime)) == ["To one."])


def test_a_peers_answer_outlasts_a_lock_and_the_person_does_not_wait(path, rig, scene, agent):
    receipt, prompt = scene.ask(), agent.hear("session/prompt")
    mine = rig.editor.prompt("Mine")
    until(lambda: len(scene.conversation.turns()) == 2)
    with locked(path):
        agent.end(prompt, answer(prompt))
        assert agent.serve("Yours.") == "Mine"
        mine.result(PATIENCE)
        assert "Answered" not in rig.editor.sees("It holds.")
    until(lambda: replies(scene.conversation) == ["It holds.", "Yours."])
    assert scene.runtime.request(receipt.request_id).result


def test_a_session_open_in_two_editors_is_served_by_the_first(path, scene, agent):
    with Rig(path) as second:
        talk(second.load(), "one")
        second.editor.sees("Peers are paused")
    receipt = scene.ask()
    agent.serve()
    assert ended(scene, receipt).state == "published"


def test_the_second_editor_takes_over_when_the_first_quits(path, rig, scene):
    with Rig(path) as second:
        second.load().editor.sees("Peers are paused")
        rig.close()
        second.editor.sees("Peers can ask again")
        receipt = scene.ask()
        second.agent.serve()
        assert ended(scene, receipt).state == "published"


def test_an_erased_conversation_stays_erased_and_the_person_can_talk(path, rig, runtime):
    conversation = connected(runtime)
    talk(rig, "My secret")
    until(lambda: replies(conversation) == ["To My secret."])
    conversation.erase()
    talk(rig, "Still here")
    rig.editor.sees("Peers are paused")
    assert runtime.conversations(native_thread="thread-1") == []
    rig.close()
    with Rig(path) as again:
        again.load()
        assert "My secret" not in [each.message for each in connected(runtime).transcript()]
