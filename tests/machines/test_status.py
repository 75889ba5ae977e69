"""Corners of how an overview picks its items, and says how they stand."""

from attrs import evolve

from peerturn import Action, Stage, StatusItem
from peerturn.machines import status
from support.steps import failed, owed, run, serve_by_hand


def standing(scene, name):
    item = scene.runtime.item(name)
    return item.blocked_by, *item.actions


def can(scene, name):
    item = scene.runtime.item(name)
    words = "may_stop", "may_release", "may_dismiss", "stopping", "answered"
    return {word for word in words if getattr(item, word)}


def test_only_a_disconnection_holds_up_a_persons_turn_and_only_before_it_starts(scene):
    serve_by_hand(scene)
    first, second = scene.say().key, scene.say().key
    assert standing(scene, first) == (None, "work")
    scene.conversation.claim()
    scene.conversation.disconnect()
    assert standing(scene, first) == (None, "wait")
    assert standing(scene, second) == ("disconnected", "connect", "wait", "work")


def test_an_earlier_revisions_result_is_still_to_be_read(scene):
    first = scene.ask()
    run(scene)
    scene.revise(first)
    scene.conversation.disconnect()
    assert standing(scene, first.turn_key) == (None, "read")


def test_an_item_says_what_its_owner_can_do_to_it(scene):
    assert can(scene, failed(scene).request_id) == {"may_dismiss"}
    kept = owed(scene).request_id
    assert can(scene, kept) == {"may_stop"}
    scene.conversation.revoke("parent-1")
    assert can(scene, kept) == {"may_stop", "may_release", "may_dismiss"}
    scene.conversation.dismiss(kept)
    assert can(scene, kept) == {"may_stop", "may_release"}
    scene.conversation.allow("parent-1")
    scene.conversation.release(kept)
    assert can(scene, kept) == {"answered"}
    done, _, stopped = scene.say().key, run(scene), scene.say().key
    scene.conversation.claim()
    scene.conversation.stop(stopped)
    assert (can(scene, done), can(scene, stopped)) == ({"answered"}, {"may_stop", "stopping"})


def test_the_samples_of_a_stage_cover_every_lane_that_it_can_be_in():
    lanes = {entry.lane for entry in status.revisions_at([Stage.FAILED])}
    assert lanes >= {"failed", "owed", "dropped"}


def test_an_item_says_that_its_result_was_recovered(scene):
    receipt = owed(scene)
    scene.runtime.recover()
    assert StatusItem.of(scene.runtime.request(receipt.request_id)).recovered


def test_an_item_awaits_observation_only_when_nothing_else_stands_in_the_way(scene):
    item = scene.runtime.item(owed(scene).request_id)
    assert not item.awaits_observation
    assert evolve(item, actions=(Action.OBSERVE,)).awaits_observation
    assert not evolve(item, actions=(Action.CONNECT, Action.OBSERVE)).awaits_observation
