import logging

import pytest

from peerturn import Runtime, testing
from support.steps import Clock


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def runtime(path):
    with Runtime(path) as opened:
        yield opened


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def timed(path, clock):
    """A scene whose time stands still until `clock.now` is moved."""
    with Runtime(path, clock=clock) as opened:
        yield testing.scene(opened)


@pytest.fixture
def scene(runtime):
    return testing.scene(runtime)


@pytest.fixture(autouse=True)
def no_real_store(monkeypatch, tmp_path):
    """A command that is given no store must not find the developer's own, nor their Codex."""
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "no-codex-home"))
    monkeypatch.setenv("PEERTURN_DB", str(tmp_path / "store.db"))


@pytest.fixture(autouse=True)
def logging_left_as_found():
    """A command that is run in this process sets logging up as if the process were its own."""
    logger = logging.getLogger("peerturn")
    level, handlers = logger.level, logger.handlers[:]
    yield
    logger.setLevel(level)
    logger.handlers[:] = handlers
