"""Views of requests and conversations: what they show, hide and explain."""

import attrs
import pytest

from peerturn import Limits, NotFound, QueueFull, Runtime, testing
from support.steps import (
    add_twin,
    answered,
    damage_route,
    failed,
    lose_holder,
    owed,
    run,
    serve_by_hand,
    unchanged,
)


def standing(scene, receipt):
    view = scene.runtime.request(receipt.request_id)
    assert bool(view.next_step) == bool(view.actions)
    return view.stage, view.blocked_by, *view.actions


def test_looking_changes_nothing(scene, path):
    receipt, _, _ = answered(scene), owed(scene), scene.ask()
    lose_holder(scene, after_saving=True)
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester
    with unchanged(path):
        for look in (runtime.request, runtime.timeline, requester.inspect):
            assert look(receipt.request_id)
        for look in (
            *(runtime.conversations, runtime.events, conversation.sources, conversation.grants),
            *(conversation.requests, conversation.turns, conversation.transcript),
            *(requester.agenda, requester.has_results, requester.sources),
        ):
            assert look()
        assert runtime.turn(receipt.turn_key)
        assert requester.discover("parent-1")


def test_asking_whether_to_stop_writes_nothing(scene, path):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    scene.cancel(receipt)
    with unchanged(path):
        assert claim.should_stop()


def test_returned_values_are_frozen(scene):
    receipt = answered(scene)
    view = scene.requester.inspect(receipt.request_id)
    [grant], [event] = scene.conversation.grants(), scene.runtime.events(limit=1)
    for record in (receipt, view, view.turn, view.result, grant, event, scene.requester.agenda()):
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            setattr(record, attrs.fields(type(record))[0].name, None)


def test_a_requester_never_sees_a_turns_raw_output_and_the_owner_does(scene):
    first = scene.ask()
    scene.conversation.claim().finish("A private aside")
    second = scene.revise(first)
    scene.conversation.claim().save_output("A private aside")
    seen = [scene.requester.inspect(first.request_id), scene.requester.agenda()]
    assert "private aside" not in repr([*seen, scene.cancel(second)])
    assert scene.runtime.request(first.request_id).turn.output == "A private aside"
    assert scene.conversation.requests()[0].turn.output == "A private aside"


@pytest.mark.parametrize(("output", "told"), [("Fine", "no JSON object"), ("x" * 99, "99 bytes")])
def test_a_requester_is_told_what_kind_of_fault_an_answer_had(scene, path, output, told):
    Runtime(path, limits=Limits(output_bytes=50)).close()
    receipt = scene.ask()
    scene.conversation.claim().finish(output)
    assert told in scene.requester.inspect(receipt.request_id).turn.detail


def test_a_requester_learns_nothing_of_the_raw_output_from_why_it_was_invalid(scene):
    receipt = scene.ask()
    scene.conversation.claim().finish('{"the password is hunter2": 1}')
    assert "hunter2" not in repr(scene.requester.inspect(receipt.request_id))


def test_the_transcript_labels_peer_input_and_shows_its_purpose_and_conclusion(scene):
    scene.say("Hello")
    run(scene, "Hi")
    scene.ask("Review it")
    run(scene, "It holds.", decision="defer")
    assert [
        (line.label, line.message, line.reply, line.decision)
        for line in scene.conversation.transcript()
    ] == [("Owner", "Hello", "Hi", None), ("Collaborator", "Review it", "It holds.", "defer")]


def test_the_transcript_shows_no_instructions_and_no_unpublished_answer(scene):
    owed(scene)
    human = scene.say()
    claim = scene.conversation.claim()
    scene.conversation.stop(human.key)
    claim.finish("Too late")
    transcript = scene.conversation.transcript()
    assert [line.reply for line in transcript] == [None, "Too late"]
    assert testing.brief().context not in repr(transcript)
    scene.runtime.recover()
    assert scene.conversation.transcript()[0].reply == "It holds."


def test_turns_and_requests_page_newest_first_and_the_transcript_oldest_first(scene):
    testing.scene(scene.runtime, "session-2").ask()
    a, b, c = scene.ask(), scene.say(), scene.ask()
    d, e = scene.revise(a), scene.ask()
    conversation = scene.conversation
    assert [turn.key for turn in conversation.turns(limit=2)] == [e.turn_key, d.turn_key]
    earlier = [turn.key for turn in conversation.turns(before=d.turn_key)]
    assert earlier == [c.turn_key, b.key, a.turn_key]
    lines = conversation.transcript(limit=2, before=d.turn_key)
    assert [line.turn_key for line in lines] == [b.key, c.turn_key]
    page = conversation.requests(limit=2)
    assert [view.request_id for view in page] == [e.request_id, c.request_id]
    [oldest] = conversation.requests(before=c.request_id)
    assert (oldest.request_id, oldest.revision) == (a.request_id, 2)


