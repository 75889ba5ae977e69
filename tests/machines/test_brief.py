import json
import sys
from pathlib import Path
from types import MappingProxyType

import attrs
import pytest

from peerturn.machines import Brief, InputRef, InvalidInput

CORPUS = Path(__file__).parents[3] / "shared" / "data" / "briefs.jsonl"

PLAIN = {
    "schema_version": "collaboration_brief_v0",
    "purpose": "Review the retry policy",
    "context": "It changed last week.",
    "constraints": [],
    "inputs": [],
    "acceptance": ["Names each risk"],
    "return_requirement": "A decision",
}
FILE = {"ref": "docs/plan.md", "description": "The plan"}
DELEGATION = {"operation_id": "op-1", "ref": "out/a.md", "relation": "uses"}


def parse(**changes):
    return Brief.from_json(PLAIN | changes)


def delegated(**changes):
    return [FILE | {"sha256": "a" * 64, "delegation": DELEGATION | changes}]


def recorded_briefs():
    if not CORPUS.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="no recorded briefs here"))]
    with CORPUS.open(encoding="utf-8") as lines:
        return [pytest.param(case, id=case["name"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", recorded_briefs())
def test_a_recorded_brief_gets_its_recorded_verdict_and_normal_form(case):
    if case["accepted"]:
        assert Brief.from_json(case["brief"]).to_json() == case["normalized"]
    else:
        with pytest.raises(InvalidInput):
            Brief.from_json(case["brief"])


@pytest.mark.parametrize("key", PLAIN)
def test_a_brief_needs_all_seven_keys_and_no_null(key):
    with pytest.raises(InvalidInput, match=f"missing {key}"):
        Brief.from_json({name: value for name, value in PLAIN.items() if name != key})
    with pytest.raises(InvalidInput, match=f"{key} is null"):
        parse(**{key: None})


@pytest.mark.parametrize("key", PLAIN)
@pytest.mark.parametrize("value", [1, 1.9, True, b"text", {"a": "b"}, [1], {"a"}])
def test_a_value_of_the_wrong_type_is_never_coerced(key, value):
    with pytest.raises(InvalidInput, match=f"brief.{key}"):
        parse(**{key: value})


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"tools": ["shell"]}, "unknown key: 'tools'"),
        ({"canonical": "{}"}, "unknown key: 'canonical'"),
        ({"schema_version": "collaboration_brief_v1"}, "schema_version"),
        ({"acceptance": "abc"}, "acceptance must be a list"),
        ({"acceptance": []}, "acceptance has 0 items"),
        ({"purpose": " \n"}, "purpose is blank"),
        ({"purpose": "a\ud800"}, "purpose has a lone surrogate at character 2"),
        ({"constraints": ["a", ""]}, r"constraints\[1\] is blank"),
        ({"inputs": [FILE | {"mode": "write"}]}, r"inputs\[0\] has an unknown key: 'mode'"),
        ({"inputs": [FILE | {"sha256": None}]}, r"inputs\[0\].sha256 is null"),
        ({"inputs": [FILE | {"sha256": "A" * 64}]}, r"inputs\[0\].sha256"),
        ({"inputs": [FILE | {"sha256": "a" * 64 + "\n"}]}, r"inputs\[0\].sha256"),
        ({"inputs": [FILE | {"delegation": DELEGATION}]}, "sha256 is missing"),
        ({"inputs": delegated(relation=["uses"])}, "delegation.relation"),
        ({"inputs": delegated(relation="owns")}, "responds_to or revises or uses"),
        ({"inputs": delegated(operation_id="a:b")}, "delegation.operation_id"),
        ({"inputs": delegated(ref="../a")}, "delegation.ref"),
    ],
)
def test_a_refusal_names_the_field(changes, named):
    with pytest.raises(InvalidInput, match=named):
        parse(**changes)


