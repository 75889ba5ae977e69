import json

import pytest

from peerturn import Runtime, testing
from peerturn.transports.dispatcher import dispatch
from support.entry_points import request_parameters
from support.terminal import answer_next


def control(scene, receipt, control="inspect", **parameters):
    address = {"recipient": scene.recipient.to_json(), "request_id": receipt.request_id}
    return address | {"control": control, "parameters": parameters}


def cancellation(scene, receipt):
    basis = {"expected_revision": receipt.revision, "expected_digest": receipt.digest}
    return control(scene, receipt, "cancel", operation_id="c-1", reason="Done", **basis)


def refusal(scene, operation, parameters):
    before = scene.runtime.events()
    reply = dispatch(scene.requester, operation, parameters)
    assert (reply["ok"], reply["code"]) == (False, "invalid_request")
    assert scene.runtime.events() == before
    return reply["error"]


@pytest.mark.parametrize("key", ["operation", "requester", "coordination_runtime_root"])
@pytest.mark.parametrize("value", ["mine", None])
def test_a_key_that_the_entry_point_supplies_is_refused(scene, key, value):
    error = refusal(scene, "request", request_parameters(scene) | {key: value})
    assert f"{key}, which the entry point supplies" in error
    assert key in refusal(scene, "control", control(scene, scene.ask(), **{key: value}))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"purpose": "x" * 2_001},
            "request.brief.purpose is 2,001 characters long, over the limit",
        ),
        ({"acceptance": ["x"] * 13}, "request.brief.acceptance has 13 items. Give 1 to 12."),
        ({"inputs": [{"ref": "/a", "description": "x"}]}, "request.brief.inputs[0].ref must be"),
        ({"context": "\ud800"}, "request.brief.context has a lone surrogate"),
        ({"context": "x" + " " * 16_000}, "limit of 16,000"),
        ({"context": "x" * 128_000}, "limit of 128,000 bytes"),
        ({"deadline": "today"}, "request.brief has an unknown key: 'deadline'"),
    ],
)
def test_a_bad_brief_is_refused_by_its_field_and_limit(scene, changes, words):
    assert words in refusal(scene, "request", request_parameters(scene, **changes))


@pytest.mark.parametrize("parameters", [[], "{}", None, 7])
def test_parameters_must_be_an_object(scene, parameters):
    assert refusal(scene, "discover", parameters).startswith("parameters must be an object")


def test_an_unknown_operation_lists_the_known_ones(scene):
    assert "discover or request or control" in refusal(scene, "allow", {})


def test_a_control_takes_only_its_own_parameters(scene):
    cancel = cancellation(scene, scene.ask())
    assert "It takes no keys" in refusal(scene, "control", cancel | {"control": "inspect"})
    assert "is missing brief" in refusal(scene, "control", cancel | {"control": "revise"})


def test_a_control_must_name_the_recipient_of_its_request(scene):
    other = testing.scene(scene.runtime, "session-2")
    error = refusal(scene, "control", cancellation(other, scene.ask()))
    assert "not the recipient of this request" in error


def test_another_requesters_request_is_not_found(scene):
    stranger = scene.runtime.register("source-goal", "stranger")
    assert dispatch(stranger, "control", control(scene, scene.ask()))["code"] == "not_found"


def test_a_cancel_reports_the_turn_that_it_stopped_and_a_retry_stops_none(scene):
    cancel = cancellation(scene, scene.ask())
    with scene.conversation.claim():
        first, again = (dispatch(scene.requester, "control", cancel) for _ in range(2))
    assert (first["replayed"], first["turn_stop"]["status"]) == (False, "interrupting")
    assert again == first | {"replayed": True, "turn_stop": None}
    assert first["request_control"]["cancellation"]["operation_id"] == "c-1"


def test_a_retry_reports_the_result_that_it_recovered(scene):
    dispatch(scene.requester, "request", request_parameters(scene))
    with scene.conversation.claim() as claim:
        scene.conversation.disconnect()
        claim.finish(testing.answer(claim))
    scene.runtime.connect("session-1", scene.conversation.identity)
    reply = dispatch(scene.requester, "request", request_parameters(scene))
    assert reply["status"] == "failed"
    assert reply["recovered_result"] == {"result_key": "conclusion", "request_revision": 1}


def test_inspecting_a_failure_gives_its_cause_and_none_of_the_raw_output(scene):
    receipt = scene.ask()
    with scene.conversation.claim() as claim:
        claim.finish("the owner's secret")
    view = dispatch(scene.requester, "control", control(scene, receipt))["request_control"]
    assert (view["turn"]["cause"], view["blocked_by"]) == ("invalid_answer", "turn_failed")
    assert "secret" not in json.dumps(view)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"group": True}, "group conversation"), ({"executor": "other"}, "executor is not listed")],
)
def test_a_conversation_that_cannot_receive_is_unavailable_with_the_reason(scene, change, reason):
    scene.conversation.observe(testing.identity(**change))
    reply = dispatch(scene.requester, "discover", {"parent_request_id": scene.parent_request_id})
    assert (reply["recipients"], reply["unavailable"]) == ([], 1)
    assert reason in reply["unavailable_reasons"][0]


def test_a_page_marks_only_the_results_on_it(scene):
    receipts = [scene.ask() for _ in range(21)]
    for _ in receipts:
        answer_next(scene)
    page = dispatch(scene.requester, "read", {})["peer_returns"]
    assert (len(page["items"]), page["has_more"]) == (20, True)
    assert scene.requester.inspect(receipts[-1].request_id).stage == "published"


def test_times_are_iso_8601_in_utc():
    with Runtime(":memory:", clock=lambda: 86_400.5) as runtime:
        scene = testing.scene(runtime)
        scene.ask()
        answer_next(scene)
        [item] = dispatch(scene.requester, "read", {})["peer_returns"]["items"]
    assert item["created_at"] == "1970-01-02T00:00:00.500+00:00"
