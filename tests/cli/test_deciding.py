"""The owner's commands: allowing what waits, and dealing with work that has gone wrong."""

import re
import sqlite3
from contextlib import closing

import pytest

from peerturn import Busy, Runtime, testing
from support.terminal import answer_next, data, failed, run, shown, suggested, wanting, withheld


def budgets(conversation):
    return {grant.parent_request_id: grant.turns_per_hour for grant in conversation.grants()}


def test_status_shows_a_waiting_source_first_with_the_command_that_allows_it(scene, runtime):
    wanting(runtime)
    output = shown("status")
    assert re.search("Waiting for you.*Fix the rounding.*goal/agent.*session-1", output, re.DOTALL)
    run(*suggested(output)[0], input="y\n")
    assert budgets(scene.conversation)["fix-1"] == 30
    assert "Waiting for you" not in shown("status")


def test_allow_alone_offers_each_waiting_source_and_says_what_budget(scene, runtime):
    assert "No source is waiting" in shown("allow")
    wanting(runtime, "older", "Refused"), wanting(runtime, "newer", "Agreed")
    done = run("allow", input="y\nn\n")
    assert re.search("Agreed.*at most 30 Turns an hour.*Refused", done.stderr, re.DOTALL)
    assert "newer may now ask session-1, with at most 30 Turns an hour" in done.stdout
    assert budgets(scene.conversation) == {"parent-1": None, "newer": 30}


def test_leaving_after_one_yes_does_not_say_that_nothing_was_changed(scene, runtime):
    wanting(runtime, "older"), wanting(runtime, "newer")
    assert "Nothing was changed" not in run("allow", input="y\n").stderr
    assert set(budgets(scene.conversation)) == {"parent-1", "newer"}


def test_allow_asks_which_conversation_unless_the_source_names_one(runtime):
    billing, docs = (testing.scene(runtime, name).conversation for name in ("billing", "docs"))
    wanting(runtime)
    run("allow", input="0\n", status=1)
    run("allow", input="2\ny\n")
    wanting(runtime, "named", to="billing")
    run("allow", input="y\n")
    assert (set(budgets(billing)), set(budgets(docs))) == (
        {"parent-1", "named"},
        {"parent-1", "fix-1"},
    )


def test_a_source_that_names_no_known_conversation_can_still_be_allowed(scene, runtime):
    wanting(runtime, to="elsewhere")
    assert re.search("Wants +elsewhere.*session-1", run("allow", input="y\n").stderr, re.DOTALL)
    assert "fix-1" in budgets(scene.conversation)


def test_a_source_that_no_conversation_fits_does_not_hold_up_the_others(scene, runtime):
    wanting(runtime).open_source("theirs", "For another user", operator="another")
    assert "No conversation can receive from theirs" in run("allow", input="y\n").stderr
    assert "fix-1" in budgets(scene.conversation)


@pytest.mark.parametrize("arguments", [[], ["session-1"], ["--source", "fix-1"]])
def test_yes_never_allows_what_was_not_named(scene, runtime, arguments):
    wanting(runtime)
    assert "have not read" in run("allow", *arguments, "--yes", status=2).stderr
    assert "fix-1" not in budgets(scene.conversation)


@pytest.mark.parametrize("arguments", [[""], ["--source", ""]])
def test_an_unset_variable_in_the_place_of_a_source_allows_nothing(scene, runtime, arguments):
    wanting(runtime)
    assert "start of an id" in run("allow", "session-1", *arguments, "--yes", status=1).stderr
    assert "fix-1" not in budgets(scene.conversation)


def test_a_budget_changes_only_when_allow_is_told(scene, runtime):
    wanting(runtime)
    told = [[], ["--turns-per-hour", 5], [], ["--no-budget"], []]
    given = [data("allow", "s", "fix", "-y", *each)["turns_per_hour"] for each in told]
    assert given == [30, 5, 5, None, None]
    for number in (0, 10_001):
        refused = run("allow", "s", "fix", "-y", "--turns-per-hour", number, status=1)
        assert "from 1 to 10,000" in refused.output


def test_dismiss_clears_failed_requests_and_waiting_sources_from_the_top(scene, runtime):
    failed(scene), failed(scene)
    wanting(runtime)
    [command] = [each for each in suggested(shown("status")) if each[0] == "dismiss"]
    run(*command, "fix")
    after = shown("status")
    assert (after.count("(dismissed)"), "Waiting for you" in after) == (2, False)
    assert data("status")["conversations"][0]["counts"]["failed"] == 0


