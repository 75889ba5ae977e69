"""Connecting a conversation, its address, and when it cannot receive."""

import re

import pytest
from attrs import evolve

from peerturn import GrantRequired, NotFound, RecipientUnavailable, Runtime, testing
from support.steps import add_twin, outcome, refused, run, unchanged


def test_an_address_binds_the_session_to_a_digest_of_its_identity(runtime):
    address = runtime.connect("session-1", testing.identity()).recipient.to_json()
    assert re.fullmatch("[0-9a-f]{24}", address.pop("binding_id"))
    assert address == {
        "schema_version": "collaboration_original_conversation_recipient_v0",
        "session_id": "session-1",
        "identity_sha256": testing.identity().sha256,
    }


def test_the_same_identity_gives_the_same_address_after_a_restart(path):
    addresses = []
    for _ in range(2):
        with Runtime(path) as runtime:
            addresses.append(runtime.connect("session-1", testing.identity()).recipient)
    assert addresses[0] == addresses[1]


def test_a_changed_identity_keeps_the_binding_and_matches_no_old_grant(scene, path):
    scene.runtime.connect("session-1", evolve(scene.conversation.identity, operator="another"))
    address = scene.conversation.recipient
    assert address.binding_id == scene.recipient.binding_id
    assert address.identity_sha256 != scene.recipient.identity_sha256
    with refused(path, RecipientUnavailable):
        scene.ask()
    with refused(path, GrantRequired):
        evolve(scene, recipient=address).ask()


def test_restoring_the_original_identity_restores_its_grants_and_requests(scene):
    original, _ = scene.conversation.identity, scene.ask()
    scene.conversation.observe(evolve(original, project="elsewhere"))
    scene.conversation.observe(original)
    assert run(scene).state == "published"


@pytest.mark.parametrize(
    "forged", [{"binding_id": "0" * 24}, {"identity_sha256": "0" * 64}, {"session_id": "other"}]
)
def test_a_session_id_alone_grants_no_authority(scene, path, forged):
    testing.scene(scene.runtime, "other")
    with refused(path, RecipientUnavailable):
        evolve(scene, recipient=evolve(scene.recipient, **forged)).ask()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"group": True}, "group_conversation"),
        ({"goal_id": "goal"}, "has_goal"),
        ({"executor": "other"}, "unlisted_executor"),
    ],
)
def test_a_group_a_goal_or_an_unlisted_executor_cannot_receive_but_serves_its_owner(
    scene, path, change, reason
):
    conversation = scene.runtime.connect("session-2", testing.identity(**change))
    assert (conversation.recipient, conversation.unavailable_reason) == (None, reason)
    with refused(path, RecipientUnavailable):
        conversation.allow("parent-1")
    conversation.submit("Hello", key="hello")
    assert conversation.claim().finish("Hi").state == "completed"


def test_a_request_gives_its_recipient_no_goal(scene):
    identity = scene.conversation.identity
    scene.ask()
    run(scene)
    assert scene.conversation.identity == identity
    assert identity.goal_id is None


def test_two_connected_conversations_on_one_native_thread_are_both_unavailable(scene, path):
    twin = add_twin(scene)
    assert (scene.conversation.unavailable_reason, twin.unavailable_reason) == ("twin", "twin")
    with refused(path, RecipientUnavailable, "native thread"):
        scene.ask()


@pytest.mark.parametrize(
    "leave", [lambda twin: twin.disconnect(), lambda twin: twin.observe(testing.identity("other"))]
)
def test_a_conversation_receives_again_when_its_twin_leaves(scene, leave):
    leave(add_twin(scene))
    assert scene.conversation.recipient == scene.recipient


def test_one_thread_name_under_two_executors_makes_no_twins(scene):
    scene.runtime.connect("other", evolve(scene.conversation.identity, executor="other"))
    assert scene.conversation.unavailable_reason is None


def test_replace_disconnects_twins_and_nobody_else(scene):
    bystander = scene.runtime.connect("bystander", testing.identity())
    successor = scene.runtime.connect("successor", scene.conversation.identity, replace=True)
    reasons = [each.unavailable_reason for each in (scene.conversation, successor, bystander)]
    assert reasons == ["disconnected", None, None]


def test_observe_records_an_identity_and_connects_nothing(scene):
    scene.conversation.disconnect()
    scene.conversation.observe(testing.identity("moved"))
    assert scene.conversation.identity == testing.identity("moved")
    assert not scene.conversation.connected


def test_observe_leaves_a_connected_conversation_connected_under_its_title(runtime):
    conversation = runtime.connect("session-1", testing.identity(), title="Billing")
    conversation.observe(testing.identity("moved"))
    assert (conversation.connected, conversation.title) == (True, "Billing")


def test_connecting_again_keeps_the_title_unless_it_gives_one(runtime):
    runtime.connect("session-1", testing.identity(), title="Billing")
    assert runtime.connect("session-1", testing.identity()).title == "Billing"
    assert runtime.connect("session-1", testing.identity(), title="Tax").title == "Tax"


def test_every_queued_turn_waits_while_its_conversation_is_disconnected(scene, path):
    human, peer = scene.say(), scene.ask()
    scene.conversation.disconnect()
    with unchanged(path):
        assert scene.conversation.claim() is None
    scene.runtime.connect("session-1", scene.conversation.identity)
    assert [run(scene).key, run(scene).key] == [human.key, peer.turn_key]


def test_unlisting_an_executor_fails_its_queued_peer_turns(scene, path):
    receipt = scene.ask()
    Runtime(path, executors=["other"]).close()
    assert scene.conversation.claim() is None
    assert outcome(scene, receipt.turn_key) == ("failed", "recipient_unavailable")


def test_conversations_are_found_by_session_id_connected_or_not(runtime):
    runtime.connect("b", testing.identity("b")).disconnect()
    runtime.connect("a", testing.identity("a"))
    assert [each.session_id for each in runtime.conversations()] == ["a", "b"]
    assert runtime.conversation("b").identity == testing.identity("b")
    with pytest.raises(NotFound, match="no conversation c"):
        runtime.conversation("c")
