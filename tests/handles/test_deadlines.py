"""Past its deadline a revision never starts, or is interrupted, and fails as expired."""

import pytest

from peerturn import Expired, Limits, QueueFull, Runtime, testing
from support.steps import basis, blocker, outcome, refused, run

EXPIRED = "failed", "expired"


def ask(scene, seconds=60):
    brief = testing.brief()
    return scene.requester.request("parent-1", scene.recipient, "op", brief, expires_in=seconds)


def test_it_runs_until_the_last_moment_and_its_result_outlives_the_deadline(timed, clock):
    receipt = ask(timed)
    clock.now += 59.9
    assert run(timed).state == "published"
    clock.now += 1
    assert not timed.runtime.recover()
    assert timed.requester.read()[0].request_id == receipt.request_id


def test_it_never_starts_after_it_even_in_another_runtime_and_a_retry_does_not_move_it(
    timed, clock, path
):
    receipt, person = ask(timed), timed.say()
    clock.now += 30
    ask(timed, 600)
    clock.now += 30
    assert blocker(timed, receipt) == "expired"
    with Runtime(path, clock=clock) as other:
        assert other.conversation("session-1").claim().turn.key == person.key
    assert outcome(timed, receipt.turn_key) == EXPIRED


def test_recover_and_wait_each_notice_it_with_no_worker(timed, clock):
    receipt = ask(timed)
    timed.conversation.disconnect()
    clock.now += 60
    assert timed.requester.wait(receipt.request_id, timeout=0).turn.cause == "expired"

    timed.runtime.connect("session-1", timed.conversation.identity)
    again = {"brief": testing.brief(), "reason": "More time", "expires_in": 5}
    second = timed.requester.revise(receipt.request_id, "again", **basis(receipt), **again)
    assert not timed.runtime.recover()
    clock.now += 5
    assert [turn.key for turn in timed.runtime.recover().settled] == [second.turn_key]
    assert not timed.runtime.recover()


@pytest.mark.parametrize("noticed", [True, False])
def test_a_running_turn_is_told_to_stop_and_its_answer_is_discarded(timed, clock, noticed):
    receipt = ask(timed)
    claim = timed.conversation.claim()
    clock.now += 60
    if noticed:
        assert timed.runtime.recover().settled[0].state == "interrupting"
    assert claim.should_stop()
    claim.finish(testing.answer(claim))
    timed.runtime.recover()
    assert (outcome(timed, receipt.turn_key), timed.requester.read()) == (EXPIRED, [])
    assert timed.runtime.verify() == []


def test_an_answer_that_is_still_owed_is_given_up(timed, clock):
    receipt = ask(timed)
    claim = timed.conversation.claim()
    claim.save_output(testing.answer(claim))
    claim.fail("The line dropped")
    clock.now += 60
    timed.runtime.recover()
    assert timed.runtime.request(receipt.request_id).answer_state == "given-up"


def test_a_pending_revision_is_not_admitted_after_it(timed, clock, path):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    timed.ask()
    with pytest.raises(QueueFull) as full:
        ask(timed)
    run(timed)
    clock.now += 60
    with refused(path, Expired, "Revise"):
        ask(timed)
    view = timed.requester.inspect(full.value.request_id)
    assert (view.blocked_by, view.actions) == ("expired", ("revise",))


def test_it_ends_a_wait_though_the_turns_holder_has_died(timed, clock, path):
    receipt = ask(timed)
    with Runtime(path, clock=clock) as other:
        other.conversation("session-1").claim()
    clock.now += 60
    assert timed.requester.wait(receipt.request_id, timeout=0).turn.cause == "expired"


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("says_so", [False, True])
def test_a_holder_that_gives_up_after_it_has_not_failed_and_pauses_nothing(
    timed, clock, saved, says_so
):
    for number in range(3):
        brief = testing.brief()
        timed.requester.request("parent-1", timed.recipient, f"op-{number}", brief, expires_in=60)
        with timed.conversation.claim() as claim:
            if saved:
                claim.save_output(testing.answer(claim))
            clock.now += 60
            assert claim.should_stop()
            if says_so:
                claim.fail("It was told to stop")
        assert outcome(timed, claim.turn.key) == EXPIRED
    assert blocker(timed, timed.ask()) is None
    assert (timed.requester.read(), timed.runtime.verify()) == ([], [])


def test_the_next_claim_settles_a_lost_turn_after_it_as_recover_would(timed, clock, path):
    receipt = ask(timed)
    with Runtime(path, clock=clock) as other:
        other.conversation("session-1").claim()
    clock.now += 60
    assert timed.conversation.claim() is None
    assert outcome(timed, receipt.turn_key) == EXPIRED


def test_a_turn_that_is_past_it_takes_no_place_in_the_queue(timed, clock, path):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    overdue = ask(timed)
    clock.now += 59.9
    with pytest.raises(QueueFull) as full:
        timed.ask()
    clock.now += 0.2
    assert blocker(timed, full.value) == "not_admitted"
    admitted = timed.ask()
    with pytest.raises(QueueFull):
        timed.ask()
    assert run(timed).key == admitted.turn_key
    assert (outcome(timed, overdue.turn_key), timed.runtime.verify()) == (EXPIRED, [])


def test_a_turn_that_is_past_it_and_over_budget_frees_only_one_place(timed, clock, path):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    other = testing.scene(timed.runtime, parent_request_id="parent-2")
    timed.conversation.allow("parent-1", turns_per_hour=1)
    timed.ask(), run(timed), ask(timed)
    clock.now += 60
    assert other.ask().stage == "queued"
    with pytest.raises(QueueFull):
        other.ask()
