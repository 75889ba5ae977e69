import json
import re
import signal
import subprocess

import pytest
from jsonschema import Draft202012Validator

from peerturn.transports.mcp_server import mcp_server
from support.entry_points import (
    COLLABORATE,
    WHO,
    answer_next,
    mcp_client,
    mcp_process,
    peerturn,
    request_parameters,
    serving,
)


@pytest.fixture
def tool(scene):
    with mcp_client(mcp_server(scene.runtime, scene.requester)) as tool:
        yield tool


def test_there_are_three_tools_and_none_takes_an_identity_or_a_path(tool):
    assert {each.name: list(each.input_schema["properties"]) for each in tool.listed()} == {
        COLLABORATE: ["operation", "parameters", "chat_url"],
        "read_context": ["cursor", "request_id", "limit"],
        "consume_peer_result": ["request_id", "result_key"],
    }


def test_each_tool_fits_what_clients_pass_to_a_model(tool):
    for each in tool.listed():
        Draft202012Validator.check_schema(each.input_schema)
        assert not each.input_schema.keys() & {"anyOf", "oneOf", "allOf"}
        assert len(each.description) < 2_000


def test_the_whole_job_needs_only_the_descriptions_and_the_replies(scene, tool):
    described = tool.listed()[0]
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
        (COLLABORATE, {"operation": "discover", "parameters": "{}"}, "an object, not text"),
        (COLLABORATE, {"operation": "discover"}, "is missing parameters"),
        (COLLABORATE, {"operation": "discover", "parameters": {}, "goal_id": "x"}, "'goal_id'"),
        ("read_context", {"agent_id": None}, "unknown key: 'agent_id'"),
        ("consume_peer_result", {"request_id": "r", "requester": {}}, "entry point supplies"),
        ("allow", {}, "Use original_conversation_collaboration or read_context"),
    ],
)
def test_a_bad_call_is_a_reply_that_the_model_can_act_on(tool, name, arguments, words):
    assert words in tool(name, arguments)["error"]


@pytest.mark.parametrize("chat_url", [None, ""])
def test_an_empty_optional_argument_counts_as_left_out(scene, tool, chat_url):
    arguments = {"operation": "request", "parameters": request_parameters(scene)}
    assert tool(COLLABORATE, arguments | {"chat_url": chat_url})["ok"]
    assert tool("read_context", {"cursor": None})["ok"]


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


def test_an_unknown_requester_stops_the_server_at_start(runtime, path):
    done = subprocess.run(peerturn(path, "mcp", *WHO), input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: Agent requester is not registered")


def test_ctrl_c_ends_the_server_while_its_input_is_open(scene, path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(peerturn(path, "mcp", *WHO), bufsize=0, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(20) == -signal.SIGINT
