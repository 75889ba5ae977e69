"""The exact limits, messages and schemas of the field rules and the codec."""

import json
from enum import StrEnum
from types import MappingProxyType
from typing import Annotated

import pytest
from attrs import field, frozen

from peerturn import IllegalTransition, InvalidInput, testing
from peerturn.machines import Answer, Brief, StateMachine, Transition
from peerturn.machines.errors import StoreError
from peerturn.machines.values import codec
from peerturn.machines.values.codec import Nested
from peerturn.machines.values.fields import (
    Flag,
    ListOf,
    Omissible,
    OneOf,
    Pattern,
    RelativePath,
    Seconds,
    Text,
    Whole,
    require_object,
)
from peerturn.machines.values.output import Conclusion, Decision
from peerturn.machines.values.parties import require_identity


def refusal(call, *arguments, **keywords):
    with pytest.raises(InvalidInput) as caught:
        call(*arguments, **keywords)
    return str(caught.value)


@pytest.fixture
def pet():
    @frozen(field_transformer=codec.checked)
    class Pet:
        name: Annotated[str, Text(5), "What it answers to"]
        age: Annotated[int | None, Omissible(Whole(0, 9))] = None
        tag: str = field(init=False, default="Derived, so it has no rule and no key")

    return Pet


def test_a_machine_of_a_hosts_own_runs_its_table_and_nothing_else():
    door = StrEnum("Door", "GONE SHUT OPEN")
    table = (
        Transition("open", (door.SHUT,), door.OPEN),
        Transition("remove", (door.SHUT, door.OPEN), door.GONE),
    )
    machine = StateMachine("door", door.SHUT, *table)
    assert (machine.name, machine.initial, machine.transitions) == ("door", door.SHUT, table)
    assert machine.final == {door.GONE}
    assert machine.step("shut", "open") is door.OPEN
    assert machine.step(door.OPEN, "remove") is door.GONE
    for state, trigger in [("open", "open"), ("gone", "remove"), ("gone", "to_open")]:
        with pytest.raises(IllegalTransition):
            machine.step(state, trigger)


def test_a_checked_record_is_checked_however_it_is_made(pet):
    assert codec.unstructure(pet(" Rex ")) == {"name": "Rex"}
    assert codec.structure(pet, {"name": "Rex", "age": 9}, "pet") == pet("Rex", 9)
    assert refusal(pet, "Rex", 10) == "age must be from 0 to 9."


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"name": None}, "pet.name is null. Give it a value."),
        ({"name": "Rex", "age": None}, "pet.age is null. Give it a value or leave it out."),
        (dict.fromkeys("abcdef"), "unknown key: 'a', 'b', 'c', 'd', 'e'. It takes name, age."),
        ([], "pet must be an object, not a list."),
    ],
)
def test_a_wrong_key_is_refused_with_its_remedy(pet, value, message):
    assert refusal(codec.structure, pet, value, "pet").endswith(message)


def test_a_records_schema_comes_from_its_rules_and_their_notes(pet):
    name = {"type": "string", "minLength": 1, "maxLength": 5, "description": "What it answers to"}
    assert Nested(pet).schema() == {
        "type": "object",
        "properties": {"name": name, "age": {"type": "integer", "minimum": 0, "maximum": 9}},
        "required": ["name"],
        "additionalProperties": False,
    }


def test_more_seconds_than_a_store_can_hold_are_for_ever():
    assert Seconds().check("it", 2**63 - 1) == 2**63 - 1
    assert Seconds().check("it", 2**63) == Seconds().check("it", 10**400) == float("inf")


def test_each_rule_gives_the_schema_of_what_it_checks():
    assert Seconds().schema() == {"type": "number", "minimum": 0}
    assert Text(3, may_be_empty=True).schema()["minLength"] == 0
    assert Pattern("a+", "some a").schema() == {"type": "string", "pattern": "^a+$"}
    assert OneOf("x", "y").schema() == {"type": "string", "enum": ["x", "y"]}
    assert RelativePath().schema().items() > Text(512).schema().items()
    assert ListOf(Flag(), 1, 2).schema() == {
        "type": "array",
        "items": {"type": "boolean"},
        "minItems": 1,
        "maxItems": 2,
    }


