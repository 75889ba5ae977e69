"""The real Codex UI in tmux, with a person and a peer taking turns."""

import base64

import pytest

from support.model_server import Pause, answer, escalation, heard, message
from support.open_codex import RAW, echo
from support.patience import until

pytestmark = pytest.mark.agents

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)


def pause_in(codex, begin):
    """Begins a Turn that stays under way until the pause is released."""
    codex.model.script.append(pause := Pause(then=echo))
    before = codex.ui.screen().count("Working on it.")
    begun = begin()
    codex.ui.wait_for("Working on it.", before + 1)
    return pause, begun


def peer_is_working(codex, purpose="first question"):
    return pause_in(codex, lambda: codex.peer.ask(purpose))


def queued(codex, words):
    until(lambda: words in [text for text, _ in codex.transcript])


def test_a_peer_shares_the_history_and_shows_as_a_collaborator(codex):
    codex.talk("the codeword is heron")
    assert codex.conclusion(codex.peer.ask("first question")) == "Re first question"
    codex.ui.wait_for("Answered planner")
    codex.talk("thank you")

    screen = codex.rest()
    assert "› Collaborator (planner): first question" in screen
    assert screen.count("Re first question") == 1
    assert not [words for words in RAW if words in screen]
    assert "the codeword is heron" in heard(codex.model.requests[1])
    assert "Re first question" in str(codex.model.requests[2]["input"])
    assert [text for text, _ in codex.transcript] == codex.asked
    assert codex.transcript[0] == ("the codeword is heron", "Re the codeword is heron")


def test_enter_in_a_peers_turn_takes_its_place_between_two_peers(codex):
    pause, first = peer_is_working(codex)
    codex.ui.say("my secret")
    queued(codex, "my secret")
    second = codex.peer.ask("second question")
    codex.ui.say("my afterthought")
    queued(codex, "my afterthought")
    codex.ui.type("half a draft")
    pause.released.set()

    assert codex.conclusion(first) == "Re first question"
    assert codex.conclusion(second) == "Re second question"
    codex.ui.wait_for("Re my afterthought")
    screen = codex.rest()
    assert codex.asked == ["first question", "my secret", "second question", "my afterthought"]
    assert screen.count("› my secret") == 1
    assert "› half a draft" in screen
    assert "↳ my" not in screen


def test_tab_in_a_peers_turn_waits_in_the_ui_and_never_joins_the_next_peer(codex):
    pause, _ = peer_is_working(codex)
    codex.ui.say("my secret", "Tab")
    second = codex.peer.ask("second question")
    codex.model.script += [[escalation()], lambda request: [message(answer(request, "Made."))]]
    pause.released.set()
    codex.ui.wait_for("$ touch made")  # The UI has sent the message, and still takes keys.
    codex.ui.press("y")

    assert codex.conclusion(second) == "Made."
    codex.ui.wait_for("Re my secret")
    codex.rest()
    assert codex.asked[:2] == ["first question", "second question"]
    assert ["my secret" in heard(each) for each in codex.model.requests] == [0, 0, 0, 1]


def test_a_shell_command_waits_for_a_peers_turn_and_a_goal_is_refused(codex):
    pause, first = peer_is_working(codex)
    codex.ui.press("!")
    codex.ui.say("echo my-$((6*7))")
    queued(codex, "!echo my-$((6*7))")
    codex.ui.say("/goal my aim")
    codex.ui.wait_for("A collaborator's Turn is running")
    pause.released.set()

    assert codex.conclusion(first) == "Re first question"
    codex.ui.wait_for("my-42")
    codex.rest()
    assert codex.asked == ["first question"]


def test_esc_stops_a_peer_and_sends_what_was_waiting_once(codex):
    _, alone = peer_is_working(codex)
    codex.ui.press("Escape")
    codex.ui.wait_for("No answer went to planner")
    assert codex.conclusion(alone) is None

    _, followed = peer_is_working(codex, "second question")
    codex.ui.say("me first")
    queued(codex, "me first")
    codex.ui.press("Escape")
    codex.ui.wait_for("Re me first")
    codex.talk("and more")
    assert codex.conclusion(followed) is None
    assert codex.asked == ["first question", "second question", "me first", "and more"]
    assert [turn.cause for turn in codex.conversation.turns()] == [None, None, *["stopped"] * 2]


