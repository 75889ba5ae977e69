"""JSON at its corners: a caller's text, a host's data, and a model's output."""

import json

import pytest

from peerturn import InvalidInput
from peerturn.machines import Answer, model_input
from peerturn.machines.values import codec, data
from peerturn.machines.values.finding import last_attempt
from peerturn.machines.values.fragments import Broken, values_in


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"a": 1, "b": 2, "b": 3}', "^input has the duplicate key 'b'"),
        ('{\n"a" 1}', "^input is not valid JSON at line 2, column 5"),
        ("9" * 5_000, "^input holds a number with too many digits"),
        ("[NaN]", "^input .*NaN"),
    ],
)
def test_text_that_is_not_strict_json_is_refused_with_its_fault(text, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        codec.loads(text, "input")


def test_a_brief_that_only_python_takes_for_json_never_reaches_a_model():
    with pytest.raises(InvalidInput, match="brief must be JSON"):
        model_input("r", 1, "d", "", '{"a": NaN}')


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ({"a": {1, 2}}, "^Each value in data must be JSON, not .*set"),
        ([{1: 2}], "^data has a key that is not text"),
        ({"a": [float("inf")]}, "^data holds inf"),
        (["\ud800"], "^data holds a lone surrogate"),
        ("é" * 5, "^data is 12 bytes as JSON, over the limit of 10"),
    ],
)
def test_data_that_would_not_read_back_is_refused_with_its_fault(value, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        data.Data(10).encode("data", value)


def test_data_may_be_as_long_as_its_limit():
    assert data.Data(10).encode("data", "é" * 4) == '"éééé"'


@pytest.mark.parametrize(("levels", "is_found"), [(12, True), (13, False)])
def test_an_answer_is_looked_for_twelve_envelopes_deep(levels, is_found):
    value = {"decision": "adopt"}
    for _ in range(levels):
        value = {"result": value}
    assert bool(last_attempt(json.dumps(value), "d")) is is_found


def test_an_object_in_prose_ends_where_its_brackets_balance():
    assert values_in('So {"a": [{"b": 1}]} it is.') == [{"a": [{"b": 1}]}]
    assert values_in('So {"a": [1]}: 1') == [{"a": [1]}]


def test_a_broken_object_reaches_to_the_next_and_says_whether_it_starts_a_line():
    assert values_in('{"a": ?} and {"b": ?}\n{"c": 1') == [
        Broken('{"a": ?} and ', cut_off=False, starts_a_line=True),
        Broken('{"b": ?}\n', cut_off=False, starts_a_line=False),
        Broken('{"c": 1', cut_off=True, starts_a_line=True),
    ]
    assert values_in(' {"a": ?}') == [Broken('{"a": ?}', cut_off=False, starts_a_line=False)]


DIGEST = "0123456789abcdef" * 4


@pytest.mark.parametrize(
    "last",
    [
        {"decision": "reject", "reason": "No digest", "text": "Final"},
        {"decision": "reject", "request_digest": DIGEST[:12]},
        {"decision": "reject", "request_digest": DIGEST[-12:]},
    ],
)
def test_a_last_try_that_names_the_digest_badly_is_not_passed_over_for_a_draft(last):
    draft = {"decision": "adopt", "request_digest": DIGEST}
    assert last_attempt(f"{json.dumps(draft)} {json.dumps(last)}", DIGEST) == last


def test_a_digest_outside_any_object_is_a_broken_try():
    assert values_in('So request_digest: "d", then') == [
        Broken('request_digest: "d",', cut_off=False, starts_a_line=False)
    ]


def reason_of(reason):
    sent = {"decision": "adopt", "reason": reason, "text": "Done"}
    output = json.dumps(sent | {"request_revision": 1, "request_digest": DIGEST})
    return Answer.parse(output, revision=1, digest=DIGEST).reason


def test_a_reason_is_measured_without_its_padding_and_can_be_cut_whatever_it_holds():
    assert reason_of("\ufeff" + "x" * 2_000) == "x" * 2_000
    assert reason_of("x" * 2_000 + "\ud800").endswith("x… [cut]")
