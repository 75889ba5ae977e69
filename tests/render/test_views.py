"""What the views show, at each width and in each language, and that text stays text."""

import ast
import re
import runpy
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from peerturn import (
    Action,
    Blocker,
    Cause,
    Decision,
    Delegation,
    InputRef,
    InvalidInput,
    Runtime,
    Stage,
    Unavailable,
    render,
    testing,
)
from peerturn.machines.lifecycle.tables import MACHINES
from peerturn.render import chinese, words
from peerturn.render.layout import View, passage, wrap
from peerturn.render.text import harmless
from support.terminal import answer_next, drawn, finish, run, shown, squeezed, wanting, withheld

ROOT = Path(__file__).parents[2]
HOSTILE = "[/notes] :smile: \x1b[2J\x9b1m\u202eevil\rover\x07\nFORGED"
SPELLED = r"[/notes] :smile: \x1b[2J\x9b1m\u202eevil\rover\x07"
LONG_CHINESE = "".join(chr(0x4E00 + number) + "，" * (number % 17 == 0) for number in range(3_000))


@pytest.fixture
def hostile(runtime):
    """A request in which every text is hostile, and the commands that show any of them."""
    scene = testing.scene(runtime, title=HOSTILE, purpose=HOSTILE)
    ref = InputRef("a\x9b[b]", HOSTILE, "0" * 64, Delegation("op", "c\u202e", "uses"))
    texts = {"context": HOSTILE, "return_requirement": HOSTILE, "inputs": [ref]}
    asked = scene.ask(HOSTILE, constraints=[HOSTILE], acceptance=[HOSTILE], **texts)
    answer_next(scene, HOSTILE, reason=HOSTILE)
    failed = scene.ask(HOSTILE)
    scene.conversation.claim().fail(HOSTILE)
    said = scene.conversation.submit(HOSTILE, key="said", data={HOSTILE: HOSTILE})
    answer_next(scene, HOSTILE)
    scene.ask(HOSTILE)
    scene.conversation.claim().outage(HOSTILE, retry_after=600)
    scene.ask(LONG_CHINESE[:900])
    wanting(runtime, purpose=HOSTILE, to=HOSTILE)
    return [
        ["status"],
        ["show", asked.request_id],
        ["show", failed.request_id],
        ["wait", asked.request_id],
        ["show", said.key],
        ["transcript", "session-1"],
        ["sources", "session-1"],
        ["grants"],
    ]


def test_no_text_can_steer_the_terminal_or_start_a_line_of_its_own(hostile):
    prompt = run("allow", "session-1", "parent-1", input="y\n").stderr
    for output in [prompt, *(shown(*command) for command in hostile)]:
        assert squeezed(SPELLED) in squeezed(output)
        assert output.replace("\n", "").isprintable()
        assert not re.search("^FORGED", output, re.MULTILINE)
    for command in hostile:
        assert shown(*command, "--json").isascii()


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("columns", [40, 68, 80, 130, 160])
def test_every_line_fits_the_terminal_and_ends_in_no_space(hostile, columns, lang):
    for command in [*hostile, ["history"]]:
        lines = shown(*command, "--lang", lang, columns=columns).splitlines()
        assert [line for line in lines if cell_len(line) > columns or line.endswith(" ")] == []


def test_long_names_leave_room_for_the_purpose_at_every_width(runtime):
    scene = testing.scene(runtime, "s" * 160, goal_id="g" * 200, agent_id="a" * 160)
    scene.ask("Purpose")
    with scene.conversation.claim() as claim:
        scene.conversation.observe(testing.identity("moved"))
        claim.finish(testing.answer(claim))
    scene.conversation.submit("Hello", key="k" * 160)
    scene.conversation.observe(testing.identity(f"thread-of-{'s' * 160}"))
    runtime.recover()
    view = render.status_panel(runtime.status())
    for columns in range(30, 170):
        lines = drawn(view, columns).splitlines()
        assert any("Purpose" in line for line in lines)
        assert all(cell_len(line) <= columns for line in lines if "$" not in line), columns


