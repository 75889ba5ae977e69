"""Eligibility is checked when a revision is stored, at start, and at publication."""

import pytest
from attrs import evolve

from peerturn import GrantRequired, RecipientUnavailable, RouteMismatch, SourceUnavailable, testing
from support.steps import add_twin, damage_route, outcome, owed, refused, run, stage, unchanged

# What goes wrong, the caller's error, and the Turn's cause.
LASTING = {
    "source-closed": (
        lambda scene, _: scene.requester.close_source("parent-1"),
        SourceUnavailable,
        "source_unavailable",
    ),
    "goal-ended": (
        lambda scene, _: scene.runtime.end_goal("source-goal"),
        SourceUnavailable,
        "source_unavailable",
    ),
    "route-missing": (damage_route, RouteMismatch, "route_mismatch"),
    "route-disagrees": (
        lambda scene, receipt: damage_route(scene, receipt, "7/7/7"),
        RouteMismatch,
        "route_mismatch",
    ),
    "identity-changed": (
        lambda scene, _: scene.conversation.observe(
            evolve(scene.conversation.identity, audience="public")
        ),
        RecipientUnavailable,
        "recipient_unavailable",
    ),
    "grant-revoked": (
        lambda scene, _: scene.conversation.revoke("parent-1"),
        GrantRequired,
        "grant_revoked",
    ),
}
PASSING = {
    "disconnected": (
        lambda scene, _: scene.conversation.disconnect(),
        RecipientUnavailable,
        "recipient_unavailable",
    ),
    "twin": (lambda scene, _: add_twin(scene), RecipientUnavailable, "recipient_unavailable"),
}
OBSTACLES = LASTING | PASSING


@pytest.mark.parametrize("obstacle", [name for name in OBSTACLES if "route" not in name])
def test_a_request_that_is_not_eligible_is_not_stored(scene, path, obstacle):
    arise, error, _ = OBSTACLES[obstacle]
    arise(scene, None)
    with refused(path, error):
        scene.ask()


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_correction_that_is_not_eligible_supersedes_nothing(scene, path, obstacle):
    arise, error, _ = OBSTACLES[obstacle]
    receipt = scene.ask()
    arise(scene, receipt)
    with refused(path, error):
        scene.revise(receipt)


@pytest.mark.parametrize("obstacle", LASTING)
def test_no_peer_input_reaches_the_model_unless_it_is_eligible_at_start(scene, obstacle):
    arise, _, cause = LASTING[obstacle]
    receipt = scene.ask()
    arise(scene, receipt)
    assert scene.conversation.claim() is None
    turn = scene.runtime.turn(receipt.turn_key)
    assert (turn.state, turn.cause, turn.started_at) == ("failed", cause, None)
    assert turn.detail


@pytest.mark.parametrize("obstacle", [*LASTING, "twin"])
def test_a_peer_turn_that_cannot_run_never_holds_up_a_person(scene, obstacle):
    receipt, human = scene.ask(), scene.say()
    OBSTACLES[obstacle][0](scene, receipt)
    turn = run(scene)
    assert (turn.key, turn.state) == (human.key, "completed")


def test_peer_turns_keep_their_order_while_they_wait_out_a_twin(scene):
    first, second, _ = scene.ask(), scene.ask(), scene.say()
    twin = add_twin(scene)
    run(scene)
    assert scene.conversation.claim() is None
    later = scene.say()
    twin.disconnect()
    assert [run(scene).key for _ in range(3)] == [first.turn_key, second.turn_key, later.key]


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_no_result_is_published_unless_it_is_eligible_at_publication(scene, obstacle):
    arise, _, cause = OBSTACLES[obstacle]
    receipt = scene.ask()
    claim = scene.conversation.claim()
    claim.save_output(testing.answer(claim))
    arise(scene, receipt)
    turn = claim.publish()
    assert (turn.state, turn.cause, turn.output) == ("failed", cause, testing.answer(claim))
    assert scene.runtime.request(receipt.request_id).results == ()


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_no_owed_result_is_recovered_unless_it_is_eligible(scene, path, obstacle):
    receipt = owed(scene)
    OBSTACLES[obstacle][0](scene, receipt)
    with unchanged(path):
        assert not scene.runtime.recover()


def test_a_failing_check_names_the_outcome_before_an_invalid_answer_does(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    scene.conversation.revoke("parent-1")
    claim.finish("Not JSON")
    scene.conversation.allow("parent-1")
    assert not scene.runtime.recover()
    assert outcome(scene, receipt.turn_key) == ("failed", "grant_revoked")


@pytest.mark.parametrize("obstacle", [name for name in OBSTACLES if "route" not in name])
def test_inspect_cancel_read_and_consume_need_no_grant_and_no_live_recipient(scene, obstacle):
    done, _, waiting = scene.ask(), run(scene), scene.ask()
    OBSTACLES[obstacle][0](scene, None)
    assert scene.requester.inspect(waiting.request_id).stage in ("queued", "failed")
    assert scene.cancel(waiting).stage == "cancelled"
    [result] = scene.requester.read()
    scene.requester.consume(result.request_id, result.key)
    assert stage(scene, done) == "consumed"
