"""Pauses, full queues and circles of askers, as rules on their own."""

from itertools import product

import pytest

from peerturn import Cause, testing
from peerturn.machines import Situation
from peerturn.machines.lifecycle import queue
from peerturn.machines.lifecycle.queue import ErasedRun, Failure, Pause, Server
from support.entries import ELIGIBLE, NOW, human, peer


def ended(cause=None):
    entry = human("running")
    if cause:
        entry.move_turn("fail", Situation(cause=cause), NOW, "Down")
    else:
        entry.move_turn("complete", Situation(human=True), NOW)
    return entry


def test_a_pause_keeps_its_reason_until_it_is_resumed_and_its_record_until_an_answer():
    said = Failure(Cause.OUTAGE, "Down")
    paused = Pause(people_first=True).after(ended(Cause.OUTAGE), said, NOW, person_waiting=True)
    assert paused == Pause(3, 15, NOW + 15, "Down", people_first=True)
    assert paused.resumed() == Pause(3, 15, people_first=True)
    assert paused.after(ended(), None, NOW, person_waiting=False) == Pause()
    assert paused.after(ended(), None, NOW, person_waiting=True) == Pause(people_first=True)
    assert Pause().after(ended(), None, NOW, person_waiting=True) == Pause()


@pytest.mark.parametrize("cause", Cause)
def test_only_the_executors_own_failures_count_towards_an_outage(cause):
    counted = {Cause.OUTAGE: 3, Cause.EXECUTOR_ERROR: 1, Cause.TIMED_OUT: 1}.get(cause, 0)
    said = Failure(cause, "Down")
    assert Pause().after(ended(cause), said, NOW, person_waiting=False).failures == counted


def test_an_outage_is_what_the_holder_says_whatever_ended_the_turn():
    said = Failure(Cause.OUTAGE, "x" * 5_000, 60)
    paused = Pause().after(ended(Cause.EXPIRED), said, NOW, person_waiting=False)
    assert paused == Pause(3, 15, NOW + 60, "x" * 4_000)


@pytest.mark.parametrize("said", [None, Failure(Cause.EXECUTOR_ERROR, "Interrupted")])
def test_the_third_failure_pauses_for_a_back_off_with_the_turns_own_detail(said):
    paused = Pause(2).after(ended(Cause.TIMED_OUT), said, NOW, person_waiting=False)
    assert paused == Pause(3, 15, NOW + 15, "Down")


def test_an_erased_run_keeps_its_own_thread_for_a_minute():
    here = testing.identity("here")
    run = ErasedRun.of(human("running", holder="h"), ("codex", "here"), NOW)
    assert (run.key, run.holder) == ("hello", "h")
    assert run.takes(testing.identity("here", operator="another"), NOW + 59)
    assert not run.takes(here, NOW + 60)
    assert not run.takes(testing.identity("there"), NOW)
    assert not run.takes(testing.identity("here", executor="another"), NOW)


def test_only_other_sources_turns_that_are_over_budget_take_no_place():
    over_budget = [(peer(source=1), 2), (peer(source=2), 3), (peer(source=3), 4)]
    assert queue.places_taken(peer(source=1), 10, over_budget) == 3


def test_an_exclusive_holder_shuts_out_the_rest_and_has_its_person_at_the_screen():
    shared, exclusive = Server("shared", exclusive=False), Server("relay", exclusive=True)
    assert (queue.entitled([shared]), queue.is_attended([shared])) == (["shared"], False)
    assert queue.entitled([shared, exclusive]) == ["relay"]
    assert queue.is_attended([shared, exclusive])


def test_in_every_web_of_three_conversations_a_cycle_is_exactly_a_way_back_to_the_asker():
    """Each has a held Turn, and may have asked any of them, itself included."""
    held = {number: human("running", id=number) for number in (1, 2, 3)}
    pairs = list(product(held, repeat=2))
    for chosen in product([False, True], repeat=len(pairs)):
        asks = {pair for pair, is_chosen in zip(pairs, chosen, strict=True) if is_chosen}
        requests = [peer(asked_in=asker, address=asked) for asker, asked in asks]
        waits = {(number, number) for number in held}
        for _ in held:
            waits |= {(a, c) for (a, b), (same, c) in product(waits, asks) if b == same}
        for request in requests:
            found = queue.is_in_cycle(
                request,
                lambda entry: held[entry.address],
                lambda turn, sent=requests: [each for each in sent if each.asked_in == turn.id],
            )
            assert found is ((request.address, request.asked_in) in waits), asks


def test_a_cycle_runs_through_a_request_that_has_started():
    asking, started = human("running", id=1), peer("running", id=2, asked_in=1)
    back = peer(id=3, asked_in=2)
    ahead, asked = {back: asking}, {asking: [started], started: [back]}
    assert queue.is_in_cycle(back, ahead.get, asked.get)


def test_a_queue_is_open_only_if_a_persons_turn_could_start():
    assert queue.is_open(Situation(human=True))
    assert not queue.is_open(Situation(human=True, paused=True))


def test_when_people_go_first_the_oldest_peer_still_goes_if_none_of_them_waits():
    older, newer, typed = peer(id=1), peer(id=2), human(id=3)

    def next_of(*line):
        return queue.next_turn(
            line, lambda entry: Situation(ELIGIBLE, human=not entry.is_peer), people_first=True
        )

    assert next_of(older, newer, typed) is typed
    assert next_of(older, newer) is older
    assert next_of() is None