def test_show_loses_no_character_of_a_long_chinese_conclusion_at_40_columns(scene):
    receipt = scene.ask()
    answer_next(scene, LONG_CHINESE)
    output = shown("show", receipt.request_id, columns=40)
    assert LONG_CHINESE in squeezed(output)
    assert "│ ，" not in output


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.text(st.characters() | st.sampled_from(" \n\t中文，（a\u200d👩")), st.integers(12, 50))
def test_wrapping_keeps_every_character_within_the_width(text, columns):
    output = drawn(View(lambda width: wrap(passage(text), width)), columns)
    assert "".join(output.split()) == "".join(harmless(text, multiline=True).split())
    assert all(cell_len(line) <= columns for line in output.split("\n"))


def test_ordinary_text_in_any_script_is_left_alone():
    for text in "naïve 中文　ｗｉｄｅ", "می\u200cخواهم", "👩\u200d💻 ❤️", r"C:\temp\new":
        assert harmless(text) == text
    assert harmless("one\r\ntwo") == "one↵two"
    assert harmless("one\r\n\ttwo\ud800", multiline=True) == "one\n    two\\ud800"


def test_show_has_the_whole_brief_each_revision_and_each_conclusion(scene):
    ref = InputRef("src/a.py", "The entry", "ab" * 32, Delegation("op-0", "old.md", "revises"))
    first = scene.ask("First purpose", constraints=["No writes"], inputs=[ref])
    brief = shown("show", first.request_id)
    for part in "No writes", "src/a.py", "The entry", "ab" * 32, "revises op-0 (old.md)":
        assert part in brief
    for part in "The policy changed", "Names each risk", "A decision, with evidence":
        assert part in brief
    answer_next(scene, "Old answer", decision="defer", reason="Old reason")
    scene.revise(first)
    answer_next(scene, "New answer")
    in_order = "\nConclusion\n.*New answer.*Earlier conclusion.*Old answer.*defer.*Old reason"
    in_order += ".*History.*Original request.*First purpose.*The scope changed.*queued → running"
    assert re.search(in_order, shown("show", first.request_id), re.DOTALL)


def test_a_failed_turn_with_a_recovered_result_shows_both(scene):
    receipt = withheld(scene)
    scene.conversation.allow("parent-1")
    scene.conversation.release(receipt.request_id)
    for output in shown("status"), drawn(render.status_table(scene.conversation.requests()), 160):
        assert re.search(r"failed +Conclusion awaiting requester +adopt", output)
        assert re.search(r"grant revoked +recovered", output)


@pytest.mark.parametrize(
    ("lang", "labels"),
    [
        (
            "en",
            "Collaboration requests|Conclusion awaiting requester|Read by requester|Collaborator"
            "|Revoke|Allow this source",
        ),
        ("zh", "协作请求|结论待请求方读取|请求方已读|协作者|撤销|允许此来源"),
    ],
)
def test_a_hosts_own_console_gets_the_fixed_labels(scene, lang, labels):
    panel, awaiting, read, collaborator, revoke, allow = labels.split("|")
    conversation, receipt = scene.conversation, scene.ask()
    answer_next(scene)
    table = drawn(render.status_table(conversation.requests(), lang=lang), 160)
    assert panel in table
    assert awaiting in table
    scene.requester.read()
    view = scene.runtime.request(receipt.request_id)
    assert read in drawn(render.request_panel(view, lang=lang), 80)
    assert collaborator in drawn(render.transcript_panel(conversation.transcript(), lang=lang), 80)
    assert f"{revoke}  $" in drawn(render.grants_table(conversation.grants(), lang=lang), 80)
    conversation.revoke("parent-1")
    assert f"{allow}  $" in drawn(render.grants_table(conversation.grants(), lang=lang), 80)


def test_an_earlier_conclusion_is_never_said_to_await_the_requester(scene):
    first = scene.ask()
    answer_next(scene)
    scene.revise(first)
    assert "awaiting" not in shown("status") + shown("show", first.request_id)


def test_every_exported_view_is_in_the_manual_and_can_be_imported():
    manual = (ROOT / "docs/terminal.md").read_text(encoding="utf-8")
    assert [name for name in render.__all__ if name not in manual] == []
    assert all(callable(getattr(render, name)) for name in render.__all__)


