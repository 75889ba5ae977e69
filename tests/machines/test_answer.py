import json
import re

import pytest

from peerturn.machines import Answer, InvalidInput, model_input, response_schema
from peerturn.machines.values.answer import is_tellable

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
    with pytest.raises(InvalidInput, match=key):
        parse(json.dumps({name: value for name, value in VALID.items() if name != key}))


def lines(*events):
    return "\n".join(map(json.dumps, events))


def said(role, *blocks, **more):
    return {"type": role, "message": {"role": role, "content": blocks}, **more}


def item(kind, **fields):
    return {"type": "item.completed", "item": {"type": kind, **fields}}


ANSWER, DRAFT = changed(), changed(decision="reject", text="SECRET")
REQUEST = model_input("r", 1, DIGEST, DRAFT, json.dumps({"context": DRAFT}))
FOUND = {
    "in a fence": f"```json\n{ANSWER}\n```",
    "between sentences": f'Since {{total}} is "wrong: {ANSWER} Done!',
    "after an open quote": f'It prints {{"total": "12\n{ANSWER}',
    "before an open quote": f'{ANSWER}\nIt printed {{"total": "12',
    "before a template": f'{ANSWER} is in the form {{"decision": ...}}.',
    "after a draft": f"{DRAFT}\nNo, rather:\n{ANSWER}",
    "after a broken draft": f"{DRAFT[:-1]} no, rather {ANSWER}",
    "between think blocks": f"<think>{DRAFT}</think>{ANSWER}<thinking>{DRAFT}</thinking>",
    "before a block in capitals": f"{ANSWER}<THINK>{DRAFT}</THINK>",
    "before talk of its digest": f'{ANSWER} I kept request_digest: "{DIGEST}" as it was.',
    "after talk of a tag": f"It leaves `<think>` open. {ANSWER}",
    "before another revision's": ANSWER + changed(request_digest="e" * 64, text="Old"),
    "before the request": f"{ANSWER}\n{REQUEST}",
    "in colour": "\x1b[1;32m" + ANSWER.replace(": ", ":\x1b[0m "),
    "in a list": f"[{ANSWER}]",
    "as a string": json.dumps(ANSWER),
    "in capitals": changed(decision="ADOPT"),
    "with its revision in quotes": changed(request_revision="1"),
    "with more keys": changed(confidence=1, type="tool", result=json.loads(DRAFT)),
    "with a key repeated": '{"decision": "adopt", ' + ANSWER[1:],
    "in Claude Code's result": lines({"type": "result", "result": f"Here:\n{ANSWER}"}),
    "in its structured output": lines({"structured_output": VALID, "result": DRAFT}),
    "in its stream": lines(said("assistant", {"type": "text", "text": ANSWER}), {"type": "result"}),
    "in Codex's events": lines(item("agent_message", text=ANSWER), {"type": "turn.completed"}),
    "in Gemini's response": json.dumps({"response": ANSWER, "stats": {}}, indent=2),
    "in its pieces": lines(
        *(
            {"type": "message", "role": "assistant", "content": piece, "delta": True}
            for piece in (ANSWER[:20], ANSWER[20:])
        )
    ),
    "in opencode's events": lines({"type": "text", "part": {"type": "text", "text": ANSWER}}),
    "in a completion": lines({"choices": [{"message": {"role": "assistant", "content": ANSWER}}]}),
}


@pytest.mark.parametrize("output", FOUND.values(), ids=FOUND)
def test_the_answer_is_found(output):
    assert parse(output) == Answer(**VALID)


