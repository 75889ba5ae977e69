"""Sending, correcting and cancelling a request, and retrying each."""

import re

import pytest
from attrs import evolve

from peerturn import (
    GrantRequired,
    InvalidInput,
    Limits,
    OperationConflict,
    QueueFull,
    RequestCancelled,
    Runtime,
    StaleRevision,
    testing,
)
from support.steps import answered, basis, failed, outcome, owed, refused, run, stage, unchanged

BRIEF = testing.brief()


def request(scene, operation_id="op-1", brief=BRIEF):
    return scene.requester.request(scene.parent_request_id, scene.recipient, operation_id, brief)


def revise(scene, receipt, operation_id="fix:1", **changes):
    arguments = basis(receipt) | {"brief": testing.brief("Corrected"), "reason": "A typo"}
    return scene.requester.revise(receipt.request_id, operation_id, **arguments | changes)


def cancel(scene, receipt, operation_id="stop:1", **changes):
    arguments = basis(receipt) | {"reason": "Not needed"}
    return scene.requester.cancel(receipt.request_id, operation_id, **arguments | changes)


def limit(scene, **limits):
    Runtime(scene.runtime.path, limits=Limits(**limits)).close()


def test_a_request_is_stored_whole_with_revision_one_and_its_queued_turn(scene):
    receipt = request(scene)
    assert re.fullmatch("[0-9a-f]{64}", receipt.digest)
    assert (receipt.revision, receipt.stage, receipt.replayed) == (1, "queued", False)
    assert (receipt.turn_key, receipt.turn_state) == (f"peer-{receipt.request_id}", "queued")
    view = scene.requester.inspect(receipt.request_id)
    assert (view.requester, view.recipient) == (scene.requester.ref, scene.recipient)
    assert (view.parent_request_id, view.brief, view.digest) == ("parent-1", BRIEF, receipt.digest)
    assert (view.result, view.results, view.cancellation) == (None, (), None)
    [revision] = view.revisions
    assert (revision.state, revision.reason) == ("admitted", "Original request")
    assert (revision.operation_id, revision.turn) == ("op-1", view.turn)


def test_an_identical_retry_recovers_the_same_request_and_writes_nothing(scene, path):
    first = request(scene)
    with unchanged(path):
        assert request(scene) == evolve(first, replayed=True)


def test_a_retry_compares_briefs_normalised_and_takes_json_mappings(scene):
    first = request(scene)
    padded = dict(reversed(BRIEF.to_json().items())) | {"purpose": f" {BRIEF.purpose}\n"}
    again = request(evolve(scene, recipient=scene.recipient.to_json()), brief=padded)
    assert again == evolve(first, replayed=True)


def test_an_operation_id_with_another_recipient_or_source_is_a_conflict(scene, path):
    request(scene)
    for other in (
        testing.scene(scene.runtime, "session-2"),
        testing.scene(scene.runtime, parent_request_id="parent-2"),
        evolve(scene, recipient=evolve(scene.recipient, identity_sha256="0" * 64)),
        evolve(scene, recipient=evolve(scene.recipient, binding_id="0" * 24)),
        evolve(scene, recipient=evolve(scene.recipient, session_id="session-2")),
    ):
        with refused(path, OperationConflict, "op-1"):
            request(other)


def test_request_operation_ids_are_scoped_to_the_requester(scene):
    colleague = testing.scene(scene.runtime, agent_id="colleague", parent_request_id="parent-2")
    receipts = [request(scene), request(colleague)]
    scene.runtime.end_goal("source-goal")
    receipts.append(request(testing.scene(scene.runtime, parent_request_id="parent-3")))
    assert len({receipt.request_id for receipt in receipts}) == 3


def test_control_operation_ids_are_scoped_to_the_request(scene):
    assert [revise(scene, scene.ask()).replayed for _ in range(2)] == [False, False]
    assert [cancel(scene, scene.ask()).replayed for _ in range(2)] == [False, False]


def test_a_retry_returns_the_current_revisions_receipt(scene, path):
    first = request(scene)
    third = revise(scene, revise(scene, first), "fix:2")
    with unchanged(path):
        assert request(scene) == revise(scene, first) == evolve(third, replayed=True)


