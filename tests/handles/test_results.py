"""Reading and consuming results, the return route, and the agenda."""

import pytest
from attrs import evolve

from peerturn import IllegalTransition, NotFound, RouteMismatch, testing
from support.steps import answered, damage_route, failed, refused, run, stage, unchanged

DIRECT_CALLS = {
    "inspect": lambda scene, receipt: scene.requester.inspect(receipt.request_id),
    "revise": testing.Scene.revise,
    "cancel": testing.Scene.cancel,
    "read": lambda scene, receipt: scene.requester.read(request_id=receipt.request_id),
    "consume": lambda scene, receipt: scene.requester.consume(receipt.request_id, "conclusion"),
    "wait": lambda scene, receipt: scene.requester.wait(receipt.request_id, timeout=0),
}


def ids(records):
    return [record.request_id for record in records]


@pytest.mark.parametrize("decision", ["adopt", "defer", "reject", "no_change"])
def test_every_decision_is_an_ordinary_conclusion(scene, decision):
    receipt = scene.ask()
    run(scene, " Line 4 shows it.\n", decision=decision, reason=" I read it. ")
    [result] = scene.requester.read()
    assert (result.decision, result.reason) == (decision, "I read it.")
    assert (result.text, result.key, result.state) == ("Line 4 shows it.", "conclusion", "read")
    assert (result.request_id, result.revision, result.current) == (receipt.request_id, 1, True)
    assert (result.recipient, result.parent_request_id) == (scene.recipient, "parent-1")
    assert not result.recovered


def test_reading_is_not_consuming(scene):
    receipt = answered(scene)
    assert stage(scene, receipt) == "published"
    scene.requester.read()
    assert stage(scene, receipt) == "read"
    assert scene.requester.has_results()
    scene.requester.consume(receipt.request_id, "conclusion")
    assert stage(scene, receipt) == "consumed"
    assert not scene.requester.has_results()
    assert scene.requester.read() == scene.requester.read(request_id=receipt.request_id) == []


def test_a_result_cannot_be_consumed_before_it_is_read(scene, path):
    receipt = answered(scene)
    with refused(path, IllegalTransition, "consume a result that is published.*read"):
        scene.requester.consume(receipt.request_id, "conclusion")


def test_consuming_twice_is_safe(scene, path):
    receipt = answered(scene)
    scene.requester.read()
    first = scene.requester.consume(receipt.request_id, "conclusion")
    with unchanged(path):
        assert scene.requester.consume(receipt.request_id, "conclusion") == first


def test_a_result_that_does_not_exist_cannot_be_consumed(scene, path):
    for receipt, key in [(answered(scene), "conclusion-00000001"), (scene.ask(), "conclusion")]:
        with refused(path, NotFound, f"no result {key}"):
            scene.requester.consume(receipt.request_id, key)


def test_results_are_keyed_in_order_of_publication_and_earlier_ones_stay_as_history(scene):
    first = answered(scene, "One")
    unanswered = scene.revise(first)
    view = scene.requester.inspect(first.request_id)
    assert (view.stage, view.result, len(view.results)) == ("queued", None, 1)
    third = scene.revise(unanswered)
    run(scene, "Three")
    scene.revise(third)
    run(scene, "Four")
    results = scene.requester.read()
    assert [(each.key, each.revision, each.text, each.current) for each in results] == [
        ("conclusion", 1, "One", False),
        ("conclusion-00000001", 3, "Three", False),
        ("conclusion-00000002", 4, "Four", True),
    ]
    assert {result.current_revision for result in results} == {4}
    assert scene.requester.inspect(first.request_id).results == tuple(results)


def test_an_earlier_result_stays_consumable_and_carries_the_brief_that_it_answered(scene):
    first = answered(scene)
    scene.revise(first, "Corrected")
    run(scene)
    old, new = scene.requester.read()
    assert (old.brief, new.brief) == (testing.brief(), testing.brief("Corrected"))
    assert scene.requester.consume(old.request_id, old.key) == evolve(old, state="consumed")
    assert scene.requester.read() == [new]


def test_results_come_in_order_of_publication_and_only_the_page_is_marked(scene):
    slow = testing.scene(scene.runtime, "session-2")
    late, first, second = slow.ask(), answered(scene), answered(scene)
    run(slow)
    page = scene.requester.read(limit=2)
    assert ids(page) == ids([first, second])
    assert stage(scene, late) == "published"
    rest = scene.requester.read(after=page[-1].cursor)
    assert ids(rest) == ids([late])
    assert not scene.requester.has_results(after=rest[-1].cursor)


