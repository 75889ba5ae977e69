"""Agents cannot run up a bill, or wait on each other for ever."""

import pytest

from peerturn import Limits, QueueFull, Runtime, testing
from support.steps import blocker, run


def test_past_its_budget_a_grants_turns_wait_until_the_hour_has_passed(timed, clock):
    timed.conversation.allow("parent-1", turns_per_hour=2)
    *_, third, fourth = [timed.ask() for _ in range(4)]
    began = clock.now
    run(timed)
    clock.now += 600
    run(timed)

    assert timed.conversation.claim() is None
    view = timed.requester.inspect(third.request_id)
    assert (view.blocked_by, view.blocked_until) == ("over_budget", began + 3_600)
    [grant] = timed.conversation.grants()
    assert (grant.turns_per_hour, grant.turns_spent) == (2, 2)
    clock.now = began + 3_600
    assert run(timed).key == third.turn_key
    assert timed.requester.inspect(fourth.request_id).blocked_until == began + 4_200


def test_people_and_other_sources_pass_a_turn_that_is_over_budget(timed):
    other = testing.scene(timed.runtime, parent_request_id="parent-2")
    timed.conversation.allow("parent-1", turns_per_hour=1)
    timed.ask(), run(timed), timed.ask()
    person, theirs = timed.say(), other.ask()
    assert timed.runtime.item(person.key).blocked_by is None
    assert [run(timed).key, run(timed).key] == [person.key, theirs.turn_key]


def test_allowing_again_sets_the_budget_anew_and_a_revoke_does_not_refill_it(timed):
    timed.conversation.allow("parent-1", turns_per_hour=1)
    timed.ask(), run(timed)
    timed.conversation.revoke("parent-1")
    timed.conversation.allow("parent-1", turns_per_hour=1)
    assert blocker(timed, timed.ask()) == "over_budget"
    timed.conversation.allow("parent-1", turns_per_hour=2)
    assert run(timed).state == "published"


def asks(runtime, speaker, listener):
    """A scene in which the agent of one conversation may ask another."""
    names = {"agent_id": speaker, "parent_request_id": f"{speaker}-{listener}"}
    runtime.register("source-goal", speaker, session_id=speaker)
    return testing.scene(runtime, listener, **names)


def begin_a_turn(scene):
    scene.say()
    return scene.conversation.claim()


@pytest.mark.parametrize("ring", ["a", "ab", "abc"])
def test_the_request_that_closes_a_ring_of_waiting_turns_is_blocked_by_a_cycle(runtime, ring):
    scenes = [asks(runtime, *pair) for pair in zip(ring, ring[1:] + ring[0], strict=True)]
    claims = [begin_a_turn(scene) for scene in scenes]
    for scene in scenes[:-1]:
        assert blocker(scene, scene.ask()) == "turn_ahead"

    closing = scenes[-1].ask()

    assert scenes[-1].requester.wait(closing.request_id, timeout=None).blocked_by == "cycle"
    for claim in claims:
        claim.finish("I will look later.")
    assert run(scenes[-1]).key == closing.turn_key


def test_asking_back_the_turn_that_asked_is_a_cycle_and_the_first_asker_goes_on_waiting(runtime):
    there, back = asks(runtime, "a", "b"), asks(runtime, "b", "a")
    begin_a_turn(back)
    first = there.ask()
    there.conversation.claim()
    assert blocker(back, back.ask()) == "cycle"
    with pytest.raises(TimeoutError):
        there.requester.wait(first.request_id, timeout=0)


def test_a_request_from_an_earlier_turn_closes_no_ring_until_it_is_asked_again(runtime):
    there, back = asks(runtime, "a", "b"), asks(runtime, "b", "a")
    begin_a_turn(there)
    with begin_a_turn(back) as claim:
        there.requester.request("a-b", there.recipient, "op", testing.brief())
        claim.finish("Asked")
    begin_a_turn(back)
    reply = back.ask()
    assert blocker(back, reply) == "turn_ahead"
    there.requester.request("a-b", there.recipient, "op", testing.brief())
    assert blocker(back, reply) == "cycle"


def test_waiting_in_a_later_turn_for_an_earlier_request_closes_a_ring_too(runtime):
    there, back = asks(runtime, "a", "b"), asks(runtime, "b", "a")
    begin_a_turn(there)
    first = there.ask()
    begin_a_turn(back)
    back.ask()
    assert there.requester.wait(first.request_id, timeout=0).blocked_by == "cycle"


def test_a_request_behind_a_queue_that_its_budget_holds_up_is_told_so(timed, path):
    timed.conversation.allow("parent-1", turns_per_hour=1)
    timed.ask(), run(timed)
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    timed.ask()
    with pytest.raises(QueueFull) as full:
        timed.ask()
    view = timed.requester.inspect(full.value.request_id)
    assert (view.blocked_by, view.actions) == ("queue_full", ("raise_budget", "work", "retry"))


def test_turns_that_are_over_budget_fill_the_queue_only_for_their_own_source(timed, path):
    Runtime(path, limits=Limits(queued_peer_turns=2)).close()
    other = testing.scene(timed.runtime, parent_request_id="parent-2")
    timed.conversation.allow("parent-1", turns_per_hour=1)
    timed.ask(), run(timed), timed.ask(), timed.ask()
    assert [other.ask().stage, other.ask().stage] == ["queued", "queued"]
    for scene in (timed, other):
        with pytest.raises(QueueFull):
            scene.ask()
