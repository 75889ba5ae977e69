"""A `codex` that hangs, as a wrapper can, is waited for no longer than the executor's timeout."""

import json
import os
import signal
from contextlib import closing

import pytest

from peerturn.executors.codex import CodexExecutor, CodexFailed
from peerturn.executors.codex.own_server import Launch, OwnServer
from peerturn.executors.codex.program import LOWEST_VERSION
from support.patience import until
from support.programs import FAMILY, alive, family


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))

    def write(script):
        (tmp_path / "codex").write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{script}")
        (tmp_path / "codex").chmod(0o755)

    return write


def test_one_that_never_gives_its_version_is_named_and_ended(runtime, install, tmp_path):
    install(FAMILY)
    with pytest.raises(CodexFailed, match="codex --version` did not finish within 1 seconds"):
        CodexExecutor(runtime, timeout=1)
    until(lambda: not alive(family(tmp_path)))


def test_a_child_that_it_leaves_behind_is_not_waited_for(runtime, install, tmp_path):
    install(f"sleep 600 & echo $! > child; echo codex-cli {LOWEST_VERSION}")
    CodexExecutor(runtime)
    child = (tmp_path / "child").read_text().strip()
    assert alive([child])
    os.kill(int(child), signal.SIGKILL)


def test_one_that_stops_reading_fails_a_call_too_long_for_its_pipe(install):
    greeting = json.dumps({"id": 1, "result": {"userAgent": LOWEST_VERSION}})
    install(f"echo '{greeting}'; exec sleep 600")
    with closing(OwnServer(Launch(), timeout=1)) as link:
        with pytest.raises(CodexFailed, match="did not read its input within 1 seconds"):
            link.call("turn/start", {"text": "x" * 2_000_000})
        assert not link.is_fresh
