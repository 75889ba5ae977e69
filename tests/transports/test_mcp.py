import json
import re
import signal
import subprocess
import time
from concurrent.futures import wait

import pytest
from jsonschema import Draft202012Validator

from peerturn import Brief, Runtime, testing
from peerturn.transports import mcp_descriptions
from peerturn.transports.callers import Named
from peerturn.transports.dispatcher import dispatch
from peerturn.transports.mcp_server import mcp_server
from support.entry_points import (
    COLLABORATE,
    WHO,
    mcp_client,
    mcp_process,
    peerturn,
    request_parameters,
    serving,
)
from support.steps import sql
from support.terminal import answer_next

PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'


@pytest.fixture
def tool(scene):
    named = Named("source-goal", "requester", None)
    with mcp_client(mcp_server(lambda: scene.runtime, named)) as tool:
        yield tool


def test_there_are_four_tools_and_none_takes_an_identity_or_a_path(tool):
    assert {each.name: list(each.input_schema["properties"]) for each in tool.listed()} == {
        "ask": ["question", "context", "files", "acceptance", "job", "to", "wait_seconds"],
        COLLABORATE: ["operation", "parameters", "chat_url"],
        "read_context": ["cursor", "request_id", "limit", "wait_seconds", "sources_after"],
        "consume_peer_result": ["request_id", "result_key"],
    }


def test_each_tool_fits_what_clients_pass_to_a_model(tool):
    for each in tool.listed():
        Draft202012Validator.check_schema(each.input_schema)
        assert not each.input_schema.keys() & {"anyOf", "oneOf", "allOf"}
        assert len(each.description) < 2_000
        assert each.annotations.destructive_hint is each.annotations.open_world_hint is False
    described = [mcp_descriptions.INSTRUCTIONS, *(each.description for each in tool.listed())]
    assert sum(map(len, described)) <= 3_100


def test_the_whole_job_needs_only_the_descriptions_and_the_replies(scene, tool):
    described = tool.listed()[1]
    example = json.loads(re.search(r'^\{"schema_version.*$', described.description, re.M)[0])

    def collaborate(operation, **parameters):
        arguments = {"operation": operation, "parameters": parameters}
        Draft202012Validator(described.input_schema).validate(arguments)
        return tool(COLLABORATE, arguments)

    source = {"parent_request_id": tool("read_context", {})["sources"][0]["parent_request_id"]}
    to = collaborate("discover", **source)["recipients"][0]["recipient"]
    sent = collaborate("request", **source, recipient=to, operation_id="one", brief=example)
    correction = {
        "operation_id": "two",
        "expected_revision": sent["revision"],
        "expected_digest": sent["revision_digest"],
        "brief": example | {"purpose": "Review it again"},
        "reason": "It changed",
    }
    address = {"recipient": to, "request_id": sent["request_id"]}
    collaborate("control", **address, control="revise", parameters=correction)
    answer_next(scene)

    context = tool("read_context", {})
    [item] = context["peer_returns"]["items"]
    assert (item["request_revision"], context["agenda"]["items"][0]["stage"]) == (2, "read")
    tool("consume_peer_result", {key: item[key] for key in ("request_id", "result_key")})
    assert tool("read_context", {})["agenda"]["items"] == []


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        (COLLABORATE, {"operation": "read", "parameters": {}}, "discover or request or control"),
        (COLLABORATE, {"operation": "discover", "parameters": "{"}, "an object, not text"),
        (COLLABORATE, {"operation": "discover"}, "is missing parent_request_id"),
        (COLLABORATE, {"operation": "discover", "parameters": {}, "goal_id": "x"}, "'goal_id'"),
        ("read_context", {"agent_id": "x"}, "unknown key: 'agent_id'"),
        ("consume_peer_result", {"request_id": "r", "requester": {}}, "unknown key: 'requester'"),
        ("ask", {"question": ""}, "question is blank"),
        ("ask", {"question": "Why?", "files": ["../x"]}, "must be a relative path"),
        ("ask", {"question": "Why?", "files": ["/etc/x"]}, "must be a relative path"),
        ("ask", {"question": "Why?", "wait_seconds": "soon"}, "a number of seconds"),
        ("allow", {}, "Use ask or original_conversation_collaboration"),
    ],
)
def test_a_bad_call_is_a_reply_that_the_model_can_act_on(tool, name, arguments, words):
    assert words in tool(name, arguments)["error"]


@pytest.mark.parametrize("chat_url", [None, ""])
def test_an_empty_optional_argument_counts_as_left_out(scene, tool, chat_url):
    arguments = {"operation": "request", "parameters": request_parameters(scene)}
    assert tool(COLLABORATE, arguments | {"chat_url": chat_url})["ok"]
    assert tool("read_context", {"cursor": None})["ok"]


