"""What holds for every brief, answer and output, and for every way of spoiling one."""

import json
from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from peerturn import Brief, InvalidInput
from peerturn.machines import Answer, model_input
from peerturn.machines.values import codec
from peerturn.machines.values.output import Conclusion, Output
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
    assert Conclusion.of_published(text)._asdict().items() <= trimmed(answer).items()


@often
@given(answers, st.data())
def test_a_spoiled_answer_is_refused_or_kept_without_coercion(answer, data):
    spoiled = spoil(answer, data)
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
