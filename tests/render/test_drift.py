import runpy
from pathlib import Path

import pytest

from peerturn import Blocker, Cause, Stage

ROOT = Path(__file__).resolve().parents[2]
GENERATED = runpy.run_path(str(ROOT / "diagrams" / "regenerate.py"))["texts"]()


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_a_generated_file_matches_the_tables(path):
    assert path.read_text(encoding="utf-8") == GENERATED[path], "Run `make diagrams`."


def test_the_manual_explains_every_stage_cause_and_blocker():
    page = (ROOT / "docs" / "machines.md").read_text(encoding="utf-8")
    assert [word for word in (*Stage, *Cause) if f"`{word}`" not in page] == []
    page = (ROOT / "docs" / "terminal.md").read_text(encoding="utf-8")
    assert [word for word in Blocker if f"\n| `{word}` |" not in page] == []
