import pytest

from support.codex_fixtures import *  # noqa: F403


@pytest.fixture(autouse=True)
def in_no_agents_shell(monkeypatch):
    for name in ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID", raising=False)