def test_what_clients_habitually_send_is_mended_at_this_door_and_no_other(scene, tool):
    inputs = [{"ref": "./src/", "description": "All", "sha256": "", "delegation": None}]
    sloppy = request_parameters(scene, inputs=inputs, constraints=None, acceptance='["Says"]')
    assert not dispatch(scene.requester, "request", sloppy)["ok"]
    sent = tool(COLLABORATE, {"operation": "request", "parameters": json.dumps(sloppy)})
    meant = {"inputs": [{"ref": "src", "description": "All"}], "acceptance": ["Says"]}
    stored = scene.requester.inspect(sent["request_id"]).brief
    assert stored == Brief.from_json(testing.brief().to_json() | meant)

    def control(name, inner):
        address = {"recipient": json.dumps(sent["recipient"]), "request_id": sent["request_id"]}
        parameters = address | {"control": name, "parameters": inner}
        return tool(COLLABORATE, {"operation": "control", "parameters": parameters})

    basis = {"expected_revision": "1", "expected_digest": sent["revision_digest"]}
    assert control("inspect", None)["request_control"]["stage"] == "queued"
    cancel = json.dumps(basis | {"operation_id": "c", "reason": "Done", "brief": None})
    assert control("cancel", cancel)["request_control"]["stage"] == "cancelled"
    assert tool("read_context", {"limit": "5", "cursor": 0, "request_id": ""})["ok"]


def test_an_empty_discover_says_who_can_allow_the_source(scene, tool):
    arguments = {"operation": "discover", "parameters": {"parent_request_id": "parent-1"}}
    assert tool(COLLABORATE, arguments)["next_step"] is None
    scene.conversation.revoke("parent-1")
    assert "peerturn allow CONVERSATION parent-1" in tool(COLLABORATE, arguments)["next_step"]


def test_read_context_can_wait_for_what_is_under_way(scene, tool):
    assert tool.start("read_context", {"wait_seconds": 600}).result(30)["agenda"]["items"] == []
    scene.ask()
    assert tool("read_context", {"wait_seconds": 0.01})["peer_returns"]["items"] == []
    for text in ("First.", "Second."):
        scene.ask()
        waiting = tool.start("read_context", {"wait_seconds": 600})
        assert not wait([waiting], 0.05).done
        answer_next(scene, text)
        assert waiting.result(30)["peer_returns"]["items"][-1]["text"] == text


def test_chat_url_sends_the_operation_to_the_host(scene, path, tool):
    arguments = {"operation": "request", "parameters": request_parameters(scene)}
    seen_here = []
    scene.runtime.after_commit(seen_here.append)
    with serving(path) as url:
        assert tool(COLLABORATE, arguments | {"chat_url": url})["ok"]
    assert (len(scene.conversation.turns()), seen_here) == (1, [])


def test_a_client_of_the_older_handshake_stays_bound_to_the_lifetime_it_started_in(scene, path):
    with mcp_client(mcp_process(path), mode="legacy") as tool:
        assert len(tool("read_context", {})["sources"]) == 1
        scene.runtime.end_goal("source-goal")
        scene.runtime.register("source-goal", "requester").open_source("parent-2", "Later work")
        assert tool("read_context", {})["sources"] == []


def test_a_store_that_cannot_be_opened_is_told_to_the_model_and_tried_again(tmp_path):
    path = tmp_path / "missing" / "store.db"
    with mcp_client(mcp_server(lambda: Runtime(path), Named("new", "agent", None))) as tool:
        assert tool("read_context", {})["code"] == "store_error"
        path.parent.mkdir()
        assert tool("read_context", {})["sources"] == []


def test_the_server_ends_quietly_when_its_client_has_vanished(path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(peerturn(path, "mcp"), bufsize=0, **pipes) as server:
        server.stdin.write(PING)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.stdout.close()
        server.stdin.write(b"%s%s" % (PING, PING.replace(b"1", b"2")))
        server.stdin.close()
        assert (server.stderr.read(), server.wait(), path.exists()) == (b"", 0, False)


def test_ctrl_c_ends_the_server_while_its_input_is_open(scene, path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(peerturn(path, "mcp", *WHO), bufsize=0, **pipes) as server:
        server.stdin.write(PING)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(20) == -signal.SIGINT


def test_a_damaged_result_is_named_beside_the_others_and_ends_no_wait(scene, tool, path):
    lost = scene.ask()
    answer_next(scene, "Refund 1000")
    scene.ask()
    answer_next(scene, "Sound")
    sql(path, "UPDATE peerturn_outputs SET text = replace(text, '1000', '9000')")
    context = tool("read_context", {})
    returns = context["peer_returns"]
    assert [each["text"] for each in returns["items"]] == ["Sound"]
    assert returns["damaged"]["request_ids"] == [lost.request_id]
    assert "9000" not in str(context)
    assert dispatch(scene.requester, "read", {})["peer_returns"] == returns

    scene.ask()
    began = time.monotonic()
    tool("read_context", {"wait_seconds": 0.3})
    assert time.monotonic() - began >= 0.3
