"""The async forms of the calls, and what a task that is cancelled leaves behind."""

import asyncio
import inspect
from contextlib import contextmanager, suppress

import pytest

from peerturn import Busy, Claim, Conversation, Requester, Runtime, StoreError, testing
from peerturn.persistence.sqlite.connection import Connection
from support.patience import until
from support.sharing import begun, locked, together

WRITES = {
    Runtime: "connect register end_goal first_report add_executor decline recover prune",
    Conversation: "observe disconnect allow revoke submit stop claim release dismiss resume erase",
    Requester: "open_source close_source ask_for_grant request revise cancel read consume",
    Claim: "save_output publish finish fail outage report",
}


@pytest.mark.parametrize("handle", WRITES)
def test_every_write_has_an_async_form_with_its_signature(handle):
    for name in WRITES[handle].split():
        plain, derived = getattr(handle, name), getattr(handle, f"{name}_async")
        assert inspect.iscoroutinefunction(derived)
        assert derived.__qualname__ == f"{handle.__name__}.{name}_async"
        assert inspect.signature(derived) == inspect.signature(plain)
        assert derived.__doc__


@contextmanager
def failing_commits(monkeypatch):
    def fail(_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "commit", fail)
        yield


def test_output_is_on_disk_before_it_is_judged(scene, path):
    @scene.runtime.before_commit
    def look(event, db):
        if (event.machine, event.trigger) == ("turn", "publish"):
            with Runtime(path, readonly=True) as other:
                seen.append(other.turn(key).state)

    key, claim, seen = scene.ask().turn_key, scene.conversation.claim(), []
    turn = asyncio.run(claim.finish_async(testing.answer(claim)))
    assert (seen, turn.state, claim.turn) == (["saved-output"], "published", turn)


def test_two_claims_in_one_commit_get_one_turn_between_them(scene, path):
    scene.say()
    scene.say()
    claim = scene.conversation.claim_async
    first, second = asyncio.run(together(path, claim(), claim()))
    assert (first.turn.state, second) == ("running", None)


def test_an_answer_is_published_though_its_task_is_cancelled(scene, path):
    async def serve(claim):
        async with claim:
            await claim.finish_async(testing.answer(claim))

    async def main(claim):
        with locked(path):
            task = await begun(serve(claim))
            task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), scene.runtime.turn(key).state

    key = scene.ask().turn_key
    assert asyncio.run(main(scene.conversation.claim())) == (True, "published")


@pytest.mark.parametrize("commits", range(1, 6))
def test_a_task_cancelled_again_and_again_from_any_commit_on_holds_no_turn(
    scene, commits, monkeypatch
):
    async def serve():
        async with await scene.conversation.claim_async(wait=60) as claim:
            async with claim.waiting("An approval"):
                pass
            await claim.finish_async(testing.answer(claim))

    async def main():
        def commit_and_cancel(db):
            commit(db)
            if next(countdown, None) is None and not task.done():
                with suppress(RuntimeError):  # The loop may have closed since.
                    loop.call_soon_threadsafe(task.cancel)

        loop, commit = asyncio.get_running_loop(), Connection.commit
        monkeypatch.setattr(Connection, "commit", commit_and_cancel)
        task = asyncio.create_task(serve())
        await asyncio.wait([task])
        return task.cancelled()

    key, countdown = scene.ask().turn_key, iter(range(commits - 1))
    assert asyncio.run(main())
    until(lambda: scene.runtime.turn(key).state in ("failed", "published"))
    assert scene.runtime.verify() == []


def test_a_claim_whose_commit_fails_leaves_its_turn_queued(scene, monkeypatch):
    key = scene.say().key
    with failing_commits(monkeypatch), pytest.raises(StoreError):
        asyncio.run(scene.conversation.claim_async())
    assert asyncio.run(scene.conversation.claim_async()).turn.key == key


@pytest.mark.parametrize("trouble", ["lock", "disk"])
def test_an_answer_that_could_not_be_committed_is_saved_by_the_next_claim(
    path, trouble, monkeypatch
):
    async def main():
        async with await scene.conversation.claim_async() as claim:
            with locked(path) if trouble == "lock" else failing_commits(monkeypatch):
                await claim.finish_async("The answer")

    with Runtime(path, busy_timeout=0.05) as runtime:
        scene = testing.scene(runtime)
        first, second = scene.say(), scene.say()
        with pytest.raises((Busy, StoreError)):
            asyncio.run(main())
        assert asyncio.run(scene.conversation.claim_async()).turn.key == second.key
        assert scene.conversation.transcript()[0].reply == "The answer"
        assert runtime.turn(first.key).state == "completed"


def test_a_block_that_raises_fails_its_turn_before_the_error_goes_on(scene):
    async def main():
        async with await scene.conversation.claim_async():
            raise LookupError("No model")

    key = scene.say().key
    with pytest.raises(LookupError):
        asyncio.run(main())
    assert scene.runtime.turn(key).detail == "LookupError: No model"


def test_a_turn_waits_for_its_owner_only_inside_the_block(scene):
    def blocker():
        return scene.runtime.request(request_id).blocked_by

    async def main():
        claim = await scene.conversation.claim_async()
        with suppress(TimeoutError):
            async with claim.waiting("An approval"), asyncio.timeout(0):
                inside = blocker()
                await asyncio.Future()
        return inside, blocker()

    request_id = scene.ask().request_id
    assert asyncio.run(main()) == ("waiting_for_owner", None)
