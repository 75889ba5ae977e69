"""Requesters, Goal lifetimes and sources."""

import re

import pytest
from attrs import evolve

from peerturn import NotFound, OperationConflict, SourceUnavailable, UnsupportedProfile, testing
from support.steps import answered, refused, stage, unchanged

INSTANCE = "ginst_" + "a" * 32


def test_agents_of_one_goal_join_its_live_lifetime(runtime):
    first = runtime.register("goal", "first")
    assert re.fullmatch("ginst_[0-9a-f]{32}", first.goal_instance_id)
    assert runtime.register("goal", "second").goal_instance_id == first.goal_instance_id
    assert runtime.register("other", "first").goal_instance_id != first.goal_instance_id


def test_a_host_may_name_the_lifetime_that_it_starts(runtime):
    for _ in range(2):
        assert runtime.register("goal", "agent", goal_instance_id=INSTANCE).ref.to_json() == {
            "goal_ref": {"goal_id": "goal", "goal_instance_id": INSTANCE},
            "agent_id": "agent",
        }


def test_an_instance_id_that_is_not_the_live_one_is_refused(runtime, path):
    runtime.register("goal", "agent")
    with refused(path, SourceUnavailable, "not the live lifetime"):
        runtime.register("goal", "agent", goal_instance_id=INSTANCE)


def test_an_ended_lifetime_is_never_joined_again(runtime, path):
    ended = runtime.register("goal", "agent", goal_instance_id=INSTANCE)
    runtime.end_goal("goal")
    with refused(path, SourceUnavailable):
        runtime.register("goal", "agent", goal_instance_id=INSTANCE)
    with refused(path, SourceUnavailable, "has ended"):
        ended.open_source("parent", "Too late")
    assert runtime.register("goal", "agent").goal_instance_id != INSTANCE


def test_a_legacy_profile_is_refused_and_not_migrated(runtime, path):
    with refused(path, UnsupportedProfile, "source_session_v1"):
        runtime.register("goal", "agent", profile="legacy")


def test_ending_a_goal_closes_the_sources_of_all_its_agents_and_no_others(scene):
    testing.scene(scene.runtime, agent_id="second", parent_request_id="parent-2")
    testing.scene(scene.runtime, goal_id="other", parent_request_id="parent-3")
    scene.runtime.end_goal("source-goal")
    assert [source.parent_request_id for source in scene.conversation.sources()] == ["parent-3"]
    assert [grant.state for grant in scene.conversation.grants()] == ["lapsed", "lapsed", "allowed"]


def test_an_ended_lifetime_can_still_fetch_its_results_and_the_next_cannot(scene):
    receipt = answered(scene)
    scene.runtime.end_goal("source-goal")
    successor = scene.runtime.register("source-goal", "requester")
    assert scene.runtime.requester("source-goal", "requester").ref == successor.ref
    assert successor.read() == []
    ended = scene.runtime.requester(
        "source-goal", "requester", goal_instance_id=scene.requester.goal_instance_id
    )
    [result] = ended.read()
    ended.consume(result.request_id, result.key)
    assert stage(scene, receipt) == "consumed"


def test_an_unknown_goal_or_agent_is_not_found(scene, path):
    with refused(path, NotFound, "no Goal other"):
        scene.runtime.end_goal("other")
    with refused(path, NotFound, "stranger is not registered"):
        scene.runtime.requester("source-goal", "stranger")


def test_an_owner_sees_each_open_source_with_its_requester_and_purpose(scene):
    other = scene.runtime.register("other", "agent")
    other.open_source("parent-2", " Audit the ledger\n")
    assert [
        (source.parent_request_id, source.requester, source.purpose, source.open)
        for source in scene.conversation.sources()
    ] == [
        ("parent-1", scene.requester.ref, "Ship the invoice fix", True),
        ("parent-2", other.ref, "Audit the ledger", True),
    ]
    assert [source.parent_request_id for source in other.sources()] == ["parent-2"]


def test_a_source_id_is_unique_in_a_runtime(scene, path):
    stranger = scene.runtime.register("other", "agent")
    with refused(path, OperationConflict, "parent-1"):
        stranger.open_source("parent-1", "Ship the invoice fix")
    with refused(path, OperationConflict):
        scene.requester.open_source("parent-1", "Something else")


def test_closing_a_source_is_final_and_lapses_its_grants(scene, path):
    testing.scene(scene.runtime, "session-2").conversation.revoke("parent-1")
    assert not scene.requester.close_source("parent-1").open
    states = [grant.state for each in scene.runtime.conversations() for grant in each.grants()]
    assert states == ["lapsed", "lapsed"]
    with refused(path, SourceUnavailable, "final"):
        scene.requester.open_source("parent-1", "Ship the invoice fix")
    with refused(path, SourceUnavailable):
        scene.conversation.allow("parent-1")
    with refused(path, SourceUnavailable):
        scene.requester.discover("parent-1")


def test_a_source_serves_only_the_requester_that_opened_it(scene, path):
    colleague = scene.runtime.register("source-goal", "colleague")
    with refused(path, SourceUnavailable):
        colleague.discover("parent-1")
    with refused(path, SourceUnavailable):
        evolve(scene, requester=colleague).ask()
    with refused(path, SourceUnavailable):
        colleague.close_source("parent-1")


def test_a_source_that_was_never_opened_cannot_ask(scene, path):
    with refused(path, SourceUnavailable):
        scene.requester.discover("parent-2")
    with refused(path, SourceUnavailable):
        evolve(scene, parent_request_id="parent-2").ask()


@pytest.mark.parametrize(
    "call",
    [
        lambda scene: testing.scene(scene.runtime).recipient,
        lambda scene: scene.requester.close_source("parent-1"),
        lambda scene: scene.runtime.end_goal("source-goal"),
        lambda scene: scene.conversation.revoke("parent-1"),
        lambda scene: scene.conversation.disconnect(),
    ],
    ids=["connect-register-open-allow", "close_source", "end_goal", "revoke", "disconnect"],
)
def test_a_call_whose_work_is_done_returns_the_current_record(scene, path, call):
    first = call(scene)
    with unchanged(path):
        assert call(scene) == first
