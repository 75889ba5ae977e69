"""Lost holders and owed results. Nothing here may call the model twice."""

from functools import partial

import pytest

from peerturn import RecipientUnavailable, Runtime, testing
from support.steps import (
    Veto,
    basis,
    failed,
    lose_holder,
    moves,
    outcome,
    owed,
    refused,
    run,
    stage,
    unchanged,
    veto,
)


def test_a_running_turn_whose_holder_is_gone_fails_and_is_not_run_again(scene):
    receipt = scene.ask()
    lose_holder(scene)
    recovery = scene.runtime.recover()
    assert [(turn.key, turn.cause) for turn in recovery.settled] == [
        (receipt.turn_key, "holder_lost")
    ]
    assert recovery.published == recovery.errors == ()
    assert scene.conversation.claim() is None


def test_saved_output_whose_holder_is_gone_becomes_a_result_without_the_model(scene):
    receipt = scene.ask()
    lose_holder(scene, after_saving=True)
    recovery = scene.runtime.recover()
    assert [turn.state for turn in recovery.settled] == ["published"]
    assert [(each.text, each.recovered) for each in recovery.published] == [("It holds.", False)]
    assert moves(scene.runtime.timeline(receipt.request_id)).count("turn.start") == 1


@pytest.mark.parametrize(("saved", "state"), [(False, "failed"), (True, "published")])
def test_a_claim_first_settles_a_turn_whose_holder_is_gone(scene, saved, state):
    receipt, human = scene.ask(), scene.say()
    lose_holder(scene, after_saving=saved)
    assert run(scene).key == human.key
    assert stage(scene, receipt) == state


def test_an_interrupting_turn_ends_when_its_holder_is_gone(scene):
    receipt = scene.ask()
    lose_holder(scene)
    scene.cancel(receipt)
    assert [turn.state for turn in scene.runtime.recover().settled] == ["cancelled"]


def test_a_lost_holders_output_is_checked_like_any_other(scene):
    receipt = scene.ask()
    lose_holder(scene, after_saving=True)
    scene.conversation.revoke("parent-1")
    assert scene.runtime.recover().published == ()
    assert outcome(scene, receipt.turn_key) == ("failed", "grant_revoked")


def test_a_living_holder_keeps_its_turn_however_far_the_clock_jumps(scene, path):
    scene.ask()
    claim = scene.conversation.claim()
    with Runtime(path, clock=lambda: 1e12) as future, unchanged(path):
        assert not future.recover()
        assert not scene.runtime.recover()
    assert claim.finish(testing.answer(claim)).state == "published"


def test_a_lost_result_write_fails_the_turn_and_the_result_is_recovered_beside_it(scene, path):
    receipt = scene.ask()
    vetoed = veto(scene.runtime, "result.create")
    with pytest.raises(Veto):
        run(scene, "Keep it.", decision="defer", reason="Not yet.")
    assert outcome(scene, receipt.turn_key) == ("failed", "result_write_failed")
    vetoed.clear()
    [result] = scene.runtime.recover().published
    assert (result.decision, result.reason, result.text) == ("defer", "Not yet.", "Keep it.")
    view = scene.requester.inspect(receipt.request_id)
    assert (view.stage, view.turn.state, view.result.recovered) == ("published", "failed", True)
    with unchanged(path):
        assert not scene.runtime.recover()


def test_a_claim_shows_its_turn_failed_after_the_result_write_raised(scene):
    scene.ask()
    veto(scene.runtime, "result.create")
    claim = scene.conversation.claim()
    with pytest.raises(Veto):
        claim.finish(testing.answer(claim))
    assert claim.turn.state == "failed"


def test_a_retried_correction_publishes_its_owed_result(scene):
    first = scene.ask()
    arguments = basis(first) | {"brief": testing.brief("Corrected"), "reason": "A typo"}
    revise = partial(scene.requester.revise, first.request_id, "fix", **arguments)
    revise()
    claim = scene.conversation.claim()
    claim.save_output(testing.answer(claim))
    claim.fail("The connection dropped")
    assert revise().stage == "published"
    assert [(each.revision, each.recovered) for each in scene.requester.read()] == [(2, True)]


def test_a_failure_before_saved_output_stays_visible_and_no_retry_reruns_it(scene, path):
    ask = partial(scene.requester.request, "parent-1", scene.recipient, "op-1", testing.brief())
    ask()
    scene.conversation.claim().fail("The provider is down")
    with unchanged(path):
        assert (ask().stage, ask().recovered_result_key) == ("failed", None)
        assert not scene.runtime.recover()
        assert scene.conversation.claim() is None


def test_invalid_saved_output_is_never_owed(scene):
    scene.ask()
    claim = scene.conversation.claim()
    claim.save_output("Not JSON")
    claim.fail("The connection dropped")
    assert not scene.runtime.recover()


def test_output_that_arrives_after_a_failure_is_never_owed(scene):
    scene.ask()
    claim = scene.conversation.claim()
    claim.fail("Timed out")
    assert claim.finish(testing.answer(claim)).state == "failed"
    assert not scene.runtime.recover()


@pytest.mark.parametrize("control", [testing.Scene.revise, testing.Scene.cancel])
def test_a_superseded_or_cancelled_revision_is_owed_nothing(scene, control):
    control(scene, owed(scene))
    assert not scene.runtime.recover()
    assert scene.requester.read() == []


def test_the_owner_can_stop_an_owed_result_for_good(scene):
    receipt, other = owed(scene), owed(scene)
    assert scene.conversation.stop(receipt.turn_key).state == "failed"
    assert [each.request_id for each in scene.runtime.recover().published] == [other.request_id]
    assert scene.requester.inspect(receipt.request_id).blocked_by == "turn_failed"
    assert scene.runtime.verify() == []


def test_one_failure_in_recovery_stops_no_other(scene):
    first, _, stuck, last = owed(scene), failed(scene), owed(scene), owed(scene)

    @scene.runtime.before_commit
    def hook(event, db):
        if event.request_id == stuck.request_id:
            raise Veto("Not this one")

    recovery = scene.runtime.recover()
    assert [each.request_id for each in recovery.published] == [first.request_id, last.request_id]
    assert recovery.errors == (f"{stuck.turn_key}: Veto: Not this one",)
    assert scene.requester.inspect(stuck.request_id).blocked_by == "result_owed"


def test_a_lost_turn_whose_result_cannot_be_written_holds_up_nobody_and_stays_owed(scene):
    receipt, human = scene.ask(), scene.say()
    lose_holder(scene, after_saving=True)
    vetoed = veto(scene.runtime, "result.create")
    assert run(scene).key == human.key
    assert outcome(scene, receipt.turn_key) == ("failed", "result_write_failed")
    vetoed.clear()
    assert [result.recovered for result in scene.runtime.recover().published] == [True]


def test_recovery_never_starts_a_queued_turn(scene):
    _, waiting = owed(scene), scene.ask()
    assert scene.runtime.recover()
    assert stage(scene, waiting) == "queued"


def test_output_refused_at_publication_is_owed_once_the_conversation_is_back(scene, path):
    ask = partial(scene.requester.request, "parent-1", scene.recipient, "op-1", testing.brief())
    ask()
    claim = scene.conversation.claim()
    scene.conversation.disconnect()
    claim.finish(testing.answer(claim))
    with refused(path, RecipientUnavailable):
        ask()
    scene.runtime.connect("session-1", scene.conversation.identity)
    receipt = ask()
    assert (receipt.stage, receipt.turn_state) == ("published", "failed")
    assert (receipt.replayed, receipt.recovered_result_key) == (True, "conclusion")