def test_another_language_is_refused():
    with pytest.raises(InvalidInput, match="en or zh"):
        render.status_table([], lang="fr")


def literal_phrases():
    for path in [*ROOT.glob("render/**/*.py"), *ROOT.glob("host/**/*.py")]:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if (
                isinstance(call, ast.Call)
                and call.args
                and re.search(r"(^self|\b_?words)$", ast.unparse(call.func))
            ):
                first = call.args[0]
                choices = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
                yield from (each.value for each in choices if isinstance(each, ast.Constant))


def test_every_phrase_has_its_chinese_with_the_same_blanks():
    tables = words.BLOCKERS, words.CAUSES, words.UNAVAILABLE, words.CURRENT_RESULTS, words.COUNTS
    phrases = {*literal_phrases(), *dict(words.AGES), *(p for t in tables for p in t.values())}
    assert len(phrases) > 100
    assert phrases | {"Collaborator", "Age", "Rev", "Request"} == set(chinese.PHRASES)
    for english, translated in chinese.PHRASES.items():
        blanks = [
            {b[1] for b in string.Formatter().parse(p)} - {None} for p in (english, translated)
        ]
        assert blanks[0] == blanks[1], english


def test_every_state_cause_and_step_has_words():
    names = {*MACHINES, *Stage, *Decision, *(s for each in MACHINES.values() for s in each.states)}
    assert names - set(chinese.NAMES) == set()
    assert set(chinese.ACTIONS) == set(Action)
    assert set(words.CAUSES) == set(Cause)
    assert set(words.BLOCKERS) == set(Blocker)
    assert set(words.UNAVAILABLE) == set(Unavailable)


def test_the_picture_of_status_is_current_and_fetches_nothing():
    def words_in(svg):
        return re.findall(r">([^<>]+)</text>", svg)

    picture = (ROOT / "docs/status.svg").read_text(encoding="utf-8")
    fresh = runpy.run_path(str(ROOT / "docs/draw_status.py"))["draw"]()
    assert words_in(picture) == words_in(fresh) != [], "Run docs/draw_status.py."
    assert re.findall(r"https?://[^\"]+", picture) == ["http://www.w3.org/2000/svg"]


def test_the_picture_of_the_panel_is_current_and_fetches_nothing():
    def words_in(svg):
        return re.findall(r"[A-Za-z]{2,}", " ".join(re.findall(r">([^<>]+)</text>", svg)))

    picture = (ROOT / "docs/panel.svg").read_text(encoding="utf-8")
    fresh = runpy.run_path(str(ROOT / "docs/draw_panel.py"))["draw"]()
    assert words_in(picture) == words_in(fresh) != [], "Run docs/draw_panel.py."
    assert re.findall(r"https?://[^\"]+", picture) == ["http://www.w3.org/2000/svg"]


def test_an_empty_store_says_how_to_begin(path):
    Runtime(path).close()
    assert "$ peerturn connect" in shown("status")
    assert "$ peerturn source open" in shown("sources")
    assert "$ peerturn sources" in shown("grants")
    assert "No events" in shown("history")
    run("connect", "new", "--thread", "t")
    assert "$ peerturn sources new" in shown("status")
    assert "$ peerturn say new" in shown("transcript", "new")


def test_a_short_screen_loses_finished_rows_before_it_loses_a_conversation(runtime):
    scenes = [testing.scene(runtime, f"s{number}") for number in range(4)]
    for scene in scenes:
        finish(scene, "Finished")
        scene.ask("Unfinished")
    assert drawn(render.status_panel(runtime.status()), 100).count("Finished") == 4
    short = drawn(render.status_panel(runtime.status(), height=30), 100)
    assert len(short.splitlines()) <= 30
    assert (short.count("Finished"), short.count("Unfinished")) == (0, 4)
    shortest = drawn(render.status_panel(runtime.status(), height=14), 100)
    assert len(shortest.splitlines()) <= 14
    assert all(scene.conversation.session_id in shortest for scene in scenes)
