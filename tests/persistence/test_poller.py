"""One poller serves every waiter, and a crowd of them does not stir at every commit."""

import asyncio
import threading
from collections import Counter
from contextlib import ExitStack
from functools import partial

import pytest

from peerturn import Runtime, UsageError, testing
from peerturn.persistence.news import News
from support.patience import PATIENCE, until

CROWD = 200


def caught_up(runtime):
    """Waits until the poller has woken everyone for the commits so far."""
    for _ in range(4):  # One poll may be under way, and each wakes it at most twice.
        woken = threading.Event()
        with runtime._store.poller.watch(woken.set):
            assert woken.wait(PATIENCE)


@pytest.fixture
def wakings(scene, monkeypatch):
    """How often each of a crowd of watches, all about other things, has been woken."""
    monkeypatch.setattr("peerturn.persistence.sqlite.poller._CROWD_RECHECK_SECONDS", 0)
    counts, poller = Counter(), scene.runtime._store.poller
    with ExitStack() as stack:
        for name in (f"other-{n}" for n in range(CROWD)):
            stack.enter_context(poller.watch(partial(counts.update, [name]), [name]))
        testing.scene(scene.runtime, "session-2")
        caught_up(scene.runtime)
        yield counts


@pytest.fixture
def no_turns(monkeypatch):
    """Nobody is woken merely because its turn has come."""
    monkeypatch.setattr("peerturn.persistence.sqlite.poller._IN_TURN", 0)


@pytest.mark.parametrize("about", ["session", "request", "turn", "anything"])
def test_another_runtimes_commit_wakes_only_those_it_concerns(
    no_turns, scene, path, wakings, about, monkeypatch
):
    monkeypatch.setattr(News, "unannounced", lambda *_: set())
    receipt, woken = scene.ask(), threading.Event()
    ids = {"session": ["session-1"], "request": [receipt.request_id], "turn": [receipt.turn_key]}
    poller = scene.runtime._store.poller
    caught_up(scene.runtime)
    before = wakings.total()
    with poller.watch(woken.set, ids.get(about, ())), Runtime(path) as other:
        other.conversation("session-1").claim().fail("No model")
        assert woken.wait(PATIENCE)
    assert wakings.total() == before


def test_everyone_in_a_crowd_looks_in_turn_though_nothing_is_committed(wakings):
    wakings.clear()
    until(lambda: len(wakings) == CROWD)


def test_a_waiter_in_a_crowd_sees_a_deadline_pass(no_turns, scene, wakings):
    sent = scene.requester.request(
        "parent-1", scene.recipient, "op", testing.brief(), expires_in=0.1
    )
    view = asyncio.run(
        asyncio.wait_for(scene.requester.wait_async(sent.request_id, timeout=None), PATIENCE)
    )
    assert view.stage == "failed"


def test_a_waiter_in_a_crowd_sees_a_holder_go(no_turns, scene, path, wakings):
    async def main():
        with Runtime(path) as other:
            other.conversation("session-1").claim()
            holders = other._store.holders
            asyncio.get_running_loop().call_later(0.05, holders.disown)  # As its death would.
            return await asyncio.wait_for(scene.conversation.claim_async(wait=3600), PATIENCE)

    _, second = scene.say(), scene.say()
    assert asyncio.run(main()).turn.key == second.key


def test_a_claim_in_a_crowd_sees_its_conversation_connect(no_turns, scene, wakings):
    async def main():
        asyncio.get_running_loop().call_later(0.05, testing.scene, scene.runtime)
        return await asyncio.wait_for(scene.conversation.claim_async(wait=3600), PATIENCE)

    key = scene.say().key
    scene.conversation.disconnect()
    assert asyncio.run(main()).turn.key == key


def test_closing_the_runtime_ends_its_waits(scene):
    async def main():
        asyncio.get_running_loop().call_later(0.02, scene.runtime.close)
        await scene.requester.wait_async(scene.ask().request_id, timeout=PATIENCE)

    with pytest.raises(UsageError, match="closed"):
        asyncio.run(main())


def test_the_pollers_thread_ends_with_the_last_wait(scene):
    assert scene.conversation.claim(wait=0.01) is None
    until(lambda: scene.runtime._store.poller._thread is None)
