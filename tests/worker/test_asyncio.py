"""`AsyncWorker`, and the async forms of waiting."""

import asyncio
import functools
import sqlite3
from contextlib import closing

import pytest

from peerturn import AsyncExecutor, AsyncWorker, Interrupted, InvalidInput, Worker, testing
from peerturn.testing import ScriptedExecutor, answer
from support.patience import until


class Model(AsyncExecutor):
    def __init__(self, seconds=0):
        self.seconds = seconds
        self.calls = []
        self.started = asyncio.Event()
        self.cleaned_up = False

    async def run(self, claim):
        self.calls.append(claim.turn.key)
        self.started.set()
        try:
            await asyncio.sleep(self.seconds)
        finally:
            await asyncio.sleep(0.01)
            self.cleaned_up = True
        return answer(claim)


def test_an_async_worker_runs_turns_once_each_in_order(scene):
    queued, model = [scene.ask().turn_key, scene.say().key], Model()
    assert asyncio.run(AsyncWorker(scene.runtime, model).drain()) == 2
    assert model.calls == queued
    assert scene.requester.read()[0].text == "It holds."


def test_a_cancel_cancels_the_task_of_an_executor_that_has_no_interrupt(scene):
    async def main():
        async with AsyncWorker(scene.runtime, model) as worker:
            await model.started.wait()
            scene.cancel(receipt)
            await worker.drain()

    receipt, model = scene.ask(), Model(3600)
    asyncio.run(main())
    assert (scene.runtime.turn(receipt.turn_key).state, model.cleaned_up) == ("cancelled", True)


def test_an_interrupt_that_is_ignored_is_followed_by_cancelling_the_task(scene):
    class Stubborn(Model):
        interrupts = 0

        async def interrupt(self, claim):
            self.interrupts += 1
            await asyncio.sleep(3600)

    receipt, model = scene.ask(), Stubborn(3600)
    asyncio.run(AsyncWorker(scene.runtime, model, turn_timeout=0.05, grace=0.5).drain())
    assert (scene.runtime.turn(receipt.turn_key).cause, model.interrupts) == ("timed_out", 1)


def test_a_cancelled_task_can_hand_back_a_partial_reply(scene):
    class Streaming(Model):
        async def run(self, claim):
            try:
                scene.conversation.stop(claim.turn.key)
                return await super().run(claim)
            except asyncio.CancelledError:
                raise Interrupted("So far") from None

    scene.say()
    asyncio.run(AsyncWorker(scene.runtime, Streaming(3600)).drain())
    [line] = scene.conversation.transcript()
    assert (line.state, line.reply) == ("cancelled", "So far")


def test_cancelling_the_workers_task_settles_its_turn_before_the_task_ends(scene):
    async def main():
        task = asyncio.create_task(AsyncWorker(scene.runtime, model).run())
        await model.started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return [scene.runtime.turn(each.turn_key).state for each in (running, queued)]

    running, queued, model = scene.ask(), scene.ask(), Model(3600)
    assert asyncio.run(main()) == ["failed", "queued"]
    assert model.cleaned_up


def test_ending_the_loop_under_a_worker_leaves_no_turn_held(scene):
    async def main():
        tasks.append(asyncio.create_task(AsyncWorker(scene.runtime, model).run()))
        await model.started.wait()

    receipt, model, tasks = scene.ask(), Model(3600), []
    asyncio.run(main())
    assert scene.runtime.turn(receipt.turn_key).cause == "shutdown"


def test_a_locked_store_does_not_block_the_loop(scene, path):
    async def main():
        with closing(sqlite3.connect(path, isolation_level=None)) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            task = asyncio.create_task(AsyncWorker(scene.runtime, Model()).drain())
            await asyncio.sleep(0.1)
            assert not task.done()
        return await task

    scene.ask()
    assert asyncio.run(main()) == 1


def test_each_worker_refuses_the_other_kind_of_executor(runtime):
    with pytest.raises(InvalidInput, match="AsyncWorker"):
        Worker(runtime, Model())
    with pytest.raises(InvalidInput, match="AsyncExecutor"):
        AsyncWorker(runtime, ScriptedExecutor())


def test_async_claim_wait_and_follow_see_work_as_it_happens(scene):
    async def serve():
        with await scene.conversation.claim_async(wait=20) as claim:
            claim.finish(answer(claim))

    async def ask():
        await asyncio.sleep(0.02)
        return (await scene.requester.wait_async(scene.ask().request_id, timeout=20)).stage

    async def first_result():
        async for event in scene.runtime.follow_async():
            if event.machine == "result":
                return event.dest
        return None

    async def main():
        return await asyncio.gather(serve(), ask(), first_result())

    assert asyncio.run(main()) == [None, "published", "published"]


def test_a_claim_cancelled_while_it_waits_for_the_lock_starts_nothing(scene, path):
    async def main():
        with closing(sqlite3.connect(path, isolation_level=None)) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(scene.conversation.claim_async(), 0.1)

    receipt = scene.ask()
    asyncio.run(main())
    assert scene.runtime.turn(receipt.turn_key).state == "queued"


def test_a_claim_cancelled_as_it_commits_does_not_stay_held(scene):
    async def main():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        @scene.runtime.after_commit
        def cancel_on_start(event):
            if event.trigger == "start":
                loop.call_soon_threadsafe(task.cancel)
                until(task.done)

        await scene.conversation.claim_async()

    receipt = scene.ask()
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    until(lambda: scene.runtime.turn(receipt.turn_key).state == "failed")


def test_cancelling_a_wait_changes_nothing(runtime):
    scene = testing.scene(runtime)
    request_id = scene.ask().request_id
    before = runtime.events()
    waiting = scene.requester.wait_async(request_id, timeout=None)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(waiting, 0.05))
    assert runtime.events() == before


@pytest.mark.parametrize("name", ["run", "interrupt", "observe", "observe_again", "read_back"])
def test_a_method_of_the_wrong_kind_is_refused_before_it_costs_a_turn(runtime, name):
    async def awaitable(self, argument): ...

    def plain(self, argument): ...

    with pytest.raises(InvalidInput, match=f"Mixed.{name} is async"):
        Worker(runtime, type("Mixed", (ScriptedExecutor,), {name: awaitable})())
    with pytest.raises(InvalidInput, match=f"Mixed.{name} is not async"):
        AsyncWorker(runtime, type("Mixed", (Model,), {name: plain})())


def test_an_async_method_may_be_behind_a_plain_decorator(scene):
    class Traced(Model):
        @functools.wraps(Model.run)
        def run(self, claim):
            return super().run(claim)

    key = scene.say().key
    asyncio.run(AsyncWorker(scene.runtime, Traced()).drain())
    assert scene.runtime.turn(key).state == "completed"
