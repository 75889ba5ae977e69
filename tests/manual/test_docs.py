"""The README and the manual: their examples run, their links lead somewhere, and they are whole."""

import re
from pathlib import Path

import pytest

import peerturn
import peerturn.machines
from support.pages import RUNNERS, program, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    run(program(page, language), language, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_on_a_page_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", [peerturn, peerturn.machines], ids=lambda each: each.__name__)
def test_the_manual_names_everything_that_is_exported(package):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    assert set(package.__all__) - set(re.findall(r"\w+", code)) == set()
