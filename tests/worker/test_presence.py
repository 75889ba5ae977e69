"""What others can tell of a worker: that it is there, what it reserves, and what it waits for."""

import asyncio
import threading
from contextvars import ContextVar

import pytest

from peerturn import AsyncExecutor, AsyncWorker, PeerturnError, Runtime, Worker, testing
from peerturn.testing import HANG, ScriptedExecutor, answer
from support.patience import until


def test_a_conversation_is_served_just_while_a_worker_for_it_runs(scene, path):
    def served():
        return {each.session_id: each.served for each in other.status().conversations}

    elsewhere = testing.scene(scene.runtime, "other").ask()
    with Runtime(path, readonly=True) as other:
        with Worker(scene.runtime, ScriptedExecutor(), sessions=["session-1"]):
            assert served() == {"session-1": True, "other": False}
            assert other.request(elsewhere.request_id).blocked_by == "no_worker"
            scene.say()
            until(lambda: scene.conversation.turns()[0].ended_at)
        assert other.request(scene.ask().request_id).blocked_by == "no_worker"


def test_an_exclusive_workers_session_is_served_by_no_other_until_it_leaves(scene, path):
    def reserving(runtime):
        return Worker(runtime, ScriptedExecutor(), sessions=["session-1"], exclusive=True)

    with Runtime(path) as other:
        with reserving(scene.runtime) as worker:
            with pytest.raises(PeerturnError, match="session-1"), reserving(other):
                pass
            rival = ScriptedExecutor()
            with Worker(other, rival):
                for _ in range(10):
                    testing.scene(other).say()
                    worker.drain()
        assert rival.calls == []
        scene.say()
        assert Worker(other, rival).drain() == 1


def test_a_turn_that_waits_for_its_owner_takes_no_place_and_does_not_time_out(scene):
    def ask_for_approval(claim):
        with claim.waiting("May I run the tests?"):
            approved.wait(60)
        return answer(claim)

    approved, receipt = threading.Event(), scene.ask()
    executor = ScriptedExecutor(ask_for_approval, HANG)
    with Worker(scene.runtime, executor, concurrency=1, turn_timeout=0.5) as worker:
        until(lambda: scene.runtime.request(receipt.request_id).blocked_by == "waiting_for_owner")
        later = testing.scene(scene.runtime, "other").say()
        assert until(lambda: scene.runtime.turn(later.key).ended_at)
        approved.set()
        worker.drain()
    assert [claim.turn.key for claim in executor.interrupts] == [later.key]
    assert scene.runtime.turn(receipt.turn_key).state == "published"


@pytest.mark.parametrize("kind", ["plain", "async"])
def test_context_variables_reach_the_executor_and_the_hooks(scene, kind):
    class Model(AsyncExecutor):
        async def run(self, claim):
            return tenant.get()

    tenant, seen = ContextVar("tenant"), set()
    key = scene.say().key
    scene.runtime.before_commit(lambda event, db: seen.add(("before", tenant.get(None))))
    scene.runtime.after_commit(lambda event: seen.add(("after", tenant.get(None))))
    tenant.set("acme")
    if kind == "plain":
        Worker(scene.runtime, ScriptedExecutor(lambda claim: tenant.get())).drain()
    else:
        asyncio.run(AsyncWorker(scene.runtime, Model()).drain())
    assert scene.runtime.turn(key).output == "acme"
    assert seen == {("before", "acme"), ("after", "acme")}