@pytest.mark.parametrize("key", ["nothing", "0" * 64, "peer-", "peer-" + "0" * 64])
def test_an_unknown_request_or_turn_is_not_found(scene, key):
    for look in (scene.runtime.request, scene.runtime.turn):
        with pytest.raises(NotFound, match=key):
            look(key)


def test_a_request_that_is_moving_has_a_next_step_and_no_blocker(scene):
    serve_by_hand(scene)
    receipt = scene.ask()
    assert standing(scene, receipt) == ("queued", None, "work")
    claim = scene.conversation.claim()
    assert standing(scene, receipt) == ("running", None, "wait")
    claim.save_output(testing.answer(claim))
    assert standing(scene, receipt) == ("saved-output", None, "wait")
    claim.publish()
    assert standing(scene, receipt) == ("published", None, "read")
    scene.requester.read()
    assert standing(scene, receipt) == ("read", None, "consume")
    scene.requester.consume(receipt.request_id, "conclusion")
    assert standing(scene, receipt) == ("consumed", None)


@pytest.mark.parametrize(
    ("arise", "expected"),
    [
        (lambda s, _: s.conversation.disconnect(), ("disconnected", "connect", "work")),
        (lambda s, _: add_twin(s), ("twin", "disconnect_twin", "work")),
        (lambda s, _: s.requester.close_source("parent-1"), ("source_unavailable", "ask_again")),
        (damage_route, ("route_mismatch", "restore_route", "work")),
        (
            lambda s, _: s.conversation.observe(testing.identity("moved")),
            ("identity_changed", "restore_identity", "work"),
        ),
        (
            lambda s, _: Runtime(s.runtime.path, executors=[]).close(),
            ("unlisted_executor", "list_executor", "work"),
        ),
    ],
)
def test_blocked_by_names_the_failing_check_and_next_step_its_remedy(scene, arise, expected):
    serve_by_hand(scene)
    receipt = scene.ask()
    arise(scene, receipt)
    assert standing(scene, receipt) == ("queued", *expected)


def test_blocked_by_names_the_turn_ahead_and_what_it_needs(scene):
    serve_by_hand(scene)
    human, receipt = scene.say(), scene.ask()
    assert scene.requester.inspect(receipt.request_id).turn_ahead == human.key
    assert standing(scene, receipt) == ("queued", "turn_ahead", "work")
    scene.conversation.claim()
    assert standing(scene, receipt) == ("queued", "turn_ahead", "wait", "work")
    scene.conversation.stop(human.key)
    assert standing(scene, receipt) == ("queued", "turn_ahead", "force_stop", "work")


def test_a_lost_holder_blocks_its_own_request_and_those_behind_it(scene):
    serve_by_hand(scene)
    held, behind = scene.ask(), scene.ask()
    lose_holder(scene)
    assert standing(scene, held) == ("running", "holder_lost", "recover")
    assert standing(scene, behind) == ("queued", "holder_lost", "recover", "work")


def test_a_pending_request_waits_for_room_and_then_for_its_retry(scene, path):
    serve_by_hand(scene)
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    scene.ask()
    with pytest.raises(QueueFull) as full:
        scene.ask()
    assert standing(scene, full.value) == ("pending", "queue_full", "work", "retry")
    run(scene)
    assert standing(scene, full.value) == ("pending", "not_admitted", "retry")


def test_an_interrupting_turn_counts_as_running_unless_its_request_is_cancelled(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    scene.conversation.stop(receipt.turn_key)
    assert standing(scene, receipt) == ("running", "stopping", "force_stop")
    scene.cancel(receipt)
    assert standing(scene, receipt) == ("cancelled", "stopping", "force_stop")
    claim.fail("Interrupted")
    assert standing(scene, receipt) == ("cancelled", None)


def test_a_failed_turn_asks_for_a_revision_while_there_may_be_one(scene, path):
    receipt = failed(scene)
    assert standing(scene, receipt) == ("failed", "turn_failed", "revise")
    Runtime(path, limits=Limits(revisions=1)).close()
    assert standing(scene, receipt) == ("failed", "turn_failed", "ask_again")


def test_an_owed_result_behind_a_revoked_grant_says_allow_it_again_and_not_revise(scene):
    receipt = owed(scene)
    assert standing(scene, receipt) == ("failed", "result_owed", "recover")
    scene.conversation.revoke("parent-1")
    view = scene.requester.inspect(receipt.request_id)
    assert (view.blocked_by, view.actions) == ("withheld", ("allow", "release"))
    assert view.next_step == (
        "The owner can allow it again; then the owner reads the answer and releases it."
    )


def test_a_result_is_blocked_only_by_its_route(scene):
    receipt = answered(scene)
    scene.conversation.revoke("parent-1")
    assert standing(scene, receipt) == ("published", None, "read")
    damage_route(scene, receipt)
    assert standing(scene, receipt) == ("published", "route_mismatch", "restore_route", "read")
