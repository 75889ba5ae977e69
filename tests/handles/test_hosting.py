"""What a chat host needs: data, reports, waits for the owner, and sources kept to one operator."""

from functools import reduce

import pytest

from peerturn import InvalidInput, NotFound, OperationConflict, Runtime, testing
from support.steps import blocker, failed, moves, refused, run, serve_by_hand

IMAGE = {"attachments": [{"name": "发票.png", "bytes": 3}], "model": None}


def names(sources):
    return [source.parent_request_id for source in sources]


def test_data_travels_with_a_turn_whose_text_may_then_be_empty(scene):
    assert scene.conversation.submit("", key="_1", data=IMAGE).data == IMAGE
    claim = scene.conversation.claim()
    assert (claim.data, claim.model_input) == (IMAGE, "")
    assert claim.finish("An invoice").data == scene.conversation.transcript()[0].data == IMAGE


@pytest.mark.parametrize("other", [None, {}, {"a": True, "b": 2}])
def test_a_retry_must_repeat_the_data_in_any_order_of_keys(scene, path, other):
    first = scene.conversation.submit("Look", key="-1", data={"a": 1, "b": 2})
    assert scene.conversation.submit("Look", key="-1", data={"b": 2, "a": 1}) == first
    with refused(path, OperationConflict):
        scene.conversation.submit("Look", key="-1", data=other)


def test_data_nests_32_levels_and_no_more(scene, path):
    deepest = reduce(lambda inner, _: [inner], range(32), 0)
    assert scene.conversation.submit("", key="a", data=deepest).data == deepest
    endless = []
    endless.append(endless)
    for data in ([deepest], endless):
        with refused(path, InvalidInput, "deeper than 32"):
            scene.conversation.submit("", key="b", data=data)


def test_a_report_is_committed_at_once_and_never_shown_to_a_requester(scene, path):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    claim.report({"native_turn": "t-9"})
    with Runtime(path, readonly=True) as other:
        assert other.turn(receipt.turn_key).report == {"native_turn": "t-9"}
    claim.report({"native_turn": "t-9", "tokens": 7})
    assert claim.finish(testing.answer(claim)).report["tokens"] == 7
    assert "t-9" not in repr([scene.requester.inspect(receipt.request_id), scene.requester.read()])


def test_a_turn_says_while_it_waits_for_its_owner(scene):
    receipt, behind = scene.ask(), scene.ask()
    claim = scene.conversation.claim()
    with claim.waiting("May I run rm -r build?"):
        view = scene.runtime.request(receipt.request_id)
        assert (view.blocked_by, view.blocked_detail) == (
            "waiting_for_owner",
            "May I run rm -r build?",
        )
        assert scene.requester.inspect(receipt.request_id).blocked_detail is None
        assert scene.runtime.request(behind.request_id).actions == ("approve", "work")
    assert blocker(scene, receipt) is None