def test_the_person_steers_and_stops_their_own_turn_while_a_peer_waits(codex):
    pause, _ = pause_in(codex, lambda: codex.ui.say("begin"))
    waiting = codex.peer.ask("first question")
    codex.ui.say("turn left")
    queued(codex, "turn left")
    pause.released.set()
    assert codex.conclusion(waiting) == "Re first question"
    assert codex.asked == ["begin", "turn left", "first question"]
    codex.rest()

    pause_in(codex, lambda: codex.ui.say("begin again"))
    codex.ui.press("Escape")
    codex.ui.wait_for("interrupted")
    codex.rest()
    assert codex.transcript[-1] == ("begin again", "Working on it.")


def test_a_peers_approval_goes_to_the_person(codex, home):
    codex.model.script += [[escalation()], lambda request: [message(answer(request, "Made."))]]
    asked = codex.peer.ask("first question")
    codex.ui.wait_for("touch made")
    until(lambda: codex.runtime.request(asked.request_id).blocked_by == "waiting_for_owner")
    assert not (home.project / "made").exists()
    codex.ui.press("y")
    assert codex.conclusion(asked) == "Made."
    assert (home.project / "made").exists()

    codex.model.script.append([escalation("touch unwanted")])
    asked = codex.peer.ask("second question")
    codex.ui.wait_for("touch unwanted")
    codex.ui.press("Escape")
    codex.ui.wait_for("No answer went to planner")
    assert codex.conclusion(asked) is None
    assert not (home.project / "unwanted").exists()


def test_a_correction_a_cancel_and_a_revoke_in_mid_turn(codex):
    pause, first = peer_is_working(codex)
    corrected = codex.peer.revise(first, "better question")
    pause.released.set()
    assert codex.conclusion(corrected) == "Re better question"
    assert "Not delivered to planner" in codex.rest()

    _, second = peer_is_working(codex, "second question")
    codex.ui.say("my secret")
    queued(codex, "my secret")
    codex.peer.cancel(second)
    assert "No answer went to planner" in codex.ui.wait_for("Re my secret")

    pause, third = peer_is_working(codex, "third question")
    codex.conversation.revoke("invoice-fix")
    pause.released.set()
    codex.ui.wait_for("revoked")
    assert codex.conclusion(third) is None
    assert codex.asked[:3] == ["first question", "better question", "second question"]
    assert codex.asked[3:] == ["my secret", "third question"]
    assert not [words for words in (*RAW, "interrupted") if words in codex.rest()]


def test_a_providers_error_pauses_peers_and_loses_no_message(codex):
    codex.model.script.append(pause := Pause(then=[escalation("true")]))
    codex.model.script.append(429)
    first = codex.peer.ask("first question")
    pause.reach()
    codex.ui.say("my secret")
    queued(codex, "my secret")
    pause.released.set()
    codex.ui.wait_for("$ true")
    codex.ui.press("y")

    codex.ui.wait_for("Re my secret")
    codex.talk("and more")
    assert codex.runtime.request(first.request_id).revisions[0].turn.cause == "outage"
    assert codex.asked.count("my secret") == 1


def test_a_brief_that_the_provider_refuses_leaves_the_thread_usable(codex):
    codex.talk("hello")
    codex.model.script.append(400)
    assert codex.conclusion(codex.peer.ask("first question")) is None
    codex.ui.wait_for("No answer went to planner")
    codex.talk("and more")
    assert "first question" not in str(codex.model.requests[-1]["input"])
    assert codex.conclusion(codex.peer.ask("second question")) == "Re second question"


def test_an_image_reaches_the_model_even_after_waiting_for_a_peer(codex, home):
    (picture := home.project / "dot.png").write_bytes(PIXEL)
    pause, _ = peer_is_working(codex)
    codex.ui.press("-l", f"\x1b[200~{picture}\x1b[201~")
    codex.ui.wait_for("[Image #1]")
    codex.ui.say("what is this")
    until(lambda: len(codex.transcript) == 2)
    pause.released.set()

    until(lambda: len(codex.model.requests) == 2)
    parts = codex.model.requests[1]["input"][-1]["content"]
    assert "input_image" in [part["type"] for part in parts]
    assert codex.transcript[1][0] == "[Image #1] what is this"


