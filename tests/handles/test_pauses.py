"""An outage pauses a queue, and does not burn it."""

import time
from asyncio import CancelledError

import pytest

from peerturn import Outage, Runtime, Worker, testing
from support.steps import blocker, outcome, run


def fail_next(scene):
    return scene.conversation.claim().fail("Down")


def paused_for(scene, clock):
    until = scene.runtime.status().conversations[0].paused_until
    return until and until - clock.now


def test_the_turn_that_meets_an_outage_fails_and_the_rest_wait_for_retry_after(timed, clock, path):
    first, second = timed.ask(), timed.ask()
    timed.conversation.claim().outage("Rate limited", retry_after=60)

    assert outcome(timed, first.turn_key) == ("failed", "outage")
    view = timed.runtime.request(second.request_id)
    assert (view.blocked_by, view.blocked_detail) == ("paused", "Rate limited")
    assert (view.blocked_until, view.actions) == (clock.now + 60, ("resume", "work"))
    clock.now += 59
    with Runtime(path, clock=clock) as other:
        assert other.conversation("session-1").claim() is None
    clock.now += 1
    assert run(timed).key == second.turn_key


def test_a_requester_is_not_told_the_executors_words(timed):
    first, second = timed.ask(), timed.ask()
    timed.conversation.claim().outage("The key sk-123 is revoked")
    seen = [timed.requester.inspect(each.request_id) for each in (first, second)]
    assert "sk-123" not in repr([seen, timed.requester.agenda()])


def test_three_failures_in_a_row_count_as_an_outage_and_an_answer_starts_the_count_anew(timed):
    receipts = [timed.ask() for _ in range(7)]
    fail_next(timed), fail_next(timed), run(timed), fail_next(timed), fail_next(timed)
    assert blocker(timed, receipts[5]) is None
    fail_next(timed)
    assert blocker(timed, receipts[6]) == "paused"


def test_a_failure_that_is_reported_twice_counts_once(timed, clock):
    timed.ask()
    claim = timed.conversation.claim()
    for _ in range(3):
        claim.fail("Down")
    assert paused_for(timed, clock) is None


def test_the_back_off_doubles_up_to_a_quarter_of_an_hour_at_one_turn_each(timed, clock):
    for _ in range(9):
        timed.ask()
    timed.conversation.claim().outage("Down")
    pauses = []
    for _ in range(8):
        pauses.append(paused_for(timed, clock))
        clock.now += pauses[-1]
        fail_next(timed)
    assert pauses == [15, 30, 60, 120, 240, 480, 900, 900]


def test_no_pause_is_longer_than_a_week(timed, clock):
    timed.ask()
    timed.conversation.claim().outage("Down", float("inf"))
    assert paused_for(timed, clock) == 7 * 86_400


def test_the_owner_can_end_a_pause(timed):
    _, second = timed.ask(), timed.ask()
    timed.conversation.claim().outage("Down")
    timed.conversation.resume()
    assert run(timed).key == second.turn_key


def test_new_input_ends_a_pause_and_a_persons_turns_go_first_in_order(timed):
    _, peer, earlier = timed.ask(), timed.ask(), timed.say()
    timed.conversation.claim().outage("Down")
    assert timed.conversation.claim() is None
    later = timed.say()
    assert timed.runtime.request(peer.request_id).turn_ahead == earlier.key
    assert [run(timed).key for _ in range(3)] == [earlier.key, later.key, peer.turn_key]

    peer, person = timed.ask(), timed.say()
    assert [run(timed).key for _ in range(2)] == [peer.turn_key, person.key]


def test_a_pause_holds_up_no_other_conversation(timed):
    other = testing.scene(timed.runtime, "session-2")
    timed.ask(), other.ask()
    timed.conversation.claim().outage("Down")
    assert run(other).state == "published"


def test_no_pause_holds_up_a_person_who_is_at_the_screen_of_an_exclusive_worker(timed):
    _, peer, person = timed.ask(), timed.ask(), timed.say()
    model = testing.ScriptedExecutor(Outage("Down"))
    Worker(timed.runtime, model, sessions=["session-1"], exclusive=True).drain()
    assert (outcome(timed, person.key)[0], outcome(timed, peer.turn_key)[0]) == (
        "completed",
        "published",
    )


def test_people_go_first_only_until_none_is_waiting(timed):
    timed.ask()
    timed.conversation.claim().outage("Down")
    timed.say(), run(timed)
    peer, person = timed.ask(), timed.say()
    assert [run(timed).key, run(timed).key] == [peer.turn_key, person.key]


def test_cancelled_tasks_are_no_outage(timed, clock):
    for _ in range(3):
        key = timed.say().key
        with pytest.raises(CancelledError), timed.conversation.claim():
            raise CancelledError
    assert (outcome(timed, key), paused_for(timed, clock)) == (("failed", "shutdown"), None)


@pytest.mark.parametrize(
    ("stopped_by", "ends_as"),
    [
        ("deadline", ("failed", "expired")),
        ("cancel", ("cancelled", None)),
        ("owner", ("failed", "stopped")),
    ],
)
def test_an_outage_pauses_the_queue_though_its_turn_was_being_stopped(
    timed, clock, stopped_by, ends_as
):
    brief = testing.brief()
    first = timed.requester.request("parent-1", timed.recipient, "op", brief, expires_in=5)
    second, claim = timed.ask(), timed.conversation.claim()
    if stopped_by == "deadline":
        clock.now += 5
    elif stopped_by == "cancel":
        timed.cancel(first)
    else:
        timed.conversation.stop(first.turn_key)
    claim.outage("Rate limited", retry_after=600)
    assert (outcome(timed, first.turn_key), paused_for(timed, clock)) == (ends_as, 600)
    assert timed.runtime.request(second.request_id).blocked_detail == "Rate limited"


def test_an_executor_that_retries_its_provider_until_the_timeout_burns_one_turn(timed, clock):
    def retry_until_stopped(claim):
        while not claim.should_stop():
            time.sleep(0.005)
        raise Outage("Still rate limited", retry_after=600)

    first, second = timed.ask(), timed.ask()
    model = testing.ScriptedExecutor(retry_until_stopped)
    assert Worker(timed.runtime, model, turn_timeout=0.05).drain() == 1
    assert outcome(timed, first.turn_key) == ("failed", "timed_out")
    assert (blocker(timed, second), paused_for(timed, clock)) == ("paused", 600)
