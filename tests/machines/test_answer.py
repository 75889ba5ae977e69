import json

import pytest

from peerturn.machines import Answer, InvalidInput, response_schema

DIGEST = "d" * 64
VALID = {
    "decision": "adopt",
    "reason": "Checked.",
    "text": "It holds.",
    "request_revision": 1,
    "request_digest": DIGEST,
}


def parse(output):
    return Answer.parse(output, revision=1, digest=DIGEST)


def changed(**changes):
    return json.dumps(VALID | changes)


def test_an_answers_texts_are_trimmed():
    answer = parse(changed(reason=" Checked.\n", text="\ufeffIt holds. "))
    assert (answer.reason, answer.text) == ("Checked.", "It holds.")


def test_a_conclusion_is_measured_in_code_points():
    assert len(parse(changed(text="😀" * 20_000)).text) == 20_000


@pytest.mark.parametrize("key", VALID)
def test_an_answer_needs_every_key(key):
    with pytest.raises(InvalidInput, match=f"missing {key}"):
        parse(json.dumps({name: value for name, value in VALID.items() if name != key}))


INVALID = [
    ("", "not valid JSON at line 1"),
    (changed() + " Done!", "not valid JSON"),
    ("[]", "must be an object"),
    ('{"decision": "reject", ' + changed()[1:], "duplicate key 'decision'"),
    (changed(confidence=1), "unknown key: 'confidence'"),
    (changed(decision="Adopt"), "adopt or defer or reject or no_change"),
    (changed(reason=" "), "reason is blank"),
    (changed(reason="x" * 2_001), "limit of 2,000"),
    (changed(text="x" * 20_001), "limit of 20,000"),
    (changed(text="\ud800"), "lone surrogate"),
    (changed(text=None), "text is null"),
    (changed(request_revision=True), "whole number"),
    (changed(request_revision=1.0), "whole number"),
    (changed(request_revision="1"), "whole number"),
    (changed(request_revision=float("nan")), "NaN"),
    (changed(request_revision=2), "another request_revision"),
    (changed(request_digest="e" * 64), "another request_revision or request_digest"),
    ("9" * 5_000, "too many digits"),
    ("[" * 33 + "]" * 33, "deeper than 32"),
    ("[" * 100_000, "deeper than 32"),
]


@pytest.mark.parametrize(("output", "named"), INVALID, ids=[named for _, named in INVALID])
def test_an_invalid_answer_is_refused_with_its_cause(output, named):
    with pytest.raises(InvalidInput, match=named):
        parse(output)


def test_brackets_inside_text_are_not_nesting():
    assert parse(changed(text="[{" * 100)).text == "[{" * 100


def test_the_response_schema_is_strict_and_pins_the_revision_and_digest():
    response_schema(2, "e" * 64)
    assert response_schema(3, DIGEST) == {
        "type": "object",
        "properties": {
            "decision": {"type": "string", "enum": ["adopt", "defer", "reject", "no_change"]},
            "reason": {"type": "string"},
            "text": {"type": "string"},
            "request_revision": {"type": "integer", "enum": [3]},
            "request_digest": {"type": "string", "enum": [DIGEST]},
        },
        "required": list(VALID),
        "additionalProperties": False,
    }
