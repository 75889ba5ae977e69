"""A program that follows the released manual keeps working."""

import subprocess
import sys

import pytest

from support import released
from support.pages import program, run

PAGES = {
    "python": [
        "README",
        "executors",
        "hooks",
        "host",
        "machines",
        "requesters",
        "store",
        "terminal",
    ],
    "sh": ["executors", "machines", "requesters", "terminal", "formats"],
}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return released.check_out(tmp_path_factory.mktemp("released"))


@pytest.mark.parametrize(
    ("name", "language"), [(name, language) for language in PAGES for name in PAGES[language]]
)
def test_the_examples_on_a_released_page_still_run(checkout, name, language, tmp_path):
    [page] = checkout.rglob(f"{name}.md")
    assert program(page, language)
    run(program(page, language), language, tmp_path)


@pytest.mark.parametrize("name", ["asyncio_host", "machines_only", "minimal_host"])
def test_a_released_example_still_runs(checkout, name, tmp_path):
    subprocess.run([sys.executable, checkout / "examples" / f"{name}.py"], cwd=tmp_path, check=True)
