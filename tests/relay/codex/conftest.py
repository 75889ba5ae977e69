import pytest

from support.codex_fixtures import *  # noqa: F403
from support.open_codex import OpenCodex


@pytest.fixture
def codex(home):
    """Every test of it leaves its last screen in its output, to be read with `pytest -rP`."""
    opened = OpenCodex(home).introduce_planner().allow()
    yield opened
    print(opened.ui.screen())