def test_a_retry_is_recognised_before_anything_else_is_checked(scene, path):
    first = request(scene)
    second = revise(scene, first)
    cancel(scene, second)
    scene.conversation.disconnect()
    scene.runtime.end_goal("source-goal")
    with unchanged(path):
        retries = [request(scene), revise(scene, first), cancel(scene, second)]
    assert {(each.revision, each.stage, each.replayed) for each in retries} == {
        (2, "cancelled", True)
    }


def test_a_retry_with_nothing_left_to_do_needs_no_grant(scene):
    request(scene)
    scene.conversation.revoke("parent-1")
    assert request(scene).replayed


def test_a_revision_supersedes_a_queued_turn_at_once_and_joins_the_tail(scene):
    first, human = scene.ask(), scene.say()
    second = revise(scene, first)
    assert (second.revision, second.stage, second.replayed) == (2, "queued", False)
    assert second.turn_key == f"peer-{first.request_id}-r2"
    assert outcome(scene, first.turn_key) == ("superseded", None)
    assert [run(scene).key, run(scene).key] == [human.key, second.turn_key]
    assert scene.conversation.claim() is None


def test_each_revision_keeps_its_own_brief_reason_and_digest(scene):
    first = scene.ask()
    second = revise(scene, first, brief=BRIEF, reason=" Once more ")
    third = revise(scene, second, "fix:2", brief=BRIEF, reason="Once more")
    view = scene.requester.inspect(first.request_id)
    assert [(each.revision, each.state, each.stage, each.reason) for each in view.revisions] == [
        (1, "superseded", "superseded", "Original request"),
        (2, "superseded", "superseded", "Once more"),
        (3, "admitted", "queued", "Once more"),
    ]
    assert [each.digest for each in view.revisions] == [first.digest, second.digest, third.digest]
    assert len({first.digest, second.digest, third.digest}) == 3


@pytest.mark.parametrize("reach", [answered, failed, owed])
def test_a_correction_gets_a_new_turn_also_after_a_result_or_a_failure(scene, reach):
    first = reach(scene)
    scene.requester.read()
    ended = scene.runtime.turn(first.turn_key)
    second = revise(scene, first)
    assert run(scene).key == second.turn_key
    assert stage(scene, second) == "published"
    assert scene.runtime.turn(first.turn_key) == ended


@pytest.mark.parametrize("control", [revise, cancel])
def test_a_new_control_on_an_old_basis_is_stale(scene, path, control):
    first = scene.ask()
    second = scene.revise(first)
    for old in (first, evolve(second, digest=first.digest), evolve(second, revision=1)):
        with refused(path, StaleRevision):
            control(scene, old)


@pytest.mark.parametrize("control", [revise, cancel])
def test_cancellation_is_final(scene, path, control):
    receipt = scene.ask()
    scene.cancel(receipt)
    for each in (receipt, evolve(receipt, revision=9)):
        with refused(path, RequestCancelled):
            control(scene, each)


@pytest.mark.parametrize("control", [revise, cancel])
@pytest.mark.parametrize(
    "change", [{"reason": "Other"}, {"expected_revision": 2}, {"expected_digest": "0" * 64}]
)
def test_a_control_id_with_another_reason_or_basis_is_a_conflict(scene, path, control, change):
    receipt = scene.ask()
    control(scene, receipt)
    with refused(path, OperationConflict):
        control(scene, receipt, **change)


def test_a_revise_and_a_cancel_cannot_share_an_id(scene, path):
    first = scene.ask()
    second = revise(scene, first, "one")
    with refused(path, OperationConflict):
        cancel(scene, first, "one", reason="A typo")
    cancel(scene, second, "two")
    with refused(path, OperationConflict):
        revise(scene, second, "two", reason="Not needed")


def test_a_cancel_is_recorded_and_reports_the_turn_that_it_stopped(scene):
    receipt = cancel(scene, scene.ask())
    assert (receipt.stage, receipt.stopped_turn.key) == ("cancelled", receipt.turn_key)
    assert outcome(scene, receipt.turn_key) == ("cancelled", None)
    record = scene.requester.inspect(receipt.request_id).cancellation
    assert (record.operation_id, record.reason) == ("stop:1", "Not needed")