def test_dismiss_changes_nothing_if_any_id_is_unknown_and_refuses_live_work(scene):
    receipt = failed(scene)
    run("dismiss", receipt.request_id, "zz", status=1)
    assert not scene.runtime.request(receipt.request_id).dismissed
    assert "has not failed" in run("dismiss", scene.ask().request_id, status=1).stderr


def test_a_withheld_answer_can_be_read_and_is_released_only_under_a_grant(scene):
    request = withheld(scene).request_id[:8]
    assert "The secret plan" in shown("show", request)
    assert "The secret plan" not in shown("wait", request, "--json", status=3)
    assert "no grant to ask session-1. Allow it again" in run("release", request, status=1).stderr
    run("allow", "session-1", "parent-1", "--yes")
    assert scene.requester.read() == []
    assert "is published" in shown("release", request)
    assert [result.text for result in scene.requester.read()] == ["The secret plan"]


def test_show_gives_the_owner_the_raw_text_of_an_invalid_answer(scene):
    receipt = scene.ask()
    scene.conversation.claim().finish("**Sure**, no JSON\x1b[2J")
    assert r"│ **Sure**, no JSON\x1b[2J" in shown("show", receipt.request_id)


def test_resume_ends_a_pause_and_says_when_there_was_none(scene):
    scene.ask(), scene.ask()
    scene.conversation.claim().outage("Please log in", retry_after=600)
    assert "paused until" in shown("status")
    assert "no longer paused" in shown("resume", "sess")
    assert "was not paused" in shown("resume", "sess")


def test_erase_asks_and_then_leaves_none_of_the_text(scene, path):
    scene.say("A private remark")
    run("erase", "session-1", input="n\n", status=1)
    assert "A private remark" in shown("transcript", "session-1")
    run("erase", "session-1", input="y\n")
    files = [each for each in path.parent.iterdir() if each.is_file()]
    assert not any(b"A private remark" in each.read_bytes() for each in files)


def test_a_repeated_erase_does_not_fall_on_a_conversation_with_a_longer_name(runtime):
    for name in "bill", "billing":
        runtime.connect(name, testing.identity(name))
    run("erase", "bill", "--yes")
    assert "whole id" in run("erase", "bill", "--yes", status=1).stderr
    assert [each.session_id for each in runtime.conversations()] == ["billing"]
    assert "Erase billing" in run("erase", "bill", input="y\n").stderr
    assert "There is no conversation bill" in run("erase", "bill", "--yes", status=1).stderr


def test_a_repeated_erase_finishes_one_that_a_reader_held_up(scene, path):
    scene.say("A private remark")
    with closing(sqlite3.connect(path)) as reader, Runtime(path, busy_timeout=0.05) as hurried:
        reader.execute("BEGIN").execute("SELECT * FROM peerturn_inputs").fetchall()
        with pytest.raises(Busy):
            hurried.erase("session-1")
    assert "is now finished" in shown("erase", "session-1", "--yes")
    files = [each for each in path.parent.iterdir() if each.is_file()]
    assert not any(b"A private remark" in each.read_bytes() for each in files)


def test_show_and_wait_take_a_persons_turn(scene):
    turn = scene.say("How are you?")
    assert data("wait", turn.key[:7], "--timeout", 0, status=124)["state"] == "queued"
    answer_next(scene, "**Well**")
    assert re.search("How are you.*│ Well.*→ completed", shown("show", turn.key), re.DOTALL)
    assert data("show", turn.key)["timeline"][-1]["dest"] == "completed"
    assert "│ Well" in shown("wait", turn.key)
    stopped = scene.conversation.stop(scene.say().key)
    run("wait", stopped.key, status=3)


def test_a_whole_key_is_a_persons_turn_even_if_it_starts_a_requests_id(scene):
    key = scene.ask().request_id[:8]
    scene.conversation.submit("Mine", key=key)
    assert data("show", key)["message"] == "Mine"


def test_say_warns_that_nothing_serves_and_a_repeat_waits_for_the_same_turn(scene):
    command = "say", "session-1", "Hello", "--key", "k", "--wait"
    assert "Nothing is serving" in run(*command, "--timeout", 0, status=124).stderr
    answer_next(scene, "Hello to you")
    assert data(*command)["output"] == "Hello to you"
    run("say", "session-1", "Again", "--wait", "--timeout", -1, status=1)
    assert len(scene.conversation.turns()) == 1


def test_a_transcript_names_the_collaborator_and_why_a_turn_failed(scene):
    failed(scene)
    told = "Collaborator · source-goal/requester.*Doomed.*failed · executor error.*It broke"
    assert re.search(told, shown("transcript", "session-1"), re.DOTALL)
