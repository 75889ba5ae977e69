"""Faults that have been reported against similar systems."""

import pytest

from peerturn import InputRef, OperationConflict, Runtime, testing
from support.steps import Veto, answered, basis, outcome, refused, run, unchanged, veto

ENDINGS = {
    "published": lambda scene, receipt, claim: None,
    "superseded": lambda scene, receipt, claim: scene.revise(receipt),
    "cancelled": lambda scene, receipt, claim: scene.cancel(receipt),
    "failed": lambda scene, receipt, claim: claim.fail("Timed out"),
}


@pytest.mark.parametrize("final", ENDINGS)
def test_a_late_event_never_overwrites_a_final_state(scene, path, final):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    ENDINGS[final](scene, receipt, claim)
    ended = claim.finish(testing.answer(claim))
    assert ended.state == final
    with unchanged(path):
        assert claim.fail("Late") == ended
        assert claim.save_output(testing.answer(claim)) == ended
        assert claim.publish() == ended
        assert scene.conversation.stop(receipt.turn_key, force=True) == ended
        claim.__exit__(RuntimeError, RuntimeError("Late"), None)


@pytest.mark.parametrize("ahead", [testing.Scene.ask, testing.Scene.say])
def test_cancelling_a_queued_turn_never_stops_the_running_one(scene, ahead):
    ahead(scene)
    queued, human, bystander = scene.ask(), scene.say(), scene.ask()
    claim = scene.conversation.claim()
    scene.cancel(queued)
    scene.conversation.stop(human.key, force=True)
    assert not claim.should_stop()
    assert claim.finish(testing.answer(claim)).state in ("published", "completed")
    assert run(scene).key == bystander.turn_key


@pytest.mark.parametrize(
    "change",
    [
        {"purpose": "Other"},
        {"context": "Other"},
        {"constraints": ["Other"]},
        {"inputs": [InputRef("other.md", "Other")]},
        {"acceptance": ["Other"]},
        {"return_requirement": "Other"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_reused_operation_id_never_silently_drops_new_content(scene, path, change):
    requester, old, new = scene.requester, testing.brief(), testing.brief(**change)
    receipt = requester.request("parent-1", scene.recipient, "op-1", old)
    requester.revise(receipt.request_id, "fix", **basis(receipt), brief=old, reason="Again")
    with refused(path, OperationConflict):
        requester.request("parent-1", scene.recipient, "op-1", new)
    with refused(path, OperationConflict):
        requester.revise(receipt.request_id, "fix", **basis(receipt), brief=new, reason="Again")


def test_a_reused_human_key_never_silently_drops_new_text(scene, path):
    scene.conversation.submit("Deploy it", key="message-1")
    with refused(path, OperationConflict):
        scene.conversation.submit("Do not deploy it", key="message-1")


def test_a_queued_turn_never_starts_on_a_revoked_grant(scene, path):
    receipt = scene.ask()
    with Runtime(path) as owners:
        owners.conversation("session-1").revoke("parent-1")
    assert scene.conversation.claim(turn_key=receipt.turn_key) is None
    assert outcome(scene, receipt.turn_key) == ("failed", "grant_revoked")


CALLS = {
    "grant.create": lambda scene, _: scene.conversation.allow("parent-2"),
    "grant.revoke": lambda scene, _: scene.conversation.revoke("parent-1"),
    "grant.lapse": lambda scene, _: scene.runtime.end_goal("source-goal"),
    "revision.create": lambda scene, _: scene.ask(),
    "revision.admit": lambda scene, _: scene.ask(),
    "revision.supersede": testing.Scene.revise,
    "revision.cancel": testing.Scene.cancel,
    "turn.create": lambda scene, _: scene.say(),
    "turn.supersede": testing.Scene.revise,
    "turn.start": lambda scene, _: scene.conversation.claim(),
    "result.read": lambda scene, _: scene.requester.read(),
    "result.consume": lambda scene, _: scene.requester.consume(
        scene.requester.agenda().items[0].request_id, "conclusion"
    ),
}


@pytest.mark.parametrize("move", CALLS)
def test_a_failing_hook_never_leaves_the_state_changed(scene, path, move):
    scene.requester.open_source("parent-2", "Another")
    answered(scene)
    scene.requester.read()
    answered(scene)
    queued = scene.ask()
    vetoed = veto(scene.runtime, move)
    with refused(path, Veto):
        CALLS[move](scene, queued)
    vetoed.clear()
    seen = scene.runtime.events()
    CALLS[move](scene, queued)
    assert scene.runtime.events(seen[-1].seq)


def test_a_restart_never_reruns_an_answered_message(path):
    def send(scene):
        scene.conversation.submit("Hello", key="hello")
        for operation_id in ("finished", "only-saved"):
            scene.requester.request("parent-1", scene.recipient, operation_id, testing.brief())

    with Runtime(path) as runtime:
        send(scene := testing.scene(runtime))
        run(scene)
        run(scene)
        claim = scene.conversation.claim()
        claim.save_output(testing.answer(claim))
    with Runtime(path) as runtime:
        send(scene := testing.scene(runtime))
        assert scene.conversation.claim() is None
        states = [line.state for line in scene.conversation.transcript()]
    assert states == ["completed", "published", "published"]


def test_reading_never_loses_a_result(scene, path):
    answered(scene, "Keep me")
    first = scene.requester.read()
    assert [result.text for result in first] == ["Keep me"]
    with Runtime(path) as restarted, unchanged(path):
        assert restarted.requester("source-goal", "requester").read() == first
