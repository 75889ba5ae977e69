"""Every argument of every call refuses what it cannot use, by name, and writes nothing."""

import pytest

from peerturn import InvalidInput, Limits, Runtime, testing
from support.steps import answered, basis, refused, unchanged

NEVER_VALID = [object(), b"bytes", [1], {"key": 1}, -1, float("nan")]
TEXT = [*NEVER_VALID, 1, True]
ID = [*TEXT, "", " a", "a b", "a\n", "a/b", ".a", "é", "a\ud800", "a" * 161]
SENTENCE = [*TEXT, None, "", " \n", "a\ud800", "a" * 2_001]
COUNT = [*NEVER_VALID, None, "1", 0, 1.0, True, 2**63]
FLAG = [*NEVER_VALID, None, "false", 0]
RECORD = [*TEXT, None, "{}", {}]

BAD = {
    "after": [*NEVER_VALID, "", "x", "9" * 19, 1.5, True],
    "agent_id": [*ID, None, "a:b"],
    "brief": RECORD,
    "expected_digest": [*TEXT, None, "a" * 63, "A" * 64],
    "expected_revision": COUNT,
    "force": FLAG,
    "goal_id": [*TEXT, None, "", "a b", "a" * 201],
    "goal_instance_id": [*TEXT, "", "ginst_" + "a" * 31, "a" * 32],
    "hook": [*TEXT, None],
    "identity": RECORD,
    "key": [*ID, None],
    "limit": COUNT,
    "operation_id": [*ID, None],
    "parent_request_id": [*ID, None, "a:b"],
    "purpose": SENTENCE,
    "reason": SENTENCE,
    "recipient": RECORD,
    "replace": FLAG,
    "request_id": ID,
    "result_key": [*ID, None],
    "session_id": [*ID, None, "a:b"],
    "text": [*TEXT, None, "", "a\ud800", "a" * 1_000_001],
    "title": [*TEXT, None, "a" * 501],
    "turn_key": ID,
    "wait": [*NEVER_VALID, None, "1", True],
    "before": ID,
    "data": [object(), b"bytes", {1: 2}, [float("nan")], {"a": {"b"}}, "a\ud800", "a" * 10_000_000],
    "expires_in": [*NEVER_VALID, "1", True],
    "name": [*TEXT, None, ""],
    "operator": [*TEXT, "", "a" * 4_097],
    "request_ids": [*NEVER_VALID[:3], None, "a" * 64, [], 1],
    "to": [*TEXT, ""],
    "turns_per_hour": [*NEVER_VALID, "1", 0, 1.0, True, 10_001],
    "waiting": FLAG,
}


def good_calls(scene, receipt):
    """Each call, with arguments that it takes."""
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester
    source, request = {"parent_request_id": "parent-1"}, {"request_id": receipt.request_id}
    agent = {"goal_id": "source-goal", "agent_id": "requester", "goal_instance_id": None}
    control = request | basis(receipt) | {"operation_id": "control", "reason": "Because"}
    page = {"limit": 1, "before": None}
    identity, brief = {"identity": testing.identity()}, {"brief": testing.brief()}
    return [
        (runtime.connect, identity | {"session_id": "new", "title": "", "replace": False}),
        (runtime.register, agent),
        (runtime.requester, agent),
        (runtime.end_goal, {"goal_id": "source-goal"}),
        (runtime.conversation, {"session_id": "session-1"}),
        (runtime.request, request),
        (runtime.timeline, request),
        (runtime.turn, {"key": receipt.turn_key}),
        (runtime.events, {"after": 0, "limit": 1}),
        (runtime.before_commit, {"hook": print}),
        (runtime.after_commit, {"hook": print}),
        (conversation.observe, identity),
        (runtime.item, {"name": receipt.request_id}),
        (runtime.decline, source),
        (runtime.sources, {"waiting": False}),
        (conversation.release, request),
        (conversation.dismiss, request),
        (conversation.allow, source | {"turns_per_hour": 1}),
        (conversation.revoke, source),
        (conversation.submit, {"text": "Hello", "key": "hello", "data": None}),
        (conversation.stop, {"turn_key": receipt.turn_key, "force": False}),
        (conversation.claim, {"wait": 0, "turn_key": None}),
        (conversation.requests, page),
        (conversation.turns, page),
        (conversation.transcript, page),
        (requester.open_source, {"parent_request_id": "new", "purpose": "New", "operator": None}),
        (requester.ask_for_grant, source | {"to": None}),
        (requester.wait_any, {"request_ids": [receipt.request_id], "timeout": 0}),
        (requester.close_source, source),
        (requester.discover, source),
        (requester.request, source | brief | {"recipient": scene.recipient, "operation_id": "op"}),
        (requester.revise, control | brief | {"expires_in": None}),
        (requester.cancel, control),
        (requester.inspect, request),
        (requester.read, request | {"limit": 1, "after": None}),
        (requester.consume, request | {"result_key": "conclusion"}),
        (requester.agenda, {"limit": 1}),
    ]


@pytest.mark.parametrize("name", BAD)
def test_a_bad_argument_is_refused_by_name_and_writes_nothing(scene, path, name):
    calls = [(call, good) for call, good in good_calls(scene, answered(scene)) if name in good]
    assert calls
    with unchanged(path):
        for call, good in calls:
            for bad in BAD[name]:
                with pytest.raises(InvalidInput, match=name):
                    call(**good | {name: bad})


def test_an_id_may_be_as_long_as_its_limit(runtime):
    scene = testing.scene(
        runtime, "s" * 160, goal_id=":" * 200, agent_id="a" * 160, parent_request_id="0._-" * 40
    )
    assert scene.ask().stage == "queued"


def test_a_requests_operation_id_takes_no_colon(scene, path):
    with refused(path, InvalidInput, "operation_id"):
        scene.requester.request("parent-1", scene.recipient, "op:1", testing.brief())


def test_the_peer_prefix_is_reserved(scene, path):
    with refused(path, InvalidInput, "peer-"):
        scene.conversation.submit("Hello", key="peer-hello")


@pytest.mark.parametrize("value", [None, b"{}", {"decision": "adopt"}])
def test_a_claim_takes_only_text_and_stays_usable(scene, path, value):
    scene.ask()
    claim = scene.conversation.claim()
    for call in (claim.save_output, claim.finish, claim.fail):
        with refused(path, InvalidInput, "must be text"):
            call(value)
    assert claim.finish(testing.answer(claim)).state == "published"


def test_an_async_hook_is_refused_since_nothing_would_await_it(runtime):
    async def hook(event):
        raise AssertionError

    with pytest.raises(InvalidInput, match="async"):
        runtime.after_commit(hook)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("path", None),
        ("path", ""),
        ("path", "a\0b"),
        ("limits", {"revisions": 1}),
        ("executors", "codex"),
        ("executors", [""]),
        ("clock", 0),
        ("readonly", "no"),
        ("busy_timeout", -1),
    ],
)
def test_a_runtime_with_a_bad_argument_creates_no_file(path, name, value):
    with pytest.raises(InvalidInput, match=name):
        Runtime(**{"path": path, name: value})
    assert not path.exists()


@pytest.mark.parametrize("name", ["queued_peer_turns", "revisions", "output_bytes"])
def test_a_limit_is_a_whole_number_from_one(name):
    for bad in COUNT:
        with pytest.raises(InvalidInput, match=name):
            Limits(**{name: bad})
