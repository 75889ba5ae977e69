"""What becomes of a valid answer whose Turn failed, and of a Turn that is revoked or overdue."""

import json

import pytest
from attrs import evolve

from peerturn import Cause, Decision, IllegalTransition, NotFound, RevisionState
from peerturn.machines import Situation
from peerturn.machines.lifecycle import answers, turns
from peerturn.machines.values.output import Conclusion, Output
from support.entries import ELIGIBLE, NOW, REVOKED, human, peer, triggers

VALID = answers.Verdict(Conclusion(Decision.ADOPT, "Yes", "Done"))
DIGEST = "d" * 64


@pytest.mark.parametrize(
    ("facts", "unobserved", "cause", "moves"),
    [
        (ELIGIBLE, False, Cause.OUTAGE, ["create"]),
        (ELIGIBLE, True, Cause.UNVERIFIED, ["create", "doubt"]),
        (REVOKED, False, Cause.GRANT_REVOKED, ["create", "withhold"]),
        (REVOKED, True, Cause.GRANT_REVOKED, ["create", "doubt"]),
        (ELIGIBLE, False, Cause.STOPPED, []),
    ],
)
def test_a_valid_answer_is_kept_unless_it_was_stopped(facts, unobserved, cause, moves):
    answers.keep(entry := peer("failed", cause=cause), facts, VALID, unobserved=unobserved)
    assert triggers(entry) == moves


def test_an_entry_cannot_be_given_an_answer_past_the_guards():
    with pytest.raises(IllegalTransition, match=r"^Cannot create an answer that is new: its out"):
        peer("failed").create_answer(Situation(ELIGIBLE))


@pytest.mark.parametrize("identified", [False, True])
@pytest.mark.parametrize("named_before", [False, True])
def test_an_executor_that_once_named_the_identity_must_again(named_before, identified):
    entry = peer("failed", "unverified", observed=named_before)
    answers.verify(entry, ELIGIBLE, identified=identified)
    assert answers.is_unverified(entry) is (named_before and not identified)


def test_an_answer_that_was_revoked_while_unverified_is_withheld_once_verified():
    answers.verify(entry := peer("failed", "unverified"), REVOKED, identified=True)
    assert triggers(entry) == ["verify", "withhold"]


def test_a_release_forgives_the_revoke_and_nothing_else():
    allowed_again = evolve(ELIGIBLE, revoked_since=True)
    answers.release(entry := peer("failed", "withheld"), allowed_again, NOW)
    assert (entry.answer_state, entry.published_at) == ("recovered", NOW)
    with pytest.raises(NotFound, match="no withheld answer"):
        answers.release(peer("failed"), allowed_again, NOW)


def ending(entry):
    return entry.turn_state, entry.cause, entry.ended_at


def test_a_revoke_ends_a_queued_turn_and_says_when_and_why():
    turns.revoke(entry := peer(), REVOKED, NOW)
    assert ending(entry) == ("failed", "grant_revoked", NOW)
    assert "no grant" in entry.detail


def test_a_deadline_ends_a_turn_only_once_it_has_passed():
    turns.expire(entry := peer(expires_at=NOW), NOW - 1)
    assert entry.queued
    turns.expire(entry, NOW)
    assert ending(entry) == ("failed", "expired", NOW)
    assert "deadline" in entry.detail


def test_a_deadline_leaves_a_turn_that_is_already_being_interrupted_its_cause():
    turns.expire(entry := peer("interrupting", cause=Cause.STOPPED, expires_at=NOW), NOW)
    assert entry.cause == "stopped"


def test_a_lost_window_ends_only_what_its_person_left_queued():
    typed, running, asked = human(), human("running"), peer()
    for entry in (typed, running, asked):
        turns.orphan(entry, NOW)
    assert ending(typed) == ("failed", "holder_lost", NOW)
    assert "typed into" in typed.detail
    assert (running.moves, asked.moves) == ([], [])


@pytest.mark.parametrize(
    ("turn", "has_report", "left_running"),
    [("running", True, True), ("running", False, False), ("saved-output", True, False)],
)
def test_a_lost_run_is_looked_for_if_it_was_reported_and_gave_no_output(
    turn, has_report, left_running
):
    turns.lose_holder(entry := peer(turn, has_report=has_report))
    assert entry.left_running is left_running


def test_only_a_lost_turn_that_is_still_wanted_takes_what_is_read_back():
    lost = {"turn": "failed", "cause": Cause.HOLDER_LOST}
    assert turns.may_be_read_back(peer(**lost))
    assert not turns.may_be_read_back(peer("failed", cause=Cause.OUTAGE))
    assert not turns.may_be_read_back(peer(**lost, answer="given-up"))
    for state in (RevisionState.DISMISSED, RevisionState.CANCELLED):
        assert not turns.may_be_read_back(peer(**lost, revision_state=state))


@pytest.mark.parametrize("left_running", [False, True])
def test_stopping_a_lost_turn_dismisses_it_while_it_could_still_be_read_back(left_running):
    entry = peer("failed", cause=Cause.HOLDER_LOST, left_running=left_running)
    turns.stop(entry, force=False, now=NOW)
    assert entry.dismissed is left_running


@pytest.mark.parametrize(
    ("named_before", "observed", "failure", "doubt"),
    [
        (False, False, None, None),
        (True, True, None, None),
        (True, False, None, "was not checked"),
        (False, False, "Timed out", "Timed out"),
    ],
)
def test_output_is_in_doubt_unless_every_check_that_was_due_was_made(
    named_before, observed, failure, doubt
):
    entry = peer("saved-output", observed=named_before)
    why = turns.why_unobserved(entry, observed=observed, failure=failure)
    assert doubt in why if doubt else why is None


def test_output_that_is_in_doubt_fails_its_turn_and_says_when_and_why():
    turns.publish(entry := peer("saved-output"), ELIGIBLE, VALID, "Timed out", NOW)
    assert (*ending(entry), entry.detail) == ("failed", "unverified", NOW, "Timed out")


def output_naming(digest):
    answer = {"decision": "adopt", "reason": "Yes", "text": "Done", "request_revision": 1}
    return Output.keep(json.dumps(answer | {"request_digest": digest}), 1_000)


def test_only_a_peers_output_is_judged():
    assert answers.judge(peer(digest=DIGEST), output_naming(DIGEST)) == VALID
    assert answers.judge(peer(digest=DIGEST), None) == answers.Verdict()
    assert answers.judge(human(), output_naming(DIGEST)) == answers.Verdict()


@pytest.mark.parametrize(
    ("cause", "named", "outcome"),
    [
        (Cause.TIMED_OUT, DIGEST, ("saved-output", None, None)),
        (Cause.SHUTDOWN, DIGEST, ("saved-output", None, None)),
        (Cause.TIMED_OUT, "e" * 64, ("failed", "timed_out", NOW)),
        (Cause.STOPPED, DIGEST, ("failed", "stopped", NOW)),
    ],
)
def test_a_late_answer_is_saved_if_it_is_valid_and_only_its_holder_gave_up(cause, named, outcome):
    entry = peer("interrupting", cause=cause, digest=DIGEST)
    turns.save_output(entry, output_naming(named), NOW, may_complete=True)
    assert ending(entry) == outcome