@pytest.mark.parametrize(
    ("check", "value", "message"),
    [
        (Whole(1).check, 1.0, "must be a whole number, not a number with a fraction."),
        (Text(1).check, b"x", "must be text, not bytes."),
        (Text(1).check, "ab", "is 2 characters long, over the limit of 1. Shorten it."),
        (Text(1).check, "🙂", "is 2 UTF-16 code units long, over the limit of 1. Shorten it."),
        (Text(9).check, "ab\ud800", "has a lone surrogate at character 3. Remove it."),
        (RelativePath().check, 1, "must be text, not a whole number."),
        (Seconds().check, "1", "must be a number of seconds, not text."),
        (Flag().check, 1, "must be true or false, not a whole number."),
        (ListOf(Flag(), 0, 1).check, {}, "must be a list, not an object."),
        (Pattern("a+", "some a").check, True, "must be text, not true or false."),
        (require_object, "{}", "must be an object, not text."),
    ],
)
def test_a_refusal_names_the_field_what_it_needs_and_what_it_got(check, value, message):
    assert refusal(check, "it", value) == f"it {message}"


def test_a_pattern_that_does_not_match_is_put_in_words():
    assert refusal(Pattern("a+", "some a").check, "it", "ab") == "it must be some a."


def test_a_record_or_any_mapping_is_written_as_a_json_object(pet):
    assert codec.dumps([pet("Rex"), MappingProxyType({"a": 1})]) == '[{"name":"Rex"},{"a":1}]'
    with pytest.raises(TypeError):
        codec.dumps([object()])


def test_a_mapping_is_not_an_identity():
    assert refusal(require_identity, {}) == "identity must be an Identity, not an object."


@pytest.mark.parametrize("wrappers", ["[", "{", "[{"])
def test_json_nests_exactly_32_levels(wrappers):
    def nested(levels):
        value = 1
        for level in range(levels):
            value = [value] if wrappers[level % len(wrappers)] == "[" else {"[": value}
        return value

    assert codec.loads(json.dumps(nested(32)), "it") == nested(32)
    assert "deeper than 32" in refusal(codec.loads, json.dumps(nested(33)), "it")


def test_a_refused_answer_or_stored_brief_is_called_by_its_name():
    for output in ("{", "{}"):
        assert refusal(Answer.parse, output, revision=1, digest="0" * 64).startswith("answer is")
    with pytest.raises(StoreError, match="stored brief is damaged") as damage:
        Brief.from_canonical("{}")
    assert str(damage.value.__cause__).startswith("brief is missing")
    assert Brief.from_canonical(testing.brief().canonical) == testing.brief()


def test_a_brief_over_its_size_is_refused_by_that_name():
    padded = testing.brief().to_json() | {"purpose": "Ask" + " " * 16_000}
    assert refusal(Brief.from_json, padded).startswith("brief.size is")
    assert refusal(testing.brief, context="协" * 6_000).startswith("size is")


def test_a_published_conclusion_is_trimmed_as_its_answer_was():
    output = json.dumps({"decision": "defer", "reason": "\ufeff\x1ca ", "text": " b\x85\ufeff"})
    assert Conclusion.of_published(output) == ("defer", "\x1ca", "b\x85")


def test_a_text_is_measured_in_utf_16_units_unless_told_otherwise():
    assert Text(2, code_points=True).check("text", "😀😀") == "😀😀"
    with pytest.raises(InvalidInput, match="4 UTF-16 code units"):
        Text(2).check("text", "😀😀")


def test_a_conclusion_is_plain_only_in_output_that_reads_back_as_it():
    conclusion = Conclusion(Decision.ADOPT, "Checked.", "It holds.")
    plain = json.dumps(conclusion._asdict())
    assert conclusion.is_plain_in(plain)
    assert not conclusion.is_plain_in(f"```json\n{plain}\n```")
    assert not conclusion.is_plain_in(plain.replace("holds", "fails"))
