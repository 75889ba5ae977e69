"""Runs the examples in the README and the manual.

A page's `python` blocks run as one program, and its `sh` blocks as one script, each in an empty
folder. A block is left out if the line before it is a comment that starts `<!-- not run`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"python": [sys.executable], "sh": ["bash", "-euo", "pipefail"]}
BLOCK = re.compile(r"^(<!-- not run[^\n]*\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def program(page, language):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return "\n".join(code for skipped, kind, code in blocks if kind == language and not skipped)


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, id=f"{page.name}-{language}")
        for page in PAGES
        for language in RUNNERS
        if program(page, language)
    ],
)
def test_the_examples_on_a_page_run(page, language, tmp_path):
    script = tmp_path / "page"
    script.write_text(program(page, language), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [*RUNNERS[language], script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_on_a_page_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