def test_a_cancel_stops_the_requests_unfinished_turns_at_every_revision(scene):
    first = scene.ask()
    claim = scene.conversation.claim()
    second = scene.revise(first)
    assert scene.cancel(second).stopped_turn.key == first.turn_key
    assert claim.should_stop()
    assert outcome(scene, first.turn_key) == ("interrupting", None)
    assert outcome(scene, second.turn_key) == ("cancelled", None)


def test_a_cancel_leaves_published_results_to_be_consumed(scene):
    receipt = answered(scene)
    assert scene.cancel(receipt).stopped_turn is None
    [result] = scene.requester.read()
    assert not result.current
    assert scene.requester.consume(result.request_id, result.key).state == "consumed"
    assert stage(scene, receipt) == "cancelled"


def test_a_request_has_only_so_many_revisions(scene, path):
    limit(scene, revisions=2)
    second = scene.revise(scene.ask())
    with refused(path, InvalidInput, "limit of 2 revisions"):
        scene.revise(second)


def test_a_full_queue_keeps_the_request_pending_until_a_retry_finds_room(scene, path):
    limit(scene, queued_peer_turns=1)
    scene.ask()
    with pytest.raises(QueueFull) as full:
        request(scene)
    view = scene.requester.inspect(full.value.request_id)
    assert (view.stage, view.turn, view.brief) == ("pending", None, BRIEF)
    with refused(path, QueueFull):
        request(scene)
    run(scene)
    human, receipt = scene.say(), request(scene)
    assert (receipt.request_id, receipt.stage, receipt.replayed) == (
        view.request_id,
        "queued",
        True,
    )
    assert [run(scene).key, run(scene).key] == [human.key, receipt.turn_key]


@pytest.mark.parametrize("retry", [revise, lambda scene, _: request(scene)])
def test_a_correction_that_met_a_full_queue_is_admitted_by_either_retry(scene, retry):
    limit(scene, queued_peer_turns=1)
    first = request(scene)
    run(scene)
    scene.ask()
    with pytest.raises(QueueFull):
        revise(scene, first)
    assert stage(scene, first) == "pending"
    run(scene)
    receipt = retry(scene, first)
    assert (receipt.revision, receipt.stage, receipt.replayed) == (2, "queued", True)


def test_a_pending_revision_must_be_eligible_to_be_admitted(scene, path):
    limit(scene, queued_peer_turns=1)
    scene.ask()
    with pytest.raises(QueueFull):
        request(scene)
    run(scene)
    scene.conversation.revoke("parent-1")
    with refused(path, GrantRequired):
        request(scene)


def test_a_pending_request_that_is_cancelled_never_gets_a_turn(scene):
    limit(scene, queued_peer_turns=1)
    scene.ask()
    with pytest.raises(QueueFull) as full:
        request(scene)
    scene.cancel(scene.requester.inspect(full.value.request_id))
    run(scene)
    receipt = request(scene)
    assert (receipt.stage, receipt.turn_key) == ("cancelled", None)


def test_a_correction_takes_the_room_that_its_superseded_turn_leaves(scene):
    limit(scene, queued_peer_turns=1)
    assert scene.revise(scene.ask()).stage == "queued"


def test_the_queue_limit_counts_one_conversations_queued_peers_and_never_refuses_a_human(scene):
    limit(scene, queued_peer_turns=1)
    scene.ask()
    scene.conversation.claim()
    scene.say()
    assert scene.ask().stage == "queued"
    assert scene.say().state == "queued"
    assert testing.scene(scene.runtime, "session-2").ask().stage == "queued"


def test_a_candidate_given_as_the_recipient_is_told_what_to_pass(scene):
    [candidate] = scene.requester.discover("parent-1").recipients
    with pytest.raises(InvalidInput, match=r"is a Candidate\. Pass its \.recipient"):
        scene.requester.request("parent-1", candidate, "op-1", testing.brief())
