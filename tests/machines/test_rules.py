"""The rules on their own, at corners that the API does not reach or does not show."""

from contextlib import suppress

import pytest
from attrs import evolve

from peerturn import IllegalTransition, Limits, OperationConflict, PeerturnError, QueueFull
from peerturn.machines import Cause, Situation, Unavailable, progress
from peerturn.machines.lifecycle import answers, requests, turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Turn
from peerturn.machines.values.output import Output
from support.entries import ELIGIBLE, REVOKED, peer

REQUEST_ID, DIGEST = "a" * 64, "d" * 64
VALID = Output.keep(
    '{"decision": "adopt", "reason": "Yes", "text": "Done", "request_revision": 1, '
    f'"request_digest": "{DIGEST}"}}',
    1_000,
)
INVALID = Output.keep("Done", 1_000)
NOW = 9.0
STOPPED = "The owner stopped it."


def new():
    return Entry(key=f"peer-{REQUEST_ID}", session_id="s", message="Ask", revision=1, digest=DIGEST)


def pending():
    requests.create(entry := new(), ELIGIBLE, None, 1.0)
    return entry


def queued():
    requests.admit(entry := pending(), ELIGIBLE, Limits(), 0, 1.0)
    return entry


def start(entry, facts=None):
    situation = Situation(facts, human=not entry.is_peer)
    turns.start(entry, situation, "holder", 1, 2.0, observed=False)
    return entry


def publish(entry, facts, output=VALID, now=NOW):
    turns.publish(entry, facts, answers.judge(entry, output), None, now)
    return entry


def finish(entry, now=NOW):
    turns.save_output(entry, VALID, now, may_complete=True)
    return entry


def cancel(entry):
    requests.cancel([entry], ELIGIBLE, basis(entry), NOW)
    return entry


def running():
    return start(queued(), ELIGIBLE)


def saved():
    return finish(running(), 3.0)


def stopping():
    turns.stop(entry := running(), force=False, now=3.0)
    return entry


def owed():
    return publish(saved(), evolve(ELIGIBLE, identity_matches=False), now=4.0)


def withheld():
    return publish(saved(), REVOKED, now=4.0)


def published():
    return publish(saved(), ELIGIBLE, now=4.0)


def human():
    return start(turns.submit("s", "hello", "Hello", 1.0, has_data=False))


def human_stopping():
    turns.stop(entry := human(), force=False, now=3.0)
    return entry


def basis(entry):
    return requests.Basis.of(entry)


# The entry that each point sees, its rule, and the move that a failing check must prevent.
POINTS = {
    "request": (
        new,
        lambda entry, facts: requests.create(entry, facts, None, NOW),
        ("revision", "create"),
    ),
    "retry": (owed, lambda entry, facts: requests.resume(entry, facts, NOW), ("result", "create")),
    "start": (queued, start, ("turn", "start")),
    "publication": (saved, publish, ("result", "create")),
    "recovery": (
        owed,
        lambda entry, facts: answers.recover(entry, facts, NOW),
        ("result", "create"),
    ),
}
FAILING = {
    "cancelled": True,
    "current": False,
    "source_open": False,
    "route_intact": False,
    "identity_matches": False,
    "unavailable": Unavailable.TWIN,
    "grant": None,
    "revoked_since": True,
    "expired": True,
}


@pytest.mark.parametrize("check", FAILING)
@pytest.mark.parametrize("point", POINTS)
def test_a_rule_trusts_no_earlier_rule_to_have_checked(point, check):
    make, rule, move = POINTS[point]
    passed, refused = make(), make()
    rule(passed, ELIGIBLE)
    with suppress(PeerturnError):
        rule(refused, evolve(ELIGIBLE, **{check: FAILING[check]}))
    assert move in [each[:2] for each in passed.moves]
    assert move not in [each[:2] for each in refused.moves]


def stop(entry):
    turns.stop(entry, force=False, now=NOW)


def give_up(entry):
    turns.fail(entry, Cause.EXECUTOR_ERROR, "Down", NOW)


@pytest.mark.parametrize(
    ("make", "rule", "state", "detail"),
    [
        (queued, stop, "failed", STOPPED),
        (
            queued,
            lambda entry: turns.screen(entry, evolve(ELIGIBLE, current=False), NOW),
            "superseded",
            None,
        ),
        (
            queued,
            lambda entry: requests.supersede(entry, ELIGIBLE, basis(entry), Limits(), NOW),
            "superseded",
            None,
        ),
        (queued, cancel, "cancelled", None),
        (running, give_up, "failed", "Down"),
        (running, lambda entry: turns.stop(entry, force=True, now=NOW), "failed", STOPPED),
        (stopping, give_up, "failed", STOPPED),
        (stopping, finish, "failed", STOPPED),
        (stopping, lambda entry: turns.publish_nothing(entry, NOW), "failed", STOPPED),
        (saved, lambda entry: publish(entry, ELIGIBLE), "published", None),
        (
            saved,
            lambda entry: publish(entry, evolve(ELIGIBLE, current=False)),
            "superseded",
            None,
        ),
        (
            saved,
            lambda entry: publish(entry, ELIGIBLE, INVALID),
            "failed",
            answers.judge(new(), INVALID).fault,
        ),
        (human, finish, "completed", None),
        (human_stopping, finish, "cancelled", STOPPED),
    ],
)
def test_however_a_turn_ends_it_says_when_and_why_and_has_no_holder(make, rule, state, detail):
    rule(entry := make())
    assert (entry.turn_state, entry.detail) == (state, detail)
    assert (entry.ended_at, entry.holder) == (NOW, None)


