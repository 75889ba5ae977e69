"""Replies fit their client, here Codex with its smallest limit."""

import json
from functools import partial

import pytest

from peerturn import testing
from peerturn.transports.callers import Named
from peerturn.transports.mcp_server import mcp_server
from support.entry_points import COLLABORATE, mcp_client
from support.terminal import answer_next


@pytest.fixture
def tool(scene):
    def bounded(name, arguments):
        reply = unbounded(name, arguments, thread="codex-thread")
        compact = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        assert len(compact.encode()) <= 11_000
        return reply

    named = Named("source-goal", "requester", None)
    with mcp_client(mcp_server(lambda: scene.runtime, named)) as unbounded:
        yield bounded


def pages(tool, cursor=None):
    while True:
        page = tool("read_context", {"cursor": cursor})["peer_returns"]
        yield page["items"]
        if not page["has_more"]:
            return
        cursor = page["next_cursor"]


def test_only_what_a_page_holds_is_marked_read(scene, tool):
    sent = [scene.ask().request_id for _ in range(6)]
    for size in (8_000, 100, 100, 8_000, 30, 20_000):
        answer_next(scene, "x" * size)
    whole = []
    for items in pages(tool):
        parts = {item["request_id"]: item.get("part", {"to": 0, "of": 0}) for item in items}
        whole += [request_id for request_id, part in parts.items() if part["to"] == part["of"]]
        assert [each for each in sent if scene.requester.inspect(each).stage == "read"] == whole
    assert whole == sent


@pytest.mark.parametrize("letters", ["ab", "结论", "😀\x01", '"\\'])
def test_the_largest_conclusion_is_read_whole_and_only_then_consumed(scene, tool, letters):
    question = {"question": "问" * 2_000, "context": "x" * 6_000, "wait_seconds": 0}
    ask = partial(tool, "ask", question | {"job": "Ship the invoice fix"})
    which = {"request_id": ask()["request_id"]}
    reason, text = "\x02" * 2_000, letters * 10_000
    with scene.conversation.claim() as claim:
        claim.finish(testing.answer(claim, text, reason=reason))

    first = ask()
    assert (first["stage"], tool("consume_peer_result", which)["ok"]) == ("published", False)
    assert first["next_cursor"] in first["next_step"]
    parts = [first["result"], *(part for [part] in pages(tool, first["next_cursor"]))]
    assert ["".join(part[key] for part in parts) for key in ("reason", "text")] == [reason, text]
    assert tool("consume_peer_result", which)["ok"]


def test_long_lists_are_cut_and_say_by_how_many(scene, tool):
    for number in range(30):
        scene.ask("问" * 2_000)
        scene.requester.open_source(f"source-{number}", "因" * 2_000)
        testing.scene(scene.runtime, f"other-{number}", title="题" * 500)
    answer_next(scene, "x" * 20_000)

    context = tool("read_context", {})
    agenda = context["agenda"]
    assert len(agenda["items"]) + agenda["omitted_count"] == 30
    sources = context["sources"]
    while context["more_sources"]:
        context = tool("read_context", {"sources_after": sources[-1]["parent_request_id"]})
        sources += context["sources"]
    assert len(sources) == 31
    found = tool(
        COLLABORATE, {"operation": "discover", "parameters": {"parent_request_id": "parent-1"}}
    )
    assert len(found["recipients"]) + found["omitted_count"] == 31


def test_a_control_reply_gives_up_the_brief_that_would_not_fit(scene, tool):
    sent = scene.ask("问" * 2_000, context="x" * 6_000)
    address = {"recipient": scene.recipient.to_json(), "request_id": sent.request_id}
    arguments = {"operation": "control", "parameters": address | {"control": "inspect"}}
    view = tool(COLLABORATE, arguments)["request_control"]
    assert (view["brief"], view["revision_digest"]) == (None, sent.digest)
