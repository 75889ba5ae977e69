import pytest

from support.codex_fixtures import *  # noqa: F403
from support.codex_scene import OpenCodex
from support.programs import scene_in


@pytest.fixture
def thread(home):
    return home.new_thread(sandbox="read-only", approvalPolicy="on-request")


@pytest.fixture
def scene(runtime, home, thread):
    """On a closed thread."""
    return scene_in(runtime, home.project, native_thread=thread)


@pytest.fixture
def codex(runtime, home):
    return OpenCodex(runtime, home)
