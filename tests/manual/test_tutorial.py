"""The tutorial's commands print what it says that they print."""

import re
from pathlib import Path

from support.pages import BLOCK, program, run

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
IDS_AND_TIMES = re.compile(r"[0-9a-f]{8,}|\d\d:\d\d:\d\d")


def steady(text):
    return " ".join(IDS_AND_TIMES.sub("#", text).split())


def test_the_reader_sees_what_the_tutorial_shows(tmp_path):
    setting = "exec > printed 2>&1; export LC_ALL=C.UTF-8 COLUMNS=100\n"
    run(setting + program(PAGE, "sh"), "sh", tmp_path)
    unseen = steady((tmp_path / "printed").read_text(encoding="utf-8"))
    blocks = BLOCK.findall(PAGE.read_text(encoding="utf-8"))
    shown = "…".join(text for _, kind, text in blocks if kind == "text")
    assert shown
    for piece in filter(None, map(steady, shown.split("…"))):
        assert piece in unseen
        unseen = unseen.partition(piece)[2]
