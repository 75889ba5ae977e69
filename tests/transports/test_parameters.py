"""The exact limits, messages and schemas of the requester's JSON operations."""

import pytest
from attrs import evolve

from peerturn import Brief, InvalidInput, Recipient, testing
from peerturn.machines.values import codec
from peerturn.transports import parameters

RECIPIENT = Recipient("b" * 24, "session-1", "d" * 64)


def control(name, **given):
    sent = {"recipient": RECIPIENT.to_json(), "request_id": "a", "control": name}
    return parameters.parse("control", sent | {"parameters": given})


def test_a_control_takes_its_own_parameters_and_no_others():
    basis = {"operation_id": "fix", "expected_revision": 1, "expected_digest": "d" * 64}
    revise = basis | {"reason": "Scope", "brief": testing.brief().to_json()}
    assert control("revise", **revise).parameters.brief == testing.brief()
    with pytest.raises(InvalidInput, match=r"^control\.parameters has an unknown key: 'brief'"):
        control("cancel", **revise)


def test_a_control_must_name_the_requests_own_recipient():
    control("inspect").require_recipient(RECIPIENT)
    with pytest.raises(InvalidInput, match="not the recipient of this request"):
        control("inspect").require_recipient(evolve(RECIPIENT, session_id="session-2"))


@pytest.mark.parametrize(
    ("operation", "given", "message"),
    [
        ("delete", {}, "^operation must be discover or"),
        ("agenda", [], "^parameters must be an object"),
        ("agenda", {"requester": "me"}, "^parameters may not hold requester,"),
    ],
)
def test_a_malformed_operation_is_refused_by_name(operation, given, message):
    with pytest.raises(InvalidInput, match=message):
        parameters.parse(operation, given)


def test_a_parameters_object_is_at_most_128000_bytes():
    fits = {"a": "é" * 63_996}
    assert parameters.require_sendable(fits) == fits
    with pytest.raises(InvalidInput, match=r"^The parameters object is over the limit of 128,000"):
        parameters.require_sendable({"a": "é" * 63_996 + "."})


def test_a_lone_surrogate_is_left_for_its_field_to_refuse():
    with pytest.raises(InvalidInput, match=r"^discover\.parent_request_id must be"):
        parameters.parse("discover", {"parent_request_id": "\ud800"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_document_reads_the_same_in_any_unicode_encoding(encoding):
    assert parameters.decode('{"a": "协作"}'.encode(encoding), "it") == {"a": "协作"}


@pytest.mark.parametrize(
    ("data", "message"),
    [(b'"caf\xe9"', "^it is not valid UTF-8 at byte 5"), (b"{", "^it is not valid JSON")],
)
def test_a_document_that_cannot_be_read_is_named_with_the_place(data, message):
    with pytest.raises(InvalidInput, match=message):
        parameters.decode(data, "it")


def test_the_schema_of_a_request_holds_that_of_a_brief():
    schema = parameters.json_schema(parameters.Request)
    assert schema["properties"]["brief"] == codec.json_schema(Brief)
    assert "oneOf" not in schema


def test_the_schema_of_a_control_ties_each_control_to_its_own_parameters():
    schema = parameters.json_schema(parameters.Control)
    choices = [choice["properties"] for choice in schema["oneOf"]]
    assert schema["properties"]["parameters"] == {"type": "object"}
    assert {each["control"]["const"]: len(each["parameters"]["required"]) for each in choices} == {
        "inspect": 0,
        "revise": 5,
        "cancel": 4,
    }


def test_a_field_that_holds_one_of_several_records_offers_each_and_must_be_an_object():
    rule = parameters.AnyOf("operation", {"discover": parameters.Discover})
    choice = {"description": "For discover"} | codec.json_schema(parameters.Discover)
    assert rule.schema() == {"type": "object", "anyOf": [choice]}
    with pytest.raises(InvalidInput, match=r"^it must be an object"):
        rule.check("it", [])
