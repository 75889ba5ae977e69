"""A revoke is for good, for the work that it found."""

import pytest

from peerturn import GrantRequired, IllegalTransition, Limits, NotFound, QueueFull, Runtime, testing
from support.steps import blocker, failed, moves, outcome, owed, refused, run, stage


def revoke_and_allow(scene):
    scene.conversation.revoke("parent-1")
    scene.conversation.allow("parent-1")


def withheld(scene):
    receipt = scene.ask()
    with scene.conversation.claim() as claim:
        scene.conversation.revoke("parent-1")
        claim.finish(testing.answer(claim, "Private"))
    return receipt


def test_queued_turns_fail_at_once_and_no_others(scene):
    other = testing.scene(scene.runtime, "session-2")
    ours, human, theirs = scene.ask(), scene.say(), other.ask()
    scene.conversation.revoke("parent-1")
    assert outcome(scene, ours.turn_key) == ("failed", "grant_revoked")
    assert outcome(scene, human.key) == outcome(scene, theirs.turn_key) == ("queued", None)


def test_allowing_again_covers_only_revisions_stored_afterwards(scene):
    old = scene.ask()
    revoke_and_allow(scene)
    assert scene.conversation.claim() is None
    assert scene.runtime.request(old.request_id).actions == ("revise",)
    corrected = scene.revise(old)
    assert (run(scene).key, stage(scene, old)) == (corrected.turn_key, "published")


def test_a_pending_revision_is_not_admitted_under_a_later_grant(scene, path):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    scene.ask()
    with pytest.raises(QueueFull) as full:
        scene.requester.request("parent-1", scene.recipient, "op", testing.brief())
    revoke_and_allow(scene)
    with refused(path, GrantRequired, "Revise"):
        scene.requester.request("parent-1", scene.recipient, "op", testing.brief())
    view = scene.runtime.request(full.value.request_id)
    assert (view.blocked_by, view.actions) == ("grant_revoked", ("revise",))


def test_a_running_turns_answer_is_withheld_though_the_grant_is_back_before_it_ends(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    revoke_and_allow(scene)
    assert blocker(scene, receipt) == "grant_revoked"
    assert claim.finish(testing.answer(claim)).cause == "grant_revoked"
    assert blocker(scene, receipt) == "withheld"


def test_an_answer_that_was_owed_is_withheld_too(scene):
    receipt = owed(scene)
    revoke_and_allow(scene)
    assert not scene.runtime.recover()
    assert blocker(scene, receipt) == "withheld"


def test_a_withheld_answer_needs_a_grant_and_then_the_owners_release(scene, path):
    receipt = withheld(scene)
    with refused(path, GrantRequired):
        scene.conversation.release(receipt.request_id)
    scene.conversation.allow("parent-1")
    scene.runtime.recover()
    scene.runtime.prune(2e9)
    assert scene.requester.read() == []
    assert "Private" not in repr(scene.requester.inspect(receipt.request_id))

    result = scene.conversation.release(receipt.request_id)

    assert (result.text, result.recovered) == ("Private", True)
    assert scene.conversation.release(receipt.request_id) == result
    assert [each.text for each in scene.requester.read()] == ["Private"]
    timeline = moves(scene.runtime.timeline(receipt.request_id))
    assert [each for each in timeline if "answer" in each] == [
        "answer.create",
        "answer.withhold",
        "answer.release",
    ]
    assert scene.runtime.verify() == []


@pytest.mark.parametrize("end", ["stop", "cancel", "revise"])
def test_a_withheld_answer_that_is_given_up_cannot_be_released(scene, path, end):
    receipt = withheld(scene)
    scene.conversation.allow("parent-1")
    if end == "stop":
        scene.conversation.stop(receipt.turn_key)
    else:
        getattr(scene, end)(receipt)
    with refused(path, (IllegalTransition, NotFound)):
        scene.conversation.release(receipt.request_id)
    assert "answer.give_up" in moves(scene.runtime.timeline(receipt.request_id))


def test_only_its_own_conversation_can_release_an_answer(scene, path):
    other, receipt = testing.scene(scene.runtime, "session-2"), withheld(scene)
    scene.conversation.allow("parent-1")
    with refused(path, NotFound):
        other.conversation.release(receipt.request_id)


def test_a_dismissed_request_leaves_the_top_of_status_and_can_still_be_revised(scene):
    receipt = failed(scene)
    assert scene.conversation.dismiss(receipt.request_id).dismissed
    assert scene.conversation.dismiss(receipt.request_id).stage == "failed"
    assert not any(scene.runtime.status().conversations[0].counts.values())
    assert scene.runtime.prune(2e9).requests == 0
    assert [item.step for item in scene.requester.agenda().items] == ["revise_peer_request"]
    scene.revise(receipt)
    assert run(scene).state == "published"
    assert scene.runtime.verify() == []


def test_only_a_failed_request_with_nothing_owed_can_be_dismissed(scene, path):
    kept, waiting = owed(scene), scene.ask()
    with refused(path, IllegalTransition, "still to be published"):
        scene.conversation.dismiss(kept.request_id)
    with refused(path, IllegalTransition, "has not failed"):
        scene.conversation.dismiss(waiting.request_id)
    scene.runtime.recover()
    with refused(path, IllegalTransition, "has not failed"):
        scene.conversation.dismiss(kept.request_id)
