import json
import time
from concurrent.futures import wait
from functools import partial

import pytest

from peerturn import Limits, Runtime, testing
from peerturn.transports.mcp_server import mcp_server
from support.entry_points import COLLABORATE, mcp_client
from support.patience import until

NOW = {"question": "Can a total be rounded twice?", "job": "Ship the fix", "wait_seconds": 0}
PATIENTLY = NOW | {"wait_seconds": None}


def connect(runtime, name, title=""):
    return runtime.connect(name, testing.identity(f"thread-of-{name}"), title=title)


def allow(conversation, runtime):
    [source] = until(runtime.sources)
    conversation.allow(source.parent_request_id)
    return source.parent_request_id


def answer(conversation, text="It holds."):
    with conversation.claim(wait=60) as claim:
        claim.finish(testing.answer(claim, text))


def control(tool, reply, name, **more):
    basis = {"expected_revision": reply["revision"], "expected_digest": reply["revision_digest"]}
    parameters = {key: reply[key] for key in ("recipient", "request_id")} | {
        "control": name,
        "parameters": basis | {"operation_id": name, "reason": "It changed", **more},
    }
    assert tool(COLLABORATE, {"operation": "control", "parameters": parameters})["ok"]


@pytest.fixture
def billing(runtime):
    return connect(runtime, "billing", "The billing service")


@pytest.fixture
def tool(runtime):
    with mcp_client(mcp_server(lambda: runtime)) as tool:
        yield tool


@pytest.fixture
def source(runtime, billing, tool):
    """The job of `NOW`, which billing has allowed."""
    tool("ask", NOW)
    return allow(billing, runtime)


def test_one_call_waits_for_the_grant_and_the_answer_and_one_more_consumes(runtime, billing, tool):
    heard = []

    async def hear(progress, total, message):
        heard.append(message)

    asked = PATIENTLY | {"context": "Per line", "files": ["./a.py"], "acceptance": ["Shows it"]}
    call = tool.start("ask", asked, progress_callback=hear)
    source = allow(billing, runtime)
    answer(billing)
    reply = call.result()
    result = reply["result"]
    assert (reply["stage"], result["text"]) == ("read", "It holds.")
    brief = runtime.request(reply["request_id"]).brief
    assert (brief.purpose, brief.context) == (NOW["question"], "Per line")
    assert (brief.inputs[0].ref, brief.acceptance) == ("a.py", ("Shows it",))
    assert tool("read_context", {})["peer_returns"]["items"] == [result]
    assert tool("consume_peer_result", {"request_id": reply["request_id"]})["consumed"]
    assert f"peerturn allow CONVERSATION {source}" in heard[0]


@pytest.mark.parametrize("to", ["billing", "nobody"])
def test_before_a_grant_the_asker_learns_nothing_of_any_conversation(runtime, tool, to):
    alone = tool("ask", NOW | {"to": to})
    connect(runtime, "billing")
    assert tool("ask", NOW | {"to": to}) == alone
    assert (alone["ok"], alone["stage"], alone["request_id"]) == (True, "awaiting_grant", None)
    [source] = runtime.sources(waiting=True)
    assert (source.purpose, source.to, runtime.grants()) == ("Ship the fix", to, [])


def test_the_same_job_is_the_same_source_and_by_default_it_is_the_question(runtime, source, tool):
    assert tool("ask", NOW | {"question": "And a refund?"})["stage"] == "queued"
    assert tool("ask", NOW | {"job": None})["stage"] == "awaiting_grant"
    assert [each.purpose for each in runtime.sources()] == ["Ship the fix", NOW["question"]]


def test_a_question_is_one_request_until_its_result_is_consumed(runtime, billing, source, tool):
    seen = set()
    for times in range(1, 10):
        queued = tool("ask", NOW)
        assert tool("ask", NOW | {"to": "billing"}) == queued
        answer(billing, f"Answer {times}")
        assert tool("ask", NOW)["result"]["text"] == f"Answer {times}"
        assert tool("ask", NOW)["request_id"] == queued["request_id"]
        tool("consume_peer_result", {"request_id": queued["request_id"]})
        seen.add(queued["request_id"])
        if times % 3 == 0:
            runtime.prune(time.time() + 60)
    assert len(seen) == 9


