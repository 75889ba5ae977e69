"""The commands and the panel, on a store in which some texts are damaged."""

import pytest
from attrs import evolve

from peerturn import testing
from support.panel import in_a_loop, opened
from support.steps import sql
from support.terminal import finish, run, shown, suggested, wanting

MARK = "does not match its checksum"


@pytest.fixture
def damaged(scene, runtime, path):
    finish(scene)
    wanting(runtime, "sound", "Fix the rounding")
    wanting(runtime, "lost", "Read the log")
    sql(path, "UPDATE peerturn_conversations SET title = 'Other'")
    sql(path, "UPDATE peerturn_sources SET purpose = 'Other' WHERE parent_request_id != 'sound'")
    sql(path, "UPDATE peerturn_outputs SET text = 'Other'")
    return scene


@pytest.mark.parametrize("command", ["status", "sources", "grants", "transcript session-1"])
def test_a_list_marks_them_and_suggests_allowing_none(damaged, command):
    output = shown(*command.split())
    assert MARK in output
    assert "Other" not in output
    assert [each for each in suggested(output) if "lost" in each] == []


def test_allow_passes_over_a_damaged_source_and_offers_the_rest(damaged):
    assert "nobody can allow it" in run("allow", "session-1", "lost", "--yes", status=1).output
    assert "nobody can allow it" in run("allow", input="y\n").output
    given = [grant.parent_request_id for grant in damaged.conversation.grants()]
    assert given == ["parent-1", "sound"]


def test_a_damaged_conversation_is_erased(damaged):
    run("erase", "session-1", "--yes")
    assert damaged.runtime.conversations() == []


def test_a_worker_serves_the_others_beside_a_damaged_identity(scene, runtime, path):
    turn = testing.scene(runtime, "session-2").say("Hello")
    sql(path, "UPDATE peerturn_conversations SET identity = '{' WHERE session_id = 'session-1'")
    scene.say()
    other = runtime.conversation("session-2")
    other.observe(evolve(other.identity, project=str(path.parent)))
    assert "Connect it again" in run("work", "--drain", "--", "cat", status=1).output
    assert runtime.turn(turn.key).state == "completed"


@in_a_loop
async def test_the_panel_marks_them(damaged, path):
    async with opened(path) as panel:
        await panel.sees("Fix the rounding", "damaged, cannot be allowed")


def test_connecting_mends_a_damaged_identity(scene, runtime, path):
    sql(path, "UPDATE peerturn_conversations SET identity = '{'")
    assert "--thread" in run("connect", "session-1", status=1).output
    run("connect", "session-1", "--thread", "thread-9", "--executor", "mine", "--title", "Billing")
    assert (scene.conversation.identity.native_thread, runtime.verify()) == ("thread-9", [])
