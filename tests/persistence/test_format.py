"""Every later version must open each released dump whole. Nothing here is ever loosened."""

import subprocess
import sys
from pathlib import Path

import pytest

from peerturn import Limits, OperationConflict, Pruned, Runtime, Worker, testing
from peerturn.machines.lifecycle.entry import Lane
from peerturn.machines.lifecycle.states import (
    AnswerState,
    Cause,
    GrantState,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.values.parties import Unavailable
from support import stored

CORRECTED = "33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5"

# For each conversation: its grants, its requests' stages, and its Turns, all oldest first.
STANDING = {
    "cancelled": ("allowed", "cancelled", "cancelled"),
    "changed": ("allowed", "failed", "failed:recipient_unavailable"),
    "corrected": ("allowed", "published", "published superseded published published"),
    "disconnected": ("allowed", "queued", "queued"),
    "ended": ("lapsed", "failed", "failed:source_unavailable"),
    "executor-error": ("allowed", "failed", "failed:executor_error"),
    "group": ("", "", ""),
    "has-goal": ("", "", ""),
    "holder-lost": ("allowed", "failed", "failed:holder_lost"),
    "human": ("allowed", "", "completed completed cancelled"),
    "interrupting": ("allowed", "cancelled", "interrupting"),
    "invalid-answer": ("allowed", "failed", "failed:invalid_answer"),
    "misrouted": ("allowed", "failed", "failed:route_mismatch"),
    "pruned": ("allowed", "", ""),
    "queue": ("allowed", "queued pending", "queued queued"),
    "recovered": ("allowed", "published", "failed:executor_error"),
    "revoked": ("revoked", "failed", "failed:grant_revoked"),
    "running": ("allowed", "running", "running"),
    "saved": ("allowed", "saved-output", "saved-output"),
    "stopped": ("allowed", "failed", "failed:stopped"),
    "twin-1": ("", "", ""),
    "twin-2": ("", "", ""),
    "unlisted": ("", "", ""),
    "unwritten": ("allowed", "failed", "failed:result_write_failed"),
}


@pytest.fixture
def runtime(path):
    with Runtime(stored.load_dump(path)) as opened:
        yield opened


def standing(runtime):
    return {
        each.session_id: (
            " ".join(grant.state for grant in each.grants()),
            " ".join(view.stage for view in reversed(each.requests())),
            " ".join(":".join(filter(None, (t.state, t.cause))) for t in reversed(each.turns())),
        )
        for each in runtime.conversations()
    }


def ask_again(runtime, name, operation_id, purpose=None):
    recipient = runtime.conversation(name).recipient
    brief = testing.brief(purpose or f"About {operation_id}")
    return runtime.requester("goal", "asker").request(name, recipient, operation_id, brief)


@pytest.mark.parametrize(
    ("table", "column", "values"),
    [
        ("grants", "state", GrantState),
        ("entries", "revision_state", RevisionState),
        ("entries", "turn_state", TurnState),
        ("entries", "answer_state", AnswerState),
        ("entries", "result_state", ResultState),
        ("entries", "cause", Cause),
        ("entries", "lane", Lane),
        ("conversations", "unavailable", Unavailable),
    ],
)
def test_the_newest_dump_has_every_value_that_can_be_stored(path, table, column, values):
    rows = stored.query(stored.load_dump(path, 2), f"SELECT {column} FROM peerturn_{table}")
    assert {value for (value,) in rows} - {None} == set(values)


@pytest.mark.parametrize("version", [1, 2])
def test_each_dump_has_rows_in_every_table(path, version):
    tables = stored.contents(stored.load_dump(path, version))
    assert [table for table, rows in tables.items() if not rows] == []


def test_the_dump_opens_sound_with_its_settings_and_every_state(runtime):
    assert runtime.verify() == []
    assert runtime.id == "7bd5d47e446fcec2a3d811736110e578"
    assert runtime.limits == Limits(queued_peer_turns=1, revisions=5, output_bytes=400)
    assert runtime.executors == ("codex", "other")
    assert runtime.first_report(testing.identity("human"), {}) == {"account": "owner"}
    assert standing(runtime) == STANDING
    reasons = {each.session_id: each.unavailable_reason for each in runtime.conversations()}
    assert {session: reason for session, reason in reasons.items() if reason} == {
        "disconnected": "disconnected",
        "group": "group_conversation",
        "has-goal": "has_goal",
        "twin-1": "twin",
        "twin-2": "twin",
        "unlisted": "unlisted_executor",
    }


def test_a_stored_request_keeps_its_ids_digests_texts_and_times(runtime):
    view = runtime.request(CORRECTED)

    assert view.digest == "284a5e0c539df85d73ef510bcc6e8beac4fcc66e59fa65acc3ad2b17aa1b9aa0"
    assert view.recipient.to_json() == {
        "schema_version": "collaboration_original_conversation_recipient_v0",
        "binding_id": "760e819b85c924c3597164c4",
        "session_id": "corrected",
        "identity_sha256": "14cc2ee5b41db6ea46c0470c30db45ace762bf5b446f32c5d6dced17d4ec1853",
    }
    assert view.requester.goal_instance_id == "ginst_11111111111111111111111111111111"
    assert [(each.operation_id, each.brief.purpose) for each in view.revisions] == [
        ("corrected", "About corrected"),
        ("revise-1", "Never run"),
        ("revise-2", "检查发票 🧾"),
        ("revise-3", "The last word"),
    ]
    [evidence] = view.revisions[2].brief.inputs
    assert (evidence.ref, evidence.delegation.relation) == ("notes/发票.md", "uses")
    assert [(r.key, r.revision, r.state, r.decision, r.text) for r in view.results] == [
        ("conclusion", 1, "consumed", "reject", "The first conclusion"),
        ("conclusion-00000001", 3, "read", "defer", "It's 'quoted';\n-- 第二行"),
        ("conclusion-00000002", 4, "published", "no_change", "The last conclusion"),
    ]
    turn = view.turn
    assert turn.key == f"peer-{CORRECTED}-r4"
    assert (turn.queued_at, turn.started_at, turn.ended_at) == (1800000032, 1800000033, 1800000035)


def test_stored_human_turns_and_cancellations_keep_their_texts(runtime):
    assert [(line.message, line.reply) for line in runtime.conversation("human").transcript()] == [
        ("Hello", "Hello to you"),
        ("Say more", "x" * 400),
        ("Never mind", None),
    ]
    cancellation = runtime.conversation("cancelled").requests()[0].cancellation
    assert (cancellation.operation_id, cancellation.reason) == ("cancel:1", "No longer needed")


def test_stored_cursors_still_lead_to_what_follows_them(runtime):
    assert [event.seq for event in runtime.events(13)] == list(range(14, 152))
    with pytest.raises(Pruned):
        runtime.events(12)
    [result] = runtime.requester("goal", "asker").read(after="36", limit=1)
    assert (result.request_id, result.key) == (CORRECTED, "conclusion-00000002")


def test_stored_operations_are_still_recognised_when_retried(runtime):
    receipt = ask_again(runtime, "corrected", "corrected")

    assert (receipt.request_id, receipt.revision, receipt.replayed) == (CORRECTED, 4, True)
    with pytest.raises(OperationConflict):
        ask_again(runtime, "corrected", "corrected", "Something else")
    with pytest.raises(Pruned):
        ask_again(runtime, "pruned", "pruned")
    with pytest.raises(Pruned):
        runtime.conversation("pruned").submit("Forget this", key="human-pruned")


def test_unfinished_work_carries_on_and_nothing_that_had_started_runs_again(runtime):
    model = testing.ScriptedExecutor()
    worker = Worker(runtime, model, concurrency=1)

    worker.drain()
    ask_again(runtime, "queue", "queue-pending")
    worker.drain()
    runtime.connect("disconnected", testing.identity("disconnected"))
    revoked = runtime.conversation("revoked")
    revoked.allow("revoked")
    worker.drain()
    [withheld] = revoked.requests()
    assert withheld.blocked_by == "withheld"
    revoked.release(withheld.request_id)

    assert [claim.turn.message for claim in model.calls] == [
        "About queue",
        "Behind the request",
        "About queue-pending",
        "About disconnected",
    ]
    assert standing(runtime) == STANDING | {
        "disconnected": ("allowed", "published", "published"),
        "interrupting": ("allowed", "cancelled", "cancelled"),
        "queue": ("allowed", "published published", "published completed published"),
        "revoked": ("allowed", "published", "failed:grant_revoked"),
        "running": ("allowed", "failed", "failed:holder_lost"),
        "saved": ("allowed", "published", "published"),
        "unwritten": ("allowed", "published", "failed:result_write_failed"),
    }
    results = runtime.requester("goal", "asker").read()
    assert {r.text: r.recovered for r in results if r.text.startswith("Saved")} == {
        "Saved in recovered": True,
        "Saved in saved": False,
        "Saved in unwritten": True,
        "Saved in revoked": True,
    }
    assert runtime.verify() == []


def test_the_dump_once_opened_has_the_schema_of_a_new_store(runtime, tmp_path):
    Runtime(tmp_path / "new.db").close()

    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert stored.query(runtime.path, schema) == stored.query(tmp_path / "new.db", schema)


def test_the_script_still_makes_the_store_that_the_newest_dump_holds(path, tmp_path):
    script = Path(__file__).with_name("make_dump.py")
    stored.alter(
        path, subprocess.check_output([sys.executable, "-X", "utf8", script], encoding="utf-8")
    )

    with Runtime(path) as made, Runtime(stored.load_dump(tmp_path / "dump.db", 2)) as dumped:
        assert standing(made) == standing(dumped)
        assert standing(dumped).items() >= STANDING.items()
        assert dumped.verify() == []


def test_a_version_2_store_keeps_what_that_version_added(path):
    with Runtime(stored.load_dump(path, 2), clock=lambda: 1_800_001_000) as runtime:
        hosted = runtime.turn("human-hosted")
        assert (hosted.data, hosted.report) == ({"image": "发票.png"}, {"tokens": 7})
        assert runtime.conversation("wrapped").transcript()[0].reply == "Unwrapped"
        assert runtime.status("paused").conversations[0].paused_until > 1_800_086_400
        assert runtime.conversation("unverified").requests()[0].blocked_by == "unverified"
        assert runtime.conversation("dismissed").requests()[0].dismissed
        [grant] = runtime.grants("budget")
        assert (grant.turns_per_hour, grant.turns_spent) == (1, 1)
        [source] = runtime.sources(waiting=True)
        assert (source.operator, source.to, source.session_id) == ("owner", "Budget", "hosted")
        assert "erased" in {event.session_id for event in runtime.events()}


def test_output_that_version_1_saved_for_an_observing_executor_waits_to_be_observed(path):
    report = f"INSERT INTO peerturn_reports VALUES ('{testing.identity('saved').sha256}', '{{}}')"
    stored.alter(stored.load_dump(path), report)
    with Runtime(path) as runtime:
        runtime.recover()
        assert runtime.conversation("saved").requests()[0].blocked_by == "unverified"
        assert runtime.verify() == []
