"""What is asked ahead is the very call that is made later, so Codex is asked it only once."""

import pytest

from peerturn.executors.codex import CodexExecutor
from peerturn.executors.codex.link import Link

pytestmark = pytest.mark.agents


@pytest.fixture
def sent(monkeypatch):
    methods, post = [], Link.post

    def note(link, method, params):
        methods.append(method)
        return post(link, method, params)

    monkeypatch.setattr(Link, "post", note)
    return methods


@pytest.mark.parametrize("is_open", [False, True])
def test_a_check_sends_no_call_twice(request, home, sent, monkeypatch, is_open):
    scene = request.getfixturevalue("codex").scene if is_open else request.getfixturevalue("scene")
    # After giving way to the person, it rightly looks again.
    monkeypatch.setattr("peerturn.executors.codex.thread._right_of_way", lambda _: 0)
    CodexExecutor(scene.runtime).observe("session-1")
    own = ["thread/turns/list"] if is_open else ["thread/queue/list", "thread/goal/get"]
    assert sent == ["initialize", "thread/read", "account/read", "config/read", *own]


def test_the_check_after_a_run_asks_for_the_account_without_waiting_for_the_thread(scene, sent):
    executor = CodexExecutor(scene.runtime)
    scene.ask()
    with scene.conversation.claim() as claim:
        executor.run(claim)
        sent.clear()
        executor.observe_again("session-1")
    assert sent == ["account/read", "thread/read"]
