"""Who may ask whom, and what a requester can discover."""

from attrs import evolve

from peerturn import GrantRequired, NotFound, RecipientUnavailable, testing
from support.steps import add_twin, answered, refused, stage, unchanged


def test_a_grant_names_the_lifetime_agent_parent_request_and_verified_recipient(scene):
    [grant] = scene.conversation.grants()
    assert grant.requester == scene.requester.ref
    assert (grant.parent_request_id, grant.purpose) == ("parent-1", "Ship the invoice fix")
    assert (grant.recipient, grant.state) == (scene.conversation.recipient, "allowed")


def test_a_grant_covers_one_source_and_no_other_of_the_same_requester(scene, path):
    scene.requester.open_source("parent-2", "Something else")
    assert scene.requester.discover("parent-2").recipients == ()
    with refused(path, GrantRequired, "owner"):
        evolve(scene, parent_request_id="parent-2").ask()


def test_a_grant_covers_one_conversation_and_no_other_in_the_same_workspace(scene, path):
    neighbour = scene.runtime.connect("session-2", testing.identity("another-thread"))
    with refused(path, GrantRequired):
        evolve(scene, recipient=neighbour.recipient).ask()


def test_discovery_lists_who_can_be_asked_and_only_counts_the_other_allowed_grants(scene):
    runtime = scene.runtime
    runtime.connect("session-1", scene.conversation.identity, title="Billing")
    runtime.connect("never-allowed", testing.identity())
    testing.scene(runtime, "revoked").conversation.revoke("parent-1")
    testing.scene(runtime, "offline").conversation.disconnect()
    testing.scene(runtime, "moved").conversation.observe(testing.identity("elsewhere"))
    add_twin(testing.scene(runtime, "doubled"))
    found = scene.requester.discover("parent-1")
    assert [(each.recipient, each.title) for each in found.recipients] == [
        (scene.recipient, "Billing")
    ]
    assert found.unavailable == len(found.unavailable_reasons) == 3


def test_a_revoked_grant_can_be_allowed_again(scene):
    revoked = scene.conversation.revoke("parent-1")
    assert revoked.state == "revoked"
    assert scene.conversation.allow("parent-1") == evolve(revoked, state="allowed")
    assert scene.ask().stage == "queued"


def test_allow_needs_a_conversation_that_can_receive_and_revoke_does_not(scene, path):
    scene.conversation.disconnect()
    assert scene.conversation.revoke("parent-1").state == "revoked"
    with refused(path, RecipientUnavailable, "disconnected"):
        scene.conversation.allow("parent-1")


def test_revoke_covers_grants_to_earlier_identities(scene, path):
    original = scene.conversation.identity
    scene.conversation.observe(testing.identity("moved"))
    scene.conversation.allow("parent-1")
    assert scene.conversation.revoke("parent-1").recipient == scene.conversation.recipient
    grants = [(grant.state, grant.current) for grant in scene.conversation.grants()]
    assert grants == [("revoked", False), ("revoked", True)]
    scene.conversation.observe(original)
    with refused(path, GrantRequired):
        scene.ask()


def test_revoke_leaves_other_sources_and_other_conversations_alone(scene):
    others = [
        testing.scene(scene.runtime, "session-2"),
        testing.scene(scene.runtime, parent_request_id="parent-2"),
    ]
    scene.conversation.revoke("parent-1")
    assert [other.ask().stage for other in others] == ["queued", "queued"]


def test_revoking_what_has_lapsed_or_was_never_allowed_changes_nothing(scene, path):
    scene.requester.close_source("parent-1")
    scene.requester.open_source("parent-2", "Never allowed")
    with unchanged(path):
        assert scene.conversation.revoke("parent-1").state == "lapsed"
        assert scene.conversation.revoke("parent-2") is None


def test_a_mistyped_source_is_not_found_rather_than_silently_revoked(scene, path):
    for call in (scene.conversation.allow, scene.conversation.revoke):
        with refused(path, NotFound, "no source parnet-1"):
            call("parnet-1")


def test_revoking_interrupts_nothing_and_erases_nothing(scene):
    done, running = answered(scene), scene.ask()
    claim = scene.conversation.claim()
    transcript = scene.conversation.transcript()
    scene.conversation.revoke("parent-1")
    assert not claim.should_stop()
    assert (stage(scene, done), stage(scene, running)) == ("published", "running")
    assert scene.conversation.transcript() == transcript