def test_calls_that_are_cancelled_or_made_together_make_one_turn(billing, source, tool):
    cancelled = tool.start("ask", PATIENTLY)
    until(billing.turns)
    assert cancelled.cancel()
    together = [tool.start("ask", PATIENTLY) for _ in range(4)]
    answer(billing)
    assert {call.result()["result"]["text"] for call in together} == {"It holds."}
    assert len(billing.turns()) == 1


def test_a_failure_is_told_by_its_kind_and_only_a_revision_runs_it_again(billing, source, tool):
    call = tool.start("ask", PATIENTLY)
    billing.claim(wait=60).finish('{"decision": "SECRET')
    failed = call.result()
    assert (failed["stage"], failed["turn"]["cause"]) == ("failed", "invalid_answer")
    assert "cut off" in failed["turn"]["detail"]
    assert "SECRET" not in json.dumps(failed)
    assert tool("ask", PATIENTLY) == failed
    assert len(billing.turns()) == 1

    control(tool, failed, "revise", brief=testing.brief().to_json())
    answer(billing)
    assert tool("ask", NOW)["result"]["request_revision"] == 2


def test_it_goes_on_waiting_for_an_answer_that_is_owed(runtime, billing, source, tool):
    call = tool.start("ask", PATIENTLY)
    with billing.claim(wait=60) as claim:
        billing.disconnect()
        assert claim.finish(testing.answer(claim)).state == "failed"
    assert not wait([call], 0.1).done
    connect(runtime, "billing")
    runtime.recover()
    assert call.result()["result"]["recovered"]


def test_a_question_that_its_asker_cancelled_can_be_asked_anew(source, tool):
    first = tool("ask", NOW)
    control(tool, first, "cancel")
    again = tool("ask", NOW)
    assert (again["stage"], again["request_id"] == first["request_id"]) == ("queued", False)


@pytest.mark.parametrize("change", ["disconnect", "revoke", "close", "another grant"])
def test_a_repeat_finds_its_result_whatever_has_changed(runtime, billing, source, tool, change):
    tool("ask", NOW)
    answer(billing)
    ref = runtime.source(source).requester
    {
        "disconnect": billing.disconnect,
        "revoke": partial(billing.revoke, source),
        "close": partial(runtime.requester(ref.goal_id, ref.agent_id).close_source, source),
        "another grant": partial(connect(runtime, "docs").allow, source),
    }[change]()
    assert tool("ask", NOW)["result"]["text"] == "It holds."


def test_a_name_is_needed_only_when_several_have_allowed_the_job(runtime, source, tool):
    connect(runtime, "docs", "The manual").allow(source)
    connect(runtime, "private")
    error = tool("ask", NOW)["error"]
    assert "billing ('The billing service'), docs ('The manual')." in error
    for name, session in (("The manual", "docs"), ("billing", "billing")):
        assert tool("ask", NOW | {"to": name})["recipient"]["session_id"] == session
    assert tool("ask", NOW | {"to": "private"})["stage"] == "awaiting_grant"


def test_a_wrong_name_is_corrected_as_soon_as_a_grant_allows_it(runtime, billing, tool):
    call = tool.start("ask", PATIENTLY | {"to": "the billing one"})
    allow(billing, runtime)
    for reply in (call.result(30), tool.start("ask", PATIENTLY | {"to": "invoices"}).result(30)):
        assert "set `to` to it: billing ('The billing service')" in reply["next_step"]
    assert billing.turns() == []
    assert tool("ask", NOW | {"to": "billing"})["stage"] == "queued"
    assert runtime.sources(waiting=True) == []

    tool("ask", NOW | {"to": "invoices"})
    call = tool.start("ask", PATIENTLY | {"to": "invoices"})
    allow(invoices := connect(runtime, "invoices"), runtime)
    answer(invoices)
    assert call.result()["stage"] == "read"


def test_an_owners_refusal_ends_the_wait(runtime, billing, tool):
    call = tool.start("ask", PATIENTLY)
    [source] = until(partial(runtime.sources, waiting=True))
    runtime.decline(source.parent_request_id)
    assert "did not allow" in call.result(30)["next_step"]
    assert runtime.sources(waiting=True) == []


def test_a_revoked_job_does_not_trouble_its_owner_again(runtime, billing, source, tool):
    billing.revoke(source)
    assert "did not allow" in tool.start("ask", PATIENTLY).result(30)["next_step"]
    assert runtime.sources(waiting=True) == []


