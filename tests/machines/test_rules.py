"""The rules on their own, at corners that the API does not reach or does not show."""

from contextlib import suppress

import pytest
from attrs import evolve

from peerturn import IllegalTransition, Limits, OperationConflict, PeerturnError, QueueFull
from peerturn.machines import Cause, Facts, GrantState, Unavailable, progress
from peerturn.machines.lifecycle import requests, turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Turn
from peerturn.machines.values.output import Output

REQUEST_ID, DIGEST = "a" * 64, "d" * 64
ELIGIBLE = Facts(
    cancelled=False,
    current=True,
    source_open=True,
    route_intact=True,
    identity_matches=True,
    unavailable=None,
    grant=GrantState.ALLOWED,
)
REVOKED = evolve(ELIGIBLE, grant=GrantState.REVOKED)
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
    requests.create(entry := new(), ELIGIBLE)
    return entry


def queued():
    requests.admit(entry := pending(), Limits(), 0, 1.0)
    return entry


def running():
    turns.start(entry := queued(), "holder", 2.0)
    return entry


def saved():
    turns.save_output(entry := running(), 3.0)
    return entry


def stopping():
    turns.stop(entry := running(), force=False, now=3.0)
    return entry


def owed():
    turns.publish(entry := saved(), REVOKED, VALID, 4.0)
    return entry


def published():
    turns.publish(entry := saved(), ELIGIBLE, VALID, 4.0)
    return entry


def human():
    turns.start(entry := turns.submit("s", "hello", "Hello", 1.0), "holder", 2.0)
    return entry


def human_stopping():
    turns.stop(entry := human(), force=False, now=3.0)
    return entry


def basis(entry):
    return requests.Basis.of(entry)


# The entry that each point sees, its rule, and the move that a failing check must prevent.
POINTS = {
    "request": (new, requests.create, ("revision", "create")),
    "retry": (owed, lambda entry, facts: requests.resume(entry, facts, NOW), ("result", "create")),
    "start": (
        queued,
        lambda entry, facts: turns.screen(entry, facts, NOW) and turns.start(entry, "holder", NOW),
        ("turn", "start"),
    ),
    "publication": (
        saved,
        lambda entry, facts: turns.publish(entry, facts, VALID, NOW),
        ("result", "create"),
    ),
    "recovery": (owed, lambda entry, facts: turns.recover(entry, facts, NOW), ("result", "create")),
}
FAILING = {
    "cancelled": True,
    "current": False,
    "source_open": False,
    "route_intact": False,
    "identity_matches": False,
    "unavailable": Unavailable.TWIN,
    "grant": None,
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
    turns.fail(entry, Cause.EXECUTOR_ERROR, "Down", None, NOW)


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
        (queued, lambda entry: requests.cancel([entry], basis(entry), NOW), "cancelled", None),
        (running, give_up, "failed", "Down"),
        (running, lambda entry: turns.stop(entry, force=True, now=NOW), "failed", STOPPED),
        (stopping, give_up, "failed", STOPPED),
        (stopping, lambda entry: turns.save_output(entry, NOW), "failed", STOPPED),
        (stopping, lambda entry: turns.publish_nothing(entry, NOW), "failed", STOPPED),
        (saved, lambda entry: turns.publish(entry, ELIGIBLE, VALID, NOW), "published", None),
        (
            saved,
            lambda entry: turns.publish(entry, evolve(ELIGIBLE, current=False), VALID, NOW),
            "superseded",
            None,
        ),
        (
            saved,
            lambda entry: turns.publish(entry, ELIGIBLE, INVALID, NOW),
            "failed",
            turns.fault(new(), INVALID),
        ),
        (human, lambda entry: turns.complete(entry, VALID, NOW), "completed", None),
        (human_stopping, lambda entry: turns.complete(entry, VALID, NOW), "cancelled", STOPPED),
    ],
)
def test_however_a_turn_ends_it_says_when_and_why_and_has_no_holder(make, rule, state, detail):
    rule(entry := make())
    assert (entry.turn_state, entry.detail) == (state, detail)
    assert (entry.ended_at, entry.holder) == (NOW, None)


def test_a_holder_interrupts_only_a_model_that_is_still_running():
    turns.interrupt(slow := running(), "Too slow", 3.0)
    assert turns.should_stop(slow)
    turns.save_output(slow, NOW)
    assert (slow.turn_state, slow.cause, slow.detail) == ("failed", "executor_error", "Too slow")
    turns.interrupt(in_time := saved(), "Too slow", NOW)
    assert in_time.turn_state == "saved-output"


def test_stopping_a_failed_turn_withholds_its_owed_result_and_changes_nothing_else():
    stop(entry := owed())
    turns.recover(entry, ELIGIBLE, NOW)
    assert (entry.result_state, entry.cause, entry.ended_at) == (None, "grant_revoked", 4.0)


def test_a_failures_detail_is_cut_to_4000_bytes():
    turns.fail(entry := running(), Cause.EXECUTOR_ERROR, "é" * 3_000, None, NOW)
    assert entry.detail == "é" * 2_000


def test_a_turn_names_its_conversation_and_only_a_peers_names_a_revision():
    peer, person = Turn.of(running()), Turn.of(human())
    assert (peer.session_id, peer.request_id, peer.revision) == ("s", REQUEST_ID, 1)
    assert (person.session_id, person.request_id, person.revision) == ("s", None, None)


def test_a_requester_is_told_why_a_check_failed_and_not_what_an_executor_said():
    give_up(crashed := running())
    assert Turn.for_requester(crashed).detail is None
    assert "no grant" in Turn.for_requester(owed()).detail


def test_a_request_with_a_result_needs_no_grant_to_move_on():
    queue = progress.Queue(None, holder_lost=False, count_peer_turns=lambda: 0)
    assert progress.of_request(published(), REVOKED, queue, Limits()).actions == ("read",)


def test_waiting_makes_sense_only_while_a_turn_is_under_way():
    in_flight = [stage for stage in progress.Stage if stage.in_flight]
    assert in_flight == ["queued", "running", "saved-output"]


def test_work_is_finished_only_when_nobody_waits_for_it_and_no_answer_would_be_lost():
    assert not any(make().finished for make in (pending, queued, saved, owed, published))
    requests.cancel([cancelled := queued()], basis(cancelled), NOW)
    turns.complete(completed := human(), VALID, NOW)
    requests.abandon(abandoned := owed())
    assert (cancelled.finished, completed.finished, abandoned.finished) == (True, True, False)


def test_an_entry_is_in_the_lane_of_what_it_waits_for():
    give_up(failed := running())
    requests.cancel([cancelled := queued()], basis(cancelled), NOW)
    turns.complete(completed := human(), VALID, NOW)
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
    with pytest.raises(IllegalTransition, match=r"save_output a human turn that is running.*compl"):
        turns.save_output(human(), NOW)


def test_other_output_a_second_time_is_told_that_the_first_is_kept():
    with pytest.raises(OperationConflict, match="it is kept"):
        turns.resave(VALID, INVALID)


def test_a_full_queue_names_the_request_that_was_kept():
    assert f"{REQUEST_ID} is kept as pending" in str(QueueFull(REQUEST_ID))
