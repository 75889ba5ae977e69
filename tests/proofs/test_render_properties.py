"""What holds for every view, whatever people and models write, at any width, in each language."""

import io
import re
import unicodedata

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from peerturn import Runtime, render, testing
from peerturn.render import harmless
from peerturn.render.rows import ROW_HEIGHT, row
from peerturn.render.words import Words
from support.effort import examples
from support.strategies import briefs, prose

# Repeated, so that it has to wrap.
passages = st.builds(str.__mul__, prose, st.integers(1, 6))
often = examples(25, 500)
widths, languages = st.integers(40, 160), st.sampled_from(["en", "zh"])
JOINERS = "\u200c\u200d"


def views(brief, text, lang):
    """Every view of a store that has `text` wherever free text can go."""
    with Runtime(":memory:") as runtime:
        scene = testing.scene(runtime, title=text, purpose=text)
        conversation = scene.conversation
        receipt = scene.requester.request("parent-1", scene.recipient, "op-1", brief)
        claim = conversation.claim()
        claim.finish(testing.answer(claim, text, reason=text))
        scene.say(text)
        conversation.claim().finish(text)
        failed = scene.ask(text)
        conversation.claim().fail(text)
        scene.cancel(scene.revise(scene.ask(text), text))
        invalid = scene.ask(text)
        conversation.claim().finish(text)
        scene.requester.open_source("waiting", text)
        [source, _], events = conversation.sources(), runtime.events()
        return {
            "request": render.request_panel(
                runtime.request(receipt.request_id), events=events, lang=lang
            ),
            "failure": render.outcome_panel(runtime.request(failed.request_id), lang=lang),
            "raw": render.outcome_panel(runtime.request(invalid.request_id), lang=lang),
            "transcript": render.transcript_panel(conversation.transcript(), lang=lang),
            "consent": render.consent_panel(source, "session-1", text, lang=lang),
            "table": render.status_table(conversation.requests(), lang=lang),
            "status": render.status_panel(runtime.status(), lang=lang),
            "grants": render.grants_table(conversation.grants(), lang=lang),
            "history": render.history_table(events, lang=lang),
        }


def printed(view, width):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(view, crop=False)
    return console.file.getvalue()


def ink(text):
    return "".join(c for c in text if c.isprintable() and not c.isspace())


def is_within(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part)


@often
@given(briefs, passages, widths, languages)
def test_no_text_can_command_the_terminal_or_overflow_it(brief, text, width, lang):
    for name, view in views(brief, text, lang).items():
        for line in printed(view, width).split("\n"):
            hidden = [c for c in line if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")]
            assert set(hidden) <= set(JOINERS), name
            is_command = re.match(r" *\$ peerturn ", line)  # Kept whole, to be pasted.
            assert is_command or cell_len(line) <= width, name


@often
@given(briefs, passages, widths, languages)
def test_a_view_that_shows_text_whole_drops_none_of_it(brief, text, width, lang):
    shown = {name: printed(view, width) for name, view in views(brief, text, lang).items()}
    for name in ("request", "failure", "raw", "transcript", "consent"):
        quoted = "".join(line for line in shown[name].split("\n") if line.lstrip().startswith("│"))
        # Markdown's own marks become its layout.
        is_markdown = name in ("request", "transcript")
        assert is_within([c for c in ink(text) if c.isalnum() or not is_markdown], quoted), name
    for part in (brief["context"], *brief["constraints"], *brief["acceptance"]):
        assert is_within(ink(part), shown["request"])


@often
@given(briefs, passages, widths, languages)
def test_each_of_the_panels_rows_is_two_harmless_lines_that_fit(brief, text, width, lang):
    with Runtime(":memory:") as runtime:
        scene = testing.scene(runtime, title=text, purpose=text)
        scene.requester.request("parent-1", scene.recipient, "op-1", brief)
        scene.say(text)
        [conversation] = runtime.status().conversations
        subjects = [conversation, *conversation.items, *conversation.grants, *runtime.sources()]
    for subject in subjects:
        lines = row(subject, Words(lang), width // 2, now=0)
        assert len(lines) == ROW_HEIGHT
        assert all(line.cell_len <= width // 2 for line in lines)
        assert all(harmless(line.plain) == line.plain for line in lines)