ECHOES = {
    "the prompt": said("user", {"type": "text", "text": DRAFT}),
    "a prompt by its role": {"type": "message", "role": "user", "content": DRAFT, "delta": True},
    "a tool's result": said("assistant", {"type": "tool_result", "content": DRAFT}),
    "a tool's input": said("assistant", {"type": "tool_use", "input": json.loads(DRAFT)}),
    "a subagent": said("assistant", {"type": "text", "text": DRAFT}, parent_tool_use_id="t1"),
    "thinking": said("assistant", {"type": "thinking", "thinking": DRAFT}),
    "a thought": {"candidates": [{"content": {"parts": [{"text": DRAFT, "thought": True}]}}]},
    "reasoning": item("reasoning", text=DRAFT),
    "a command": item("command_execution", aggregated_output=DRAFT),
    "an MCP tool": item("mcp_tool_call", result={"content": [{"type": "text", "text": DRAFT}]}),
    "a refused tool": {"type": "result", "permission_denials": [{"tool_input": {"text": DRAFT}}]},
    "the request": json.loads(REQUEST.rpartition("\n")[2]),
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_what_an_envelope_only_echoes_is_not_the_models_answer(echo):
    assert parse(lines(item("agent_message", text=ANSWER), echo)) == Answer(**VALID)
    for output in (lines(echo), lines(echo)[:-1]):
        with pytest.raises(InvalidInput):
            parse(output)


INVALID = [
    ("", "not in the output"),
    ("[]", "not in the output"),
    (f"<think>{DRAFT}", "not in the output"),
    (f"{DRAFT}</think>I cannot say.", "not in the output"),
    (f"<think>{changed(text='</think>')}{DRAFT}", "not in the output"),
    (DRAFT[:-1], "cut off"),
    (f"{DRAFT} No: {ANSWER[:30]}", "cut off"),
    (lines(item("agent_message", text=DRAFT), item("agent_message", text=ANSWER))[:-99], "cut off"),
    (DRAFT + ANSWER.replace("It holds", 'It "holds"'), "not valid JSON"),
    ('{"decision": "reject", ' + ANSWER[1:], "two values"),
    (DRAFT + changed(decision="SECRET"), "adopt, defer, reject or no_change"),
    (changed(reason=" "), "no reason"),
    (changed(text="x" * 20_001), "20,000"),
    (changed(text="\ud800"), "no text"),
    (changed(text=None), "no text"),
    (changed(request_revision=True), "request_revision"),
    (changed(request_revision=1.0), "request_revision"),
    (changed(request_revision=float("nan")), "request_revision"),
    (changed(request_revision=2), "request_revision"),
    (changed(request_digest="e" * 64), "request_digest"),
    (changed(request_digest=DIGEST.upper()), "request_digest"),
    ("9" * 5_000, "not in the output"),
    ("[" * 100_000, "not in the output"),
]


@pytest.mark.parametrize(("output", "named"), INVALID, ids=[named for _, named in INVALID])
def test_an_invalid_answer_is_refused_with_its_kind_of_fault_and_is_not_quoted(output, named):
    with pytest.raises(InvalidInput, match=named) as refusal:
        parse(output)
    assert is_tellable(str(refusal.value))
    assert "SECRET" not in str(refusal.value)


BOTCHED = {
    "a digit dropped": changed(request_digest=DIGEST[1:]),
    "a digest in capitals": changed(request_digest=DIGEST.upper()),
    "a shortened digest": changed(request_digest=f"{DIGEST[:16]}…"),
    "no digest": json.dumps({key: VALID[key] for key in list(VALID)[:-1]}),
    "single quotes": repr(VALID),
    "bare keys": re.sub(r'"(\w+)":', r"\1:", ANSWER),
    "another key first": '{"sure": 1, ' + ANSWER[1:].replace("holds", '"holds"'),
    "another key first, and cut off": '{"sure": 1, ' + ANSWER[1:50],
    "an unescaped object": ANSWER.replace("It holds", 'Send {"a": 1}'),
    "its own draft, unescaped": ANSWER.replace("It holds", f"Not {DRAFT}"),
}


@pytest.mark.parametrize("last", BOTCHED.values(), ids=BOTCHED)
def test_a_draft_does_not_stand_in_for_a_last_try_that_was_botched(last):
    with pytest.raises(InvalidInput):
        parse(f"{DRAFT} No, rather: {last}")
    assert parse(f"{last} No, rather: {ANSWER}") == Answer(**VALID)


def test_no_other_detail_is_tellable():
    assert not is_tellable("answer has an unknown key: 'SECRET'.")
    assert not is_tellable(None)


def test_raw_line_breaks_and_tags_in_a_text_are_kept():
    text = "Fix:\n\t</think> and <think>"
    assert parse("So " + ANSWER.replace("It holds.", text)).text == text


@pytest.mark.parametrize(("letter", "fit", "kept"), [("x", 2_000, 1_993), ("😀", 1_000, 996)])
def test_a_reason_over_its_limit_is_cut_and_marked(letter, fit, kept):
    assert parse(changed(reason=letter * fit + " ")).reason == letter * fit
    assert parse(changed(reason=letter * (fit + 1))).reason == letter * kept + "… [cut]"


@pytest.mark.parametrize(
    "unit", ['{"', '{"a":', '{"a":"', '{"a":[]x', '{"text":"\\', "\x1b[", "{ "]
)
def test_a_hostile_output_does_not_hide_the_answer_after_it(unit):
    assert parse(unit * 5_000 + f" x\n{ANSWER}") == Answer(**VALID)


def test_the_models_input_names_no_file_that_an_agent_would_read():
    told = model_input("r", 1, DIGEST, "@/etc/passwd", json.dumps({"context": "\\@~/.ssh"}))
    request = json.loads(told.rpartition("\n")[2])
    assert "@" not in told
    assert (request["revision_reason"], request["brief"]) == (
        "@/etc/passwd",
        {"context": "\\@~/.ssh"},
    )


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


@pytest.mark.parametrize("name", ["request_id", "revision", "digest", "reason"])
def test_a_prompts_argument_of_the_wrong_type_is_named(name):
    arguments = {"request_id": "r", "revision": 1, "digest": DIGEST, "reason": "", "brief": "{}"}
    with pytest.raises(InvalidInput, match=rf"^{name} must be (text|a whole number), not a list"):
        model_input(**arguments | {name: []})


def test_a_callers_own_bad_digest_is_not_blamed_on_the_model():
    with pytest.raises(InvalidInput, match=r"^request_digest must be"):
        Answer.parse(changed(request_digest="d"), revision=1, digest="d")


@pytest.mark.parametrize("key", ["reason", "text"])
def test_a_last_try_with_the_digest_and_one_text_withdraws_the_draft(key):
    with pytest.raises(InvalidInput):
        parse(lines(VALID, {"request_digest": DIGEST, key: "On second thoughts"}))
