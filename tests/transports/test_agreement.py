"""One story, told through every entry point, from copies of one store."""

import json
import re
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from peerturn import Limits, Runtime, testing
from support.entry_points import ENTRY_POINTS, in_process, request_parameters
from support.terminal import answer_next

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+00:00")


class Story:
    def __init__(self, scene, call):
        self.scene = scene
        self.call = call
        self.replies = []

    def ok(self, operation, parameters=None):
        reply = self._recorded(operation, parameters or {})
        assert reply["ok"] is True, reply
        return reply

    def refused(self, code, operation, parameters):
        reply = self._recorded(operation, parameters)
        assert (reply["ok"], reply.get("code")) == (False, code), reply
        return reply

    def control(self, sent, control, basis=None, **parameters):
        if basis:
            parameters |= {
                "operation_id": f"{control}:1",
                "expected_revision": basis["revision"],
                "expected_digest": basis["revision_digest"],
                "reason": "范围变了",
            }
        address = {"recipient": sent["recipient"], "request_id": sent["request_id"]}
        return "control", address | {"control": control, "parameters": parameters}

    def sql(self, statement):
        with closing(sqlite3.connect(self.scene.runtime.path, isolation_level=None)) as db:
            db.execute(statement)

    def _recorded(self, operation, parameters):
        reply = self.call(operation, parameters)
        text = json.dumps(reply, sort_keys=True).replace(str(self.scene.runtime.path), "STORE")
        self.replies.append(TIME.sub("TIME", text))
        return reply


def ask_and_retry(story):
    scene = story.scene
    [source] = story.ok("sources")["sources"]
    found = story.ok("discover", {"parent_request_id": source["parent_request_id"]})
    assert found["recipients"] == [{"recipient": scene.recipient.to_json(), "title": "账单"}]

    sent = story.ok("request", request_parameters(scene))
    assert (sent["status"], sent["turn_id"]) == ("queued", f"peer-{sent['request_id']}")
    assert sent["replayed"] is sent["goal_created"] is False
    assert sent["recovered_result"] is None
    assert story.ok("request", request_parameters(scene)) == sent | {"replayed": True}
    story.refused("request_operation_conflict", "request", request_parameters(scene, purpose="X"))
    story.refused("invalid_request", "request", request_parameters(scene, "op-2", acceptance=[]))
    story.refused("invalid_request", "request", request_parameters(scene) | {"requester": {}})
    return sent


def revise_read_and_consume(story, sent):
    answer_next(story.scene, "First.")
    corrected = testing.brief("复查重试策略").to_json()
    view = story.ok(*story.control(sent, "revise", sent, brief=corrected))["request_control"]
    assert (view["revision"], view["brief"], view["assessment"]) == (2, corrected, None)
    story.refused("request_basis_changed", *story.control(sent, "cancel", sent))
    steps = [(item["step"], item["corrected"]) for item in story.ok("agenda")["items"]]
    assert steps == [("consume_peer_result", False), ("await_peer_result", True)]

    answer_next(story.scene, "第二。")
    which = {"request_id": sent["request_id"]}
    story.refused("illegal_transition", "consume", which)
    page = story.ok("read", {"limit": 1})["peer_returns"]
    rest = story.ok("read", {"cursor": page["next_cursor"]})["peer_returns"]
    assert (page["has_more"], rest["has_more"], rest["next_cursor"]) == (True, False, None)
    assert [
        (item["text"], item["request_revision"], item["current_request_revision"], item["current"])
        for item in page["items"] + rest["items"]
    ] == [("First.", 1, 2, False), ("第二。", 2, 2, True)]
    assert story.ok("consume", which)["result_key"] == "conclusion"
    story.ok("consume", which | {"result_key": rest["items"][0]["result_key"]})
    view = story.ok(*story.control(sent, "inspect"))["request_control"]
    assert (view["stage"], view["assessment"]["decision"]) == ("consumed", "adopt")