def test_a_message_queued_from_a_shell_is_shown_and_answered(codex):
    codex.peer.say("from elsewhere")
    assert "› from elsewhere" in codex.ui.wait_for("Re from elsewhere")


def test_a_peer_waits_for_a_turn_that_codex_runs_by_itself(codex):
    codex.talk("hello")
    codex.model.script.append(compacting := Pause())
    codex.ui.say("/compact")
    compacting.reach()
    asked = codex.peer.ask("first question")
    until(lambda: codex.runtime.request(asked.request_id).blocked_by == "occupied")
    compacting.released.set()
    assert codex.conclusion(asked) == "Re first question"


def test_the_ui_says_who_wants_a_grant_and_shows_their_words_as_text(codex):
    pause, _ = pause_in(codex, lambda: codex.ui.say("begin"))
    tester = codex.runtime.register("release", "tester")
    tester.open_source("flaky", "Find the **flaky** test\x1b[2J")
    tester.ask_for_grant("flaky")
    screen = codex.ui.wait_for("tester wants to ask")
    assert "**flaky**" in screen
    assert "› begin" in screen
    pause.released.set()
    codex.ui.wait_for("Re begin")


def test_a_resumed_thread_shows_no_instructions_and_keeps_its_grant(codex):
    codex.talk("hello")
    codex.wait(codex.peer.ask("first question"))
    codex.model.script.append(lambda request: [message(answer(request, "Re long question"))])
    codex.wait(codex.peer.ask("long question", constraints=[f"{n}" * 1000 for n in range(10)]))
    codex.ui.wait_for("Re long question")
    name = codex.conversation.session_id
    codex.quit()
    assert "peerturn --db" in codex.ui.screen()
    assert codex.connected() == []

    codex.open("resume", "--last")
    screen = codex.ui.wait_for("Re long question")
    assert "› Collaborator (planner): first question" in screen
    assert "› Collaborator (planner): long question" in screen
    assert screen.count("Answered planner") == 2
    assert not [words for words in RAW if words in screen]
    assert codex.conversation.session_id == name
    assert codex.conclusion(codex.peer.ask("third question")) == "Re third question"


def test_an_answer_whose_brief_is_on_an_earlier_page_of_history_is_shown_as_prose(codex):
    codex.talk("hello")
    steps = [message(f"Step {number}.", "commentary") for number in range(150)]
    codex.model.script.append(lambda request: [*steps, *echo(request)])
    codex.wait(codex.peer.ask("first question"))
    codex.ui.wait_for("Re first question")
    codex.quit()

    codex.open("resume", "--last")
    screen = codex.ui.wait_for("Re first question")
    assert "Answered planner" in screen
    assert not [words for words in RAW if words in screen]


def test_each_thread_is_connected_until_the_person_leaves_it(codex):
    first = codex.conversation
    assert first.session_id.startswith("codex-project-")
    codex.talk("hello")
    until(lambda: first.title == "Heron watch")
    codex.ui.say("/new")
    until(lambda: not first.connected)
    (second,) = until(codex.connected)
    assert second.session_id != first.session_id
    assert second.grants() == []


def test_a_thread_keeps_its_folder_and_a_move_leaves_its_grants_behind(codex, home):
    codex.talk("hello")
    began_in, thread = str(home.project), codex.conversation.identity.native_thread
    codex.quit()
    home.project = home.project.with_name("elsewhere")
    home.project.mkdir()
    home.configure(after=f'[projects."{began_in}"]\ntrust_level = "trusted"')

    codex.open("resume", thread)
    assert codex.conclusion(codex.peer.ask("first question")) == "Re first question"
    assert home.permissions_of_each_turn(thread)[-1]["cwd"] == began_in
    codex.rest()
    codex.quit()

    codex.open("resume", thread, "-C", ".")
    codex.ui.wait_for("planner cannot ask")
    assert codex.conversation.identity.project == str(home.project)
    assert codex.planner.discover("invoice-fix").recipients == ()
