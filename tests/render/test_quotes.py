"""Quoted text is whole and harmless, as Markdown and at any length."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from peerturn.render.layout import View, indent
from peerturn.render.quotes import quote, quote_markdown
from support.terminal import answer_next, drawn, shown, squeezed

MARKS = ["\n", "\n\n", "# ", "- ", "1. ", "> ", "```", "`", "**", "*", "_", "|", "\n|-|-|\n", " "]
MARKS += ["[", "](", ")", "]: ", "<", "<!--", "&#x202e;", "\x1b", "    ", "word", "中文", "7"]


def as_markdown(text, columns=40):
    output = drawn(View(lambda width: quote_markdown(text, width)), columns)
    assert all(line.startswith("│") for line in output.splitlines())
    return [line[2:] for line in output.splitlines()]


def test_a_conclusion_is_laid_out_as_markdown_wherever_it_is_shown(scene):
    receipt = scene.ask()
    answer_next(scene, "## Risks\n\n- **Two** in `pay.py`")
    for command in ["show", receipt.request_id], ["wait", receipt.request_id], ["transcript", "s"]:
        assert "│ Risks\n  │\n  │ • Two in pay.py\n" in shown(*command)


def test_a_list_hangs_and_keeps_its_own_numbers_and_code_keeps_its_marks():
    text = "3. one two three four\n7. five\n\n```sh\nrm **/*.o\n```"
    assert as_markdown(text, 16) == [
        *("3. one two", "   three four", "7. five", "", "sh", "  rm **/*.o"),
    ]


def test_a_table_that_is_too_wide_becomes_a_list_and_loses_nothing():
    table = "| file | risk |\n|-|-|\n| a.py | charges twice |"
    assert as_markdown(table) == ["file  risk", "────  ─────────────", "a.py  charges twice"]
    assert as_markdown(table, 18) == ["file  a.py", "risk  charges", "      twice"]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- hidden --> <b>x</b>",
        "[bank](http://evil.test)",
        "![a](b.png)",
        "[a]: http://evil.test",
        "&#x202e; &rlm; &#27;",
        r"\\server\_share",
        "__init__.py has 2*3*4",
        "|a|\n|-|\n|b|surplus|",
    ],
)
def test_what_markdown_would_hide_or_change_stays_as_it_was_typed(text):
    assert as_markdown(text) == text.split("\n")


@pytest.mark.parametrize(
    "text", ["*" * 3_000 + "a" + "*" * 3_000, "|a" * 99 + "\n" + "|-" * 99], ids=len
)
def test_markdown_that_is_too_deep_or_too_wide_to_lay_out_is_shown_as_typed(text):
    assert "".join(as_markdown(text)) == text.replace("\n", "")


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(MARKS), max_size=40).map("".join), st.integers(20, 60))
def test_markdown_fits_and_keeps_every_word_and_obeys_nothing(text, columns):
    lines = as_markdown(text, columns)
    assert all(line.isprintable() and cell_len(line) <= columns - 2 for line in lines)
    assert all("".join(lines).count(letter) >= text.count(letter) for letter in "word中文7")


@pytest.mark.parametrize("text", ["1\n" * 20_000, "word 中文 " * 5_000, "\x1b" * 40_000], ids=len)
def test_a_huge_text_is_whole_and_behind_its_bar_and_is_not_styled_line_by_line(text):
    parts = list(indent(quote(text, 38), "  "))
    assert len(parts) < 50
    output = drawn(View(lambda _: parts), 40)
    assert squeezed(output) == squeezed(text.replace("\x1b", r"\x1b"))
    assert all(line.startswith("  │") and cell_len(line) <= 40 for line in output.splitlines())