def fill_the_queue_and_cancel(story):
    sent = story.ok("request", request_parameters(story.scene, "op-3"))
    kept = story.refused("session_queue_full", "request", request_parameters(story.scene, "op-4"))
    cancelled = story.ok(*story.control(sent, "cancel", sent))
    assert cancelled["request_control"]["control_state"] == "cancelled"
    assert cancelled["turn_stop"]["turn_id"] == sent["turn_id"]
    brief = testing.brief().to_json()
    story.refused("request_cancelled", *story.control(sent, "revise", sent, brief=brief))
    admitted = story.ok("request", request_parameters(story.scene, "op-4"))
    assert (admitted["request_id"], admitted["status"]) == (kept["request_id"], "queued")
    return admitted


def lose_everything(story, sent):
    scene = story.scene
    story.refused("not_found", "consume", {"request_id": "0" * 64})
    scene.runtime.prune(time.time() + 60)
    story.refused("pruned", "request", request_parameters(scene))
    story.sql("UPDATE peerturn_entries SET route = NULL")
    story.refused("route_mismatch", *story.control(sent, "inspect"))
    assert story.ok("agenda")["scan_complete"] is False
    new = request_parameters(scene, "op-5")
    scene.conversation.revoke(scene.parent_request_id)
    story.refused("grant_required", "request", new)
    scene.conversation.disconnect()
    story.refused("recipient_unavailable", "request", new)
    scene.requester.close_source(scene.parent_request_id)
    story.refused("source_unavailable", "request", new)
    story.sql("DROP TABLE peerturn_inputs")
    story.sql("UPDATE peerturn_entries SET route = requester || '/' || source || '/' || address")
    story.refused("store_error", *story.control(sent, "inspect"))


def tell(entry_point, original, path):
    shutil.copy(original, path)
    with Runtime(path) as runtime, entry_point(path) as call:
        story = Story(testing.scene(runtime), call)
        revise_read_and_consume(story, ask_and_retry(story))
        lose_everything(story, fill_the_queue_and_cancel(story))
    return story.replies


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_every_entry_point_gives_the_same_replies(name, tmp_path):
    original = tmp_path / "original.db"
    with Runtime(original, limits=Limits(queued_peer_turns=1)) as runtime:
        testing.scene(runtime, title="账单")
    expected = tell(in_process, original, tmp_path / "expected.db")
    assert tell(ENTRY_POINTS[name], original, tmp_path / "told.db") == expected


def test_every_entry_point_says_busy_while_the_store_is_held(scene, path):
    with ExitStack() as stack, ThreadPoolExecutor(len(ENTRY_POINTS)) as pool:
        calls = [stack.enter_context(each(path)) for each in ENTRY_POINTS.values()]
        with scene.runtime.transaction():
            replies = list(pool.map(lambda call: call("request", request_parameters(scene)), calls))
    assert replies == [replies[0]] * len(calls)
    assert replies[0]["code"] == "busy"


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_sixteen_identical_requests_at_once_give_one_turn(name, scene, path):
    together = threading.Barrier(16)

    def send(call):
        together.wait()
        return call("request", request_parameters(scene))

    with ENTRY_POINTS[name](path) as call, ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(send, [call] * 16))
    [turn] = scene.conversation.turns()
    assert {reply["turn_id"] for reply in replies} == {turn.key}
    assert sorted(reply["replayed"] for reply in replies) == [False] + [True] * 15


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_an_empty_discover_suggests_commands_that_reach_the_store_in_use(scene, path, entry_point):
    scene.conversation.revoke("parent-1")
    with ENTRY_POINTS[entry_point](path) as call:
        step = call("discover", {"parent_request_id": "parent-1"})["next_step"]
    assert f"`peerturn --db {path} allow CONVERSATION parent-1`" in step
    assert f"`peerturn --db {path} panel`" in step