def test_reading_one_request_pages_through_it_and_marks_no_other(scene):
    other, wanted = answered(scene), answered(scene)
    scene.revise(wanted)
    run(scene)
    [first] = scene.requester.read(request_id=wanted.request_id, limit=1)
    [second] = scene.requester.read(request_id=wanted.request_id, after=first.cursor)
    assert (first.revision, second.revision) == (1, 2)
    assert stage(scene, other) == "published"


def test_a_page_of_results_or_of_the_agenda_holds_twenty_by_default(scene):
    for _ in range(21):
        answered(scene)
    agenda = scene.requester.agenda()
    assert (len(agenda.items), agenda.omitted_count, len(scene.requester.read())) == (20, 1, 20)


@pytest.mark.parametrize("call", DIRECT_CALLS)
def test_another_requesters_request_is_not_found(scene, path, call):
    receipt = answered(scene)
    colleague = evolve(scene, requester=scene.runtime.register("source-goal", "colleague"))
    with refused(path, NotFound):
        DIRECT_CALLS[call](colleague, receipt)


def test_a_result_goes_to_its_requester_and_nowhere_else(scene, path):
    answered(scene)
    colleague = scene.runtime.register("source-goal", "colleague")
    with unchanged(path):
        assert (colleague.read(), colleague.agenda().items) == ([], ())
        assert scene.conversation.claim() is None


@pytest.mark.parametrize("call", DIRECT_CALLS)
def test_a_direct_call_verifies_the_return_route(scene, path, call):
    receipt = answered(scene)
    scene.requester.read()
    damage_route(scene, receipt)
    with refused(path, RouteMismatch):
        DIRECT_CALLS[call](scene, receipt)


def test_a_list_skips_only_the_request_whose_route_is_broken(scene):
    broken, sound, waiting = answered(scene), answered(scene), scene.ask()
    damage_route(scene, broken)
    damage_route(scene, waiting, "7/7/7")
    assert ids(scene.requester.read(limit=1)) == ids([sound])
    assert stage(scene, broken) == "published"
    agenda = scene.requester.agenda()
    assert ids(agenda.items) == ids([sound])
    assert (agenda.scan_complete, agenda.unavailable_count, agenda.omitted_count) == (False, 2, 0)


def test_what_a_list_hands_out_can_be_consumed_whichever_revisions_route_is_broken(scene):
    first = answered(scene)
    scene.revise(first)
    run(scene)
    damage_route(scene, first)
    for result in scene.requester.read():
        scene.requester.consume(result.request_id, result.key)
    agenda = scene.requester.agenda()
    assert (agenda.items, agenda.scan_complete) == ((), False)


def test_an_earlier_revisions_broken_route_withholds_its_result_and_nothing_else(scene):
    first = answered(scene)
    second = scene.revise(first)
    damage_route(scene, first)
    assert scene.requester.read(request_id=first.request_id) == []
    assert scene.requester.inspect(first.request_id).stage == "queued"
    assert scene.cancel(second).stage == "cancelled"


def test_the_agenda_tells_waiting_from_returned_from_corrected_with_results_first(scene):
    stuck, corrected = failed(scene), answered(scene)
    scene.revise(corrected, "Corrected")
    agenda = scene.requester.agenda()
    assert [
        (item.request_id, item.request_revision, item.corrected, item.step, item.result_key)
        for item in agenda.items
    ] == [
        (corrected.request_id, 1, False, "consume_peer_result", "conclusion"),
        (stuck.request_id, 1, False, "revise_peer_request", None),
        (corrected.request_id, 2, True, "await_peer_result", None),
    ]
    last = agenda.items[-1]
    assert (last.recipient, last.purpose, last.stage) == (scene.recipient, "Corrected", "queued")
    assert last.next_step == scene.requester.inspect(corrected.request_id).next_step
    assert (agenda.scan_complete, agenda.unavailable_count, agenda.omitted_count) == (True, 0, 0)
    short = scene.requester.agenda(limit=2)
    assert (short.items, short.omitted_count) == (agenda.items[:2], 1)


def test_a_result_stays_on_the_agenda_until_it_is_consumed(scene):
    receipt = answered(scene)
    scene.requester.read()
    assert [item.stage for item in scene.requester.agenda().items] == ["read"]
    scene.requester.consume(receipt.request_id, "conclusion")
    assert scene.requester.agenda().items == ()


def test_nothing_is_awaited_from_a_cancelled_request_or_a_closed_source(scene):
    other = testing.scene(scene.runtime, parent_request_id="parent-2")
    returned, _, kept = answered(scene), scene.ask(), other.ask()
    other.cancel(other.ask())
    scene.requester.close_source("parent-1")
    assert ids(scene.requester.agenda().items) == ids([returned, kept])