def test_a_turn_waits_until_the_last_of_several_approvals_is_answered(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    with claim.waiting("First"):
        with claim.waiting("Second"):
            pass
        assert scene.runtime.request(receipt.request_id).blocked_detail == "First"


def test_no_worker_is_the_blocker_until_a_live_runtime_claims(scene, path):
    receipt = scene.ask()
    assert scene.runtime.request(receipt.request_id).actions == ("start_worker",)
    with Runtime(path) as other:
        serve_by_hand(testing.scene(other))
        assert blocker(scene, receipt) is None
        assert scene.runtime.status().conversations[0].served
    assert blocker(scene, receipt) == "no_worker"


@pytest.mark.parametrize("moved", [False, True])
def test_a_native_thread_runs_one_turn_whichever_conversations_name_it(scene, moved):
    identity, first = scene.conversation.identity, scene.say()
    claim = scene.conversation.claim()
    if moved:
        scene.conversation.observe(testing.identity("elsewhere"))
    reopened = scene.runtime.connect("session-2", identity, replace=True)
    reopened.submit("Hello again", key="again")

    assert reopened.claim() is None
    assert scene.runtime.item("again").turn_ahead == first.key
    claim.finish("Done")
    assert reopened.claim().turn.key == "again"


def test_wait_any_gives_the_first_request_that_is_at_rest(scene):
    ended, waiting = failed(scene), scene.ask()
    ids = [waiting.request_id, ended.request_id]
    assert scene.requester.wait_any(ids, timeout=None).request_id == ended.request_id
    with pytest.raises(TimeoutError, match=waiting.request_id):
        scene.requester.wait_any(ids[:1], timeout=0)


def test_the_owner_can_wait_for_a_human_turn(scene):
    key = scene.say().key
    with pytest.raises(TimeoutError):
        scene.runtime.wait(key, timeout=0)
    run(scene)
    assert scene.runtime.wait(key, timeout=None).answered


def test_an_operators_source_is_hidden_from_other_operators_conversations(scene, path):
    theirs = scene.runtime.connect("theirs", testing.identity("t", operator="another"))
    scene.requester.open_source("private", "A secret", operator="another")
    assert names(theirs.sources()) == ["parent-1", "private"]
    assert names(scene.conversation.sources()) == ["parent-1"]
    assert scene.conversation.sources(waiting=True) == []
    assert scene.runtime.status("session-1").waiting == ()
    assert [each.session_id for each in scene.runtime.conversations(wanted_by="private")] == [
        "theirs"
    ]
    for call in (scene.conversation.allow, scene.conversation.revoke):
        with refused(path, NotFound, "There is no source private"):
            call("private")
    with refused(path, OperationConflict):
        scene.requester.open_source("private", "A secret")
    assert theirs.allow("private").stands


def test_lists_of_sources_can_be_paged(scene):
    with scene.runtime.transaction():
        for number in range(250):
            scene.requester.open_source(f"s{number}", "A job", operator=[None, "owner"][number % 2])
    for handle in (scene.runtime, scene.conversation, scene.requester):
        assert len(handle.sources()) == 251
        assert names(handle.sources(limit=2, after="s99")) == ["s100", "s101"]
    assert names(scene.conversation.sources(newest_first=True, after="s1")) == ["s0", "parent-1"]
    status = scene.runtime.status()
    assert (names(status.waiting)[0], len(status.waiting), status.more_waiting) == ("s249", 5, True)


def test_a_source_waits_until_the_conversation_that_it_names_allows_it(scene):
    billing = scene.runtime.connect("b", testing.identity("b"), title="Billing")
    scene.requester.open_source("job", "A job")
    assert scene.requester.ask_for_grant("job", to="billing").waiting
    assert (names(billing.sources(waiting=True)), scene.conversation.sources(waiting=True)) == (
        ["job"],
        [],
    )
    scene.conversation.allow("job")
    with pytest.raises(TimeoutError):
        scene.requester.wait_for_grant("job", timeout=0)
    billing.allow("job")
    assert len(scene.requester.wait_for_grant("job", timeout=0).recipients) == 2
    assert scene.runtime.sources(waiting=True) == []


def test_a_source_is_not_offered_to_the_conversation_that_it_speaks_from(scene):
    scene.runtime.register("own", "agent", session_id="session-1").open_source("job", "A job")
    assert scene.conversation.sources(waiting=True) == []
    assert scene.runtime.conversations(wanted_by="job") == []


def test_a_declined_source_may_ask_again_and_a_revoked_one_may_not(scene):
    after = scene.runtime.events()[-1].seq
    scene.requester.open_source("job", "A job")
    assert not scene.runtime.decline("job").waiting
    assert scene.requester.wait_for_grant("job", timeout=0).recipients == ()
    assert scene.requester.ask_for_grant("job").waiting
    scene.requester.close_source("job")
    expected = ["source.create", "source.answer", "source.ask", "source.close"]
    assert moves(scene.runtime.events(after)) == expected
    scene.conversation.revoke("parent-1")
    assert not scene.requester.ask_for_grant("parent-1").waiting
    assert scene.runtime.verify() == []


def test_listing_an_executor_lets_its_conversations_receive(runtime):
    conversation = runtime.connect("s", testing.identity("thread", executor="acp"))
    runtime.add_executor("acp")
    runtime.add_executor("acp")
    assert (runtime.executors, conversation.unavailable_reason) == (("codex", "acp"), None)
    assert [each.session_id for each in runtime.conversations(native_thread="thread")] == ["s"]
