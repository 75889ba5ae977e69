"""For a conftest.py to import whole. A test that uses `offline` has namespaces of its own."""

import signal

import pytest
from _pytest.runner import runtestprotocol

from support.codex_home import CodexHome, codex_program
from support.codex_isolation import can_isolate, isolated
from support.model_server import ModelServer
from support.tools import need

__all__ = ["home", "model", "offline", "pytest_runtest_protocol"]


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def offline():
    need(can_isolate(), "No network and PID namespace can be made here.")


@pytest.fixture
def home(offline, model, tmp_path, no_real_store, monkeypatch):
    need(codex_program(), "Install the codex extra, or set PEERTURN_TEST_CODEX.")
    made = CodexHome(tmp_path, model)
    for name, value in made.environment.items():
        monkeypatch.setenv(name, value)
    return made


def pytest_runtest_protocol(item):
    if "offline" not in item.fixturenames or not can_isolate():
        return None
    config, hook = item.config, item.ihook

    def run():
        signal.setitimer(signal.ITIMER_REAL, time_limit)
        reports = runtestprotocol(item, log=False)
        return [hook.pytest_report_to_serializable(config=config, report=each) for each in reports]

    # Otherwise each child would tear down the parent's fixtures, and make a temporary root.
    item.session._setupstate.teardown_exact(None)
    config._tmp_path_factory.getbasetemp()
    time_limit, _ = signal.setitimer(signal.ITIMER_REAL, 0)  # pytest-timeout's goes to the child.
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for data in isolated(run):
        report = hook.pytest_report_from_serializable(config=config, data=data)
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
