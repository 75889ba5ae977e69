"""What holds for every brief, answer and output, and for every way of spoiling one."""

import json
from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from peerturn import Brief, InvalidInput
from peerturn.machines import Answer, model_input
from peerturn.machines.values import codec
from peerturn.machines.values.output import Output
from support.effort import examples
from support.strategies import TRIMMED, answers, briefs, json_values, prose, raw_text

often = examples(40, 1_000)


def each_text(change, value):
    if isinstance(value, dict):
        return {key: each_text(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(change, item) for item in value]
    return change(value) if isinstance(value, str) else value


def trimmed(value):
    return each_text(lambda text: text.strip(TRIMMED), value)


def places(value):
    """Every container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoil(value, data):
    value = json.loads(json.dumps(value))
    container, key = data.draw(st.sampled_from(list(places(value))))
    container[key] = data.draw(json_values)
    return value


def parse(text, answer):
    return Answer.parse(text, revision=answer["request_revision"], digest=answer["request_digest"])


@often
@given(briefs)
def test_a_briefs_normal_form_is_the_brief_trimmed_and_survives_a_round_trip(sent):
    brief = Brief.from_json(sent)
    assert brief.to_json() == trimmed(sent)
    assert Brief.from_json(brief.to_json()) == Brief.from_canonical(brief.canonical) == brief


@often
@given(briefs, st.text(TRIMMED, max_size=3), st.data())
def test_key_order_and_padding_do_not_change_what_is_digested(sent, padding, data):
    respelled = dict(data.draw(st.permutations(list(sent.items()))))
    respelled["purpose"] = padding + sent["purpose"] + padding
    respelled["inputs"] = [dict(reversed(each.items())) for each in sent["inputs"]]
    assert Brief.from_json(respelled).canonical == Brief.from_json(sent).canonical


@often
@given(briefs, st.data())
def test_a_spoiled_brief_is_refused_in_printable_words_or_kept_without_coercion(sent, data):
    spoiled = spoil(sent, data)
    try:
        outcome = Brief.from_json(spoiled).to_json()
    except InvalidInput as error:
        outcome = str(error)
    assert outcome.isprintable() if isinstance(outcome, str) else outcome == trimmed(spoiled)


@often
@given(briefs, raw_text, st.data())
def test_an_unknown_key_is_refused_at_any_depth(sent, key, data):
    objects = [container for container, _ in places(sent) if isinstance(container, dict)]
    data.draw(st.sampled_from(objects))[f"{key}?"] = "More"
    with pytest.raises(InvalidInput, match="unknown key"):
        Brief.from_json(sent)


@often
@given(briefs, prose)
def test_no_brief_or_reason_can_break_out_of_its_quotes_in_the_models_input(sent, reason):
    told = model_input("a" * 64, 2, "b" * 64, reason, Brief.from_json(sent).canonical)
    instructions, _, request = told.rpartition("\n")
    assert instructions == model_input("", 1, "", "", "{}").rpartition("\n")[0]
    assert json.loads(request) == {
        "request_id": "a" * 64,
        "request_revision": 2,
        "request_digest": "b" * 64,
        "revision_reason": reason,
        "brief": trimmed(sent),
    }


@often
@given(answers, st.booleans(), st.sampled_from([None, 0, 2]))
def test_an_answer_means_the_same_however_its_json_is_spelled(answer, escaped, indent):
    text = Output.keep(json.dumps(answer, ensure_ascii=escaped, indent=indent), 10**6).text
    assert codec.unstructure(parse(text, answer)) == trimmed(answer)


@often
@given(answers, st.data())
def test_a_spoiled_answer_is_refused_or_kept_without_coercion(answer, data):
    spoiled = spoil(answer, data)
    assume(spoiled["request_revision"] != str(answer["request_revision"]))
    text = json.dumps(spoiled)
    with suppress(InvalidInput):
        kept = codec.unstructure(parse(text, answer))
        assert json.dumps(kept, sort_keys=True) == json.dumps(trimmed(spoiled), sort_keys=True)


@often
@given(answers, st.data())
def test_an_answer_that_was_cut_short_is_never_valid(answer, data):
    text = json.dumps(answer)
    with pytest.raises(InvalidInput):
        parse(text[: data.draw(st.integers(0, len(text) - 1))], answer)


@often
@given(
    st.lists(raw_text | json_values, min_size=4, max_size=4), json_values | st.just(1), st.data()
)
def test_the_models_input_is_one_line_of_json_or_is_refused(texts, revision, data):
    request_id, digest, reason, brief = texts
    brief = data.draw(st.sampled_from([brief, json.dumps(brief, indent=1), "NaN", '1,"a":2']))
    with suppress(InvalidInput):
        told = model_input(request_id, revision, digest, reason, brief)
        request = json.loads(told.rpartition("\n")[2], parse_constant=pytest.fail)
        assert list(request.values()) == [request_id, revision, digest, reason, json.loads(brief)]


WRAPPERS = [
    lambda text: f"```json\n{text}\n```",
    lambda text: f"\x1b[32m{text}\x1b[0m",
    lambda text: json.dumps({"type": "result", "result": text}),
    lambda text: json.dumps({"response": text}, indent=2, ensure_ascii=False),
    lambda text: json.dumps({"item": {"type": "agent_message", "text": text}}) + '\n{"usage": 1}',
]
chatter = st.lists(
    st.sampled_from(["So ", "{total}", '"', "}", "]", "\n", '{"a": 1}', '{"a": b', "\\", "协作"])
).map(lambda pieces: "".join(pieces) + ".")


def wrapped(text, decoys, data):
    """The text in up to three wrappers, with chatter and decoys around it at each level."""
    around = st.lists(chatter | st.sampled_from(decoys), max_size=3).map("\n".join)
    for wrap in [*data.draw(st.lists(st.sampled_from(WRAPPERS), max_size=3)), str]:
        text = wrap(f"{data.draw(around)}\n{text}\n{data.draw(around)}")
    return text


def decoys_of(answer):
    draft = json.dumps(answer | {"text": "A draft"})
    other = answer | {"text": "Another revision's", "request_digest": "not this digest"}
    return [
        f"<think>Perhaps {draft}</think>",
        json.dumps(other),
        json.dumps({"type": "tool_result", "content": draft}),
        json.dumps({"message": {"role": "user", "content": draft}}),
    ]


@often
@given(answers, st.sampled_from([None, 2]), st.data())
def test_a_valid_answer_is_found_however_it_is_wrapped(answer, indent, data):
    output = wrapped(json.dumps(answer, indent=indent), decoys_of(answer), data)
    assert codec.unstructure(parse(output, answer)) == trimmed(answer)


@often
@given(answers, st.data())
def test_no_draft_or_other_revisions_answer_is_ever_taken(answer, data):
    later = json.dumps(answer | {"request_revision": answer["request_revision"] + 1})
    output = wrapped(data.draw(st.sampled_from(["", later])), decoys_of(answer), data)
    with pytest.raises(InvalidInput):
        parse(output, answer)


@often
@given(answers, st.data())
def test_a_draft_is_not_taken_for_the_answer_that_was_cut_short_after_it(answer, data):
    text = json.dumps(answer)
    with pytest.raises(InvalidInput, match="cut off"):
        parse(f"{text} No: {text[: data.draw(st.integers(1, len(text) - 1))]}", answer)


@often
@given(json_values)
def test_the_strict_reader_agrees_with_the_standard_one_on_proper_json(value):
    text = json.dumps(value)
    assume("Infinity" not in text and json.loads(text) == value)
    assert codec.loads(text, "value") == value


@often
@given(raw_text, st.integers(1, 40))
def test_of_any_output_the_longest_prefix_that_fits_is_kept_and_a_cut_is_told(raw, limit):
    whole = "".join(f"\\u{ord(c):x}" if 0xD800 <= ord(c) < 0xE000 else c for c in raw)
    prefixes = [whole[:length] for length in range(len(whole) + 1)]
    kept = Output.keep(raw, limit)
    assert kept.text == [prefix for prefix in prefixes if len(prefix.encode()) <= limit][-1]
    assert bool(kept.cut) == (kept.text != whole)