@pytest.mark.parametrize(
    ("longest", "place"),
    [
        (2_000, lambda text: {"purpose": text}),
        (2_000, lambda text: {"return_requirement": text}),
        (6_000, lambda text: {"context": text}),
        (1_000, lambda text: {"constraints": [text]}),
        (1_000, lambda text: {"acceptance": [text]}),
        (1_000, lambda text: {"inputs": [FILE | {"description": text}]}),
        (512, lambda text: {"inputs": [FILE | {"ref": text}]}),
    ],
)
def test_text_is_trimmed_and_then_measured_in_utf16_code_units(longest, place):
    for text in ("x", "x" * longest, "😀" * (longest // 2)):
        assert parse(**place(f" {text} ")).to_json() == PLAIN | place(text)
    for text in ("x" * (longest + 1), "😀" * (longest // 2) + "x"):
        with pytest.raises(InvalidInput, match=f"limit of {longest:,}"):
            parse(**place(text))


@pytest.mark.parametrize(
    ("key", "item"), [("constraints", "a"), ("acceptance", "a"), ("inputs", FILE)]
)
def test_a_list_holds_at_most_twelve(key, item):
    assert len(getattr(parse(**{key: [item] * 12}), key)) == 12
    with pytest.raises(InvalidInput, match=f"{key} has 13 items"):
        parse(**{key: [item] * 13})


def test_exactly_the_listed_white_space_is_trimmed():
    listed = {*range(0x9, 0xE), 0x20, 0xA0, 0x1680, *range(0x2000, 0x200B)}
    listed |= {0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF}
    pythons = {code for code in range(sys.maxunicode) if chr(code).isspace()}
    candidates = listed | pythons | {0x0, 0x8, 0xE, 0x180E, 0x1FFF, 0x200B, 0x2060}
    trimmed = {code for code in candidates if parse(purpose=f"{code:c}x{code:c}").purpose == "x"}
    assert trimmed == listed


def test_a_brief_is_at_most_16000_bytes_before_trimming():
    brief = PLAIN | {"context": "中" * 5_000}
    size = len(json.dumps(brief, ensure_ascii=False, separators=(",", ":")).encode())
    padded = brief["purpose"] + " " * (16_000 - size)
    assert Brief.from_json(brief | {"purpose": padded}).purpose == brief["purpose"]
    with pytest.raises(InvalidInput, match=r"16,001 bytes.*16,000"):
        Brief.from_json(brief | {"purpose": padded + " "})


@pytest.mark.parametrize(
    "ref", ["/etc/a", "../a", "a/../b", "./a", "a//b", "a/", "C:a", "a\\b", "a\0b", "a\x1fb", "."]
)
def test_an_input_cannot_lead_out_of_the_workspace(ref):
    with pytest.raises(InvalidInput, match="must be a relative path"):
        parse(inputs=[FILE | {"ref": ref}])


@pytest.mark.parametrize("ref", [".env", "a..b", "...", "文档/计划 1.md"])
def test_dots_and_spaces_inside_a_name_are_ordinary(ref):
    assert parse(inputs=[FILE | {"ref": ref}]).inputs[0].ref == ref


@pytest.mark.parametrize("relation", ["responds_to", "revises", "uses"])
def test_a_delegation_survives_a_round_trip(relation):
    brief = PLAIN | {"inputs": delegated(relation=relation)}
    assert Brief.from_json(brief).to_json() == brief


def test_a_brief_made_in_python_keeps_the_same_rules():
    made = attrs.evolve(parse(), purpose=" Look ", inputs=[InputRef("docs/plan.md", "The plan")])
    assert made == parse(purpose="Look", inputs=[FILE])
    with pytest.raises(InvalidInput, match="purpose is blank"):
        attrs.evolve(made, purpose="")
    with pytest.raises(InvalidInput, match="16,000"):
        attrs.evolve(made, context="中" * 6_000)


def test_any_mapping_serves_as_json():
    assert Brief.from_json(MappingProxyType(PLAIN)) == parse()


def test_a_mapping_may_hold_records():
    assert parse(inputs=[InputRef(**FILE)]) == parse(inputs=[FILE])


def test_a_brief_cannot_change_once_it_is_checked():
    constraints = ["Read only"]
    brief = parse(constraints=constraints)
    constraints.append("Or not")
    assert brief.constraints == ("Read only",)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        brief.purpose = "Another"