@pytest.mark.parametrize("to", [None, "billing"])
def test_a_job_stops_wanting_a_grant_once_its_conversation_is_back(
    runtime, billing, source, tool, to
):
    billing.disconnect()
    assert "It is disconnected." in tool("ask", NOW | {"to": to})["next_step"]
    connect(runtime, "billing")
    assert tool("ask", NOW | {"to": to})["stage"] == "queued"
    assert runtime.sources(waiting=True) == []


def test_asking_one_conversation_leaves_the_job_waiting_for_another(runtime, source, tool):
    connect(runtime, "docs")
    tool("ask", NOW | {"to": "docs"})
    assert tool("ask", NOW | {"to": "billing"})["stage"] == "queued"
    assert [each.to for each in runtime.sources(waiting=True)] == ["docs"]


def test_an_erasure_ends_the_wait_and_does_not_invite_a_repeat(billing, source, tool):
    call = tool.start("ask", PATIENTLY)
    until(billing.turns)
    billing.erase()
    assert call.result(30)["code"] == "pruned"
    assert "do not ask again" in call.result()["error"]


def test_a_server_outlives_the_deletion_of_its_store(path):
    opened = []
    with mcp_client(mcp_server(lambda: opened.append(Runtime(path)) or opened[-1])) as tool:
        tool("ask", NOW)
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink()
        tool("ask", NOW | {"job": "Start afresh"})
    with opened[-1], Runtime(path) as runtime:
        assert [each.purpose for each in runtime.sources()] == ["Start afresh"]


def test_a_repeat_admits_a_request_that_met_a_full_queue(path, billing, source, tool):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    tool("ask", NOW | {"question": "Ahead"})
    pending = tool("ask", NOW)
    assert (pending["stage"], pending["blocked_by"]) == ("pending", "queue_full")
    answer(billing)
    admitted = tool("ask", NOW)
    assert (admitted["stage"], admitted["request_id"]) == ("queued", pending["request_id"])


def test_two_threads_of_one_server_never_see_each_others_results(runtime, billing, tool):
    tool("ask", NOW, thread="one")
    allow(billing, runtime)
    which = {"request_id": tool("ask", NOW, thread="one")["request_id"]}
    answer(billing)
    assert tool("ask", NOW, thread="two")["stage"] == "awaiting_grant"
    for other in ("two", None):
        assert tool("read_context", {}, thread=other)["peer_returns"]["items"] == []
        assert tool("read_context", which, thread=other)["code"] == "not_found"
    with mcp_client(mcp_server(lambda: runtime)) as restarted:
        assert restarted("ask", NOW, thread="one")["result"]["text"] == "It holds."


def test_a_client_that_names_no_conversation_is_new_to_each_server(runtime, source):
    with mcp_client(mcp_server(lambda: runtime)) as other:
        assert other("read_context", {})["sources"] == []


def test_an_asker_is_linked_to_its_own_conversation_and_cannot_wait_on_it(runtime, billing, tool):
    tool("ask", NOW, thread="thread-of-billing")
    assert runtime.source(allow(billing, runtime)).session_id == "billing"
    billing.submit("Ask yourself", key="k")
    with billing.claim() as claim:
        reply = tool.start("ask", PATIENTLY, thread="thread-of-billing").result(30)
        claim.finish("I cannot.")
    assert reply["blocked_by"] == "cycle"


def test_a_call_that_meets_a_full_queue_waits_for_room(path, runtime, billing, source, tool):
    Runtime(path, limits=Limits(queued_peer_turns=1)).close()
    tool("ask", NOW | {"question": "Ahead"})
    call = tool.start("ask", PATIENTLY)
    until(lambda: len(billing.requests()) == 2)
    assert not wait([call], 0.1).done
    answer(billing, "First")
    answer(billing, "Second")
    assert call.result(30)["result"]["text"] == "Second"


@pytest.mark.parametrize("answered", [False, True])
def test_it_does_not_wait_for_what_a_closed_job_can_never_get(
    runtime, billing, source, tool, answered
):
    tool("ask", NOW)
    claim = billing.claim()
    ref = runtime.source(source).requester
    runtime.requester(ref.goal_id, ref.agent_id).close_source(source)
    if answered:
        claim.finish(testing.answer(claim))
    reply = tool.start("ask", PATIENTLY).result(20)
    assert (reply["blocked_by"], reply["under_way"]) == ("source_unavailable", False)
    assert reply["next_step"].endswith("Give `job` in other words.")
