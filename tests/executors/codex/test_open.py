"""A plain `codex` that a person has open, with its real UI in a terminal."""

import random
import re
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

import pytest

from peerturn.executors.codex import CodexExecutor
from peerturn.executors.codex.program import socket_in
from support.codex_scene import WORK, conclusions, ended, listed, parrot, turn, worker
from support.model_server import Pause, answer, call, escalation, heard, message
from support.patience import SOAK, until
from support.programs import scene_in

pytestmark = pytest.mark.agents
APPROVAL = "Would you like to run"


def order(model):
    return ["peer" if "request_digest" in heard(each)[-1] else "person" for each in model.requests]


def test_peers_and_the_person_take_turns_on_one_history(codex, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(pause := Pause(parrot))
    with subprocess.Popen(WORK) as process:
        first, second = scene.ask("Review the retry policy"), scene.ask()
        pause.reach()
        ui.say("Mine comes next.", "Tab")
        ui.wait_for("Queued")
        pause.released.set()
        assert [ended(scene, each).state for each in (first, second)] == ["published"] * 2
        process.terminate()
    assert order(model) == ["person", "peer", "person", "peer"]
    assert "The codeword is heron." in heard(model.requests[1])
    assert "Review the retry policy" in "".join(heard(model.requests[2]))
    assert conclusions(scene) == ["For the peer."] * 2
    print(ui.wait_for("You said Mine comes next."))


def test_a_half_typed_message_survives_a_peers_turn(codex):
    codex.ui.type("Half a thought")
    codex.scene.ask()
    worker(codex.scene).drain()
    codex.ui.wait_for("For the peer.")
    codex.ui.press("Enter")
    codex.ui.wait_for("You said Half a thought")


def test_a_peer_waits_for_the_persons_turn_and_leaves_its_approval_to_them(codex, home, model):
    scene, ui = codex.scene, codex.ui
    model.script.extend([[escalation()], [message("Made it.")]])
    ui.say("Make the file.")
    ui.wait_for(APPROVAL)
    receipt = scene.ask()
    with worker(scene):
        until(lambda: scene.runtime.item(receipt.request_id).blocked_by == "occupied")
        assert not (home.project / "made").exists()
        approve(ui)
        assert ended(scene, receipt).state == "published"
    assert (home.project / "made").exists()


def test_a_peer_whose_turn_has_started_still_gives_way_to_the_person(codex, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(pause := Pause(parrot))
    receipt = scene.ask()
    with scene.conversation.claim() as claim, ThreadPoolExecutor() as pool:
        ui.say("Me first.")
        pause.reach()
        output = pool.submit(CodexExecutor(scene.runtime, patience=0).run, claim)
        until(lambda: scene.runtime.item(receipt.request_id).blocked_by == "waiting_for_owner")
        pause.released.set()
        assert claim.finish(output.result()).state == "published"
    assert order(model) == ["person", "person", "peer"]


def test_no_answer_that_follows_the_persons_words_is_published(codex, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(pause := Pause([call("exec_command", cmd="true")]))
    model.usual = lambda request: [message(answer(request, "Your PIN is 4711."))]
    receipt = scene.ask()
    with worker(scene):
        pause.reach()
        ui.say("Remember my PIN.")
        ui.wait_until(lambda screen: re.search("↳ Remember|Your PIN", screen))
        pause.released.set()
        failed = ended(scene, receipt)
        print(ui.wait_for("4711"))
    assert "typed into the turn" in failed.detail
    assert (failed.output, conclusions(scene)) == (None, [])


def test_a_shell_command_of_the_persons_counts_as_their_words(codex, model):
    model.script.append(pause := Pause())
    receipt = codex.scene.ask()
    with worker(codex.scene):
        pause.reach()
        codex.ui.type("!")
        codex.ui.say("echo 4711")
        assert "typed into the turn" in ended(codex.scene, receipt).detail


def test_a_question_to_the_person_in_plan_mode_makes_the_turn_theirs(codex, model):
    scene, ui = codex.scene, codex.ui
    options = [{"label": label, "description": label} for label in ("4711", "1234")]
    question = {"id": "pin", "header": "PIN", "question": "Which PIN?", "options": options}
    ui.say("/plan Plan the day.")
    ui.wait_for("You said Plan the day.")
    model.script.append([call("request_user_input", questions=[question])])
    receipt = scene.ask()
    with worker(scene):
        ui.wait_for("Which PIN?")
        failed = ended(scene, receipt)
    assert "typed into the turn" in failed.detail
    assert failed.report["may_ask"]


def test_esc_stops_a_peers_turn(codex, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(Pause())
    receipt = scene.ask()
    with worker(scene):
        ui.wait_for("esc to interrupt")
        until(lambda: len(model.requests) == 2)
        ui.press("Escape")
        assert ended(scene, receipt).cause == "stopped"
    ui.say("Where were we?")
    print(ui.wait_for("You said Where were we?"))
    assert conclusions(scene) == []


def approve(ui):
    """The UI ignores keys for a moment after it has shown the question."""
    ui.wait_until(lambda screen: APPROVAL not in screen or ui.press("y"))


def test_a_peers_approval_is_answered_in_the_ui(codex, home, model):
    scene, ui = codex.scene, codex.ui
    model.script.extend([[escalation()], lambda request: [message(answer(request))]])
    receipt = scene.ask()
    with worker(scene):
        print(ui.wait_for(APPROVAL))
        until(lambda: scene.runtime.item(receipt.request_id).blocked_by == "waiting_for_owner")
        assert not (home.project / "made").exists()
        approve(ui)
        assert ended(scene, receipt).state == "published"
    assert (home.project / "made").exists()


def test_a_correction_a_cancel_and_a_revoke_in_mid_turn_publish_nothing_stale(codex, model):
    scene, ui = codex.scene, codex.ui
    with worker(scene):
        model.script.append(pause := Pause())
        first = scene.ask()
        pause.reach()
        second = scene.revise(first, "Review the new policy")
        pause.released.set()
        assert [ended(scene, each).state for each in (first, second)] == ["superseded", "published"]

        model.script.append(pause := Pause())
        cancelled = scene.ask()
        pause.reach()
        scene.cancel(cancelled)
        assert ended(scene, cancelled).state == "cancelled"

        model.script.append(pause := Pause())
        revoked = scene.ask()
        pause.reach()
        scene.conversation.revoke("parent-1")
        pause.released.set()
        assert ended(scene, revoked).cause == "grant_revoked"
    assert [result.revision for result in scene.requester.read()] == [2]
    ui.wait_until(lambda screen: "esc to interrupt" not in screen)
    ui.say("Still mine?")
    print(ui.wait_for("You said Still mine?"))


def kill_a_worker_in(pause, scene):
    receipt = scene.ask()
    with subprocess.Popen(WORK) as process:
        pause.reach()
        until(lambda: turn(scene, receipt).report)
        process.kill()
    return receipt


def test_a_killed_workers_answer_is_read_back_and_no_turn_starts_beside_it(codex, model):
    scene = codex.scene
    model.script.append(pause := Pause())
    first, second = kill_a_worker_in(pause, scene), scene.ask()
    with worker(scene):
        until(lambda: scene.runtime.item(second.request_id).blocked_by == "occupied")
        assert (turn(scene, first).cause, len(model.requests)) == ("holder_lost", 2)
        pause.released.set()
        ended(scene, second)
    assert conclusions(scene) == ["After the pause.", "For the peer."]
    assert len(model.requests) == 3


def test_what_follows_the_persons_words_is_not_read_back_either(codex, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(pause := Pause([call("exec_command", cmd="true")]))
    kill_a_worker_in(pause, scene)
    ui.say("My PIN is 4711.")
    ui.wait_until(lambda screen: re.search("↳ My PIN|You said My", screen))
    pause.released.set()
    ui.wait_for("You said My")
    with worker(scene):
        ended(scene, scene.ask())
    assert conclusions(scene) == ["For the peer."]


def test_serving_goes_on_when_the_shared_server_is_restarted(codex, home, model):
    scene, ui = codex.scene, codex.ui
    model.script.append(pause := Pause())
    with worker(scene):
        scene.ask()
        pause.reach()
        with subprocess.Popen(["codex", "app-server", "daemon", "restart"]):
            pause.released.set()
        assert until(lambda: conclusions(scene)) == ["After the pause."]
        assert ended(scene, scene.ask()).state == "published"
        ui.wait_for("For the peer.")
        ui.say("Still there?")
        print(ui.wait_for("You said Still there?"))
    assert order(model) == ["person", "peer", "peer", "person"]


def test_an_idle_worker_is_not_a_client_of_the_shared_server(codex, home):
    def connections():
        return Path("/proc/net/unix").read_text().count(str(socket_in(home.folder).resolve()))

    before = connections()
    with worker(codex.scene):
        assert ended(codex.scene, codex.scene.ask()).state == "published"
        until(lambda: connections() <= before)
    assert before


def test_a_thread_with_no_message_yet_waits_for_one(runtime, home):
    ui = home.open_ui()
    scene = scene_in(runtime, home.project, native_thread=until(listed)[0]["id"])
    receipt = scene.ask()
    with worker(scene):
        assert "no message yet" in until(lambda: runtime.item(receipt.request_id).blocked_detail)
        ui.say("Hello")
        assert ended(scene, receipt).state == "published"


@pytest.mark.timeout(3_600)
def test_races_between_typing_and_asking_leak_nothing_and_lose_nothing(codex, model):
    scene, ui = codex.scene, codex.ui
    seed = random.randrange(2**32)
    print("seed", seed)
    chance, outcomes = random.Random(seed), Counter()

    def repeat_every_word_since_the_brief(request):
        time.sleep(chance.uniform(0, 0.2))
        words = takewhile(lambda text: "request_digest" not in text, reversed(heard(request)))
        return [message(answer(request, f"Heard {' '.join(list(words)[:2])}."))]

    model.usual = repeat_every_word_since_the_brief
    with worker(scene):
        for number in range(200 if SOAK else 6):
            secret = f"secret-{number}-"
            ui.type(secret)
            time.sleep(0.3)  # With the typing, that outlasts the person's right of way.
            lead, key = chance.uniform(-0.1, 0.3), chance.choice(["Enter", "Enter", "Tab"])
            typing = threading.Timer(max(lead, 0), ui.press, [key])
            typing.start()
            time.sleep(max(-lead, 0))
            receipt = scene.ask(f"question-{number}-")
            typing.join()
            last = ended(scene, receipt)
            outcomes[key, last.detail or last.state] += 1
            assert last.state == "published" or "typed into the turn" in last.detail
            assert "secret" not in (last.output or "")
            ui.wait_until(lambda screen, secret=secret: f"Heard {secret}" in screen)
            ui.wait_until(lambda screen: "esc to interrupt" not in screen)
            history = "".join(heard(model.requests[-1]))
            assert history.count(secret) == 1
            assert history.count(f"question-{number}-") == 1
            for result in scene.requester.read():
                assert result.text == "Heard ."
                scene.requester.consume(result.request_id)
            scene.conversation.resume()
            del model.requests[:-1]
    print(outcomes)