def test_a_holder_interrupts_only_a_model_that_is_still_running():
    turns.interrupt(slow := running(), Cause.TIMED_OUT, "Too slow", 3.0)
    assert turns.should_stop(slow, 3.0)
    turns.save_output(slow, INVALID, NOW, may_complete=True)
    assert (slow.turn_state, slow.cause, slow.detail) == ("failed", "timed_out", "Too slow")
    turns.interrupt(in_time := saved(), Cause.TIMED_OUT, "Too slow", NOW)
    assert in_time.turn_state == "saved-output"


def test_stopping_a_failed_turn_gives_up_its_answer_and_changes_nothing_else():
    stop(entry := owed())
    answers.recover(entry, ELIGIBLE, NOW)
    assert (entry.result_state, entry.cause, entry.ended_at) == (None, "recipient_unavailable", 4.0)


def test_a_failures_detail_is_cut_to_4000_bytes():
    turns.fail(entry := running(), Cause.EXECUTOR_ERROR, "é" * 3_000, NOW)
    assert entry.detail == "é" * 2_000


def test_a_turn_names_its_conversation_and_only_a_peers_names_a_revision():
    peer, person = Turn.of(running()), Turn.of(human())
    assert (peer.session_id, peer.request_id, peer.revision) == ("s", REQUEST_ID, 1)
    assert (person.session_id, person.request_id, person.revision) == ("s", None, None)


def test_a_requester_is_told_why_a_check_failed_and_not_what_an_executor_said():
    give_up(crashed := running())
    assert Turn.for_requester(crashed).detail is None
    assert "no grant" in Turn.for_requester(withheld()).detail


def test_a_request_with_a_result_needs_no_grant_to_move_on():
    assert progress.of_request(published(), REVOKED, None, Limits()).actions == ("read",)


def test_waiting_makes_sense_only_while_a_turn_is_under_way():
    in_flight = [stage for stage in progress.Stage if stage.in_flight]
    assert in_flight == ["queued", "running", "saved-output"]


def test_work_is_finished_only_when_nobody_waits_for_it_and_no_answer_would_be_lost():
    assert not any(make().finished for make in (pending, queued, saved, owed, withheld, published))
    cancel(cancelled := queued())
    finish(completed := human())
    requests.abandon(abandoned := owed())
    assert (cancelled.finished, completed.finished, abandoned.finished) == (True, True, False)


def test_an_entry_is_in_the_lane_of_what_it_waits_for():
    give_up(failed := running())
    cancel(cancelled := queued())
    finish(completed := human())
    lanes = [entry.lane for entry in (owed(), failed, cancelled, completed)]
    assert lanes == ["owed", "failed", "dropped", None]


def test_a_grants_move_says_where_it_came_from(scene):
    scene.conversation.revoke("parent-1")
    event = scene.runtime.events()[-1]
    assert (event.source, event.trigger, event.dest) == ("allowed", "revoke", "revoked")


def test_discovery_says_why_a_grant_leads_nowhere(scene):
    scene.conversation.observe(evolve(scene.conversation.identity, operator="another"))
    [changed] = scene.requester.discover("parent-1").unavailable_reasons
    scene.conversation.disconnect()
    [disconnected] = scene.requester.discover("parent-1").unavailable_reasons
    assert "identity has changed" in changed
    assert "disconnected" in disconnected


def test_a_human_turn_refuses_to_save_output_and_says_what_it_can_do():
    with pytest.raises(IllegalTransition, match="a human Turn, which is finished in one step"):
        turns.save_output(human(), VALID, NOW, may_complete=False)


def test_other_output_a_second_time_is_told_that_the_first_is_kept():
    with pytest.raises(OperationConflict, match="it is kept"):
        turns.resave(VALID, INVALID)


def test_a_full_queue_names_the_request_that_was_kept():
    assert f"{REQUEST_ID} is kept as pending" in str(QueueFull(REQUEST_ID))


@pytest.mark.parametrize(("deadline", "cause"), [(NOW, "expired"), (NOW + 1, "executor_error")])
def test_a_holder_that_gives_up_after_the_deadline_ends_the_turn_as_expired(deadline, cause):
    entry = running()
    entry.expires_at = deadline
    give_up(entry)
    assert (entry.turn_state, entry.cause, entry.ended_at) == ("failed", cause, NOW)


def test_a_late_report_on_a_turn_that_has_ended_moves_nothing_even_after_the_deadline():
    entry = peer("failed", "owed", expires_at=NOW)
    give_up(entry)
    assert entry.moves == []
