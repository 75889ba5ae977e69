"""Shared commits: each call ends as it would alone, and is answered only when it is on disk."""

import asyncio
import os
import subprocess
import sys
import time
from contextvars import ContextVar

import pytest

from peerturn import Busy, InvalidInput, Limits, QueueFull, Runtime, StoreError, UsageError, testing
from peerturn.persistence.sqlite.connection import Connection
from support import processes
from support.patience import PATIENCE, until
from support.sharing import begun, locked, together


def say(scene, key):
    return scene.conversation.submit_async("Hello", key=key)


def keys(path):
    """As another connection sees them, oldest first."""
    with Runtime(path, readonly=True) as other:
        return [turn.key for turn in reversed(other.conversation("session-1").turns())]


def kinds(outcomes):
    return [type(outcome).__name__ for outcome in outcomes]


def test_calls_that_are_ready_share_one_commit_in_their_order(scene, path, monkeypatch):
    commits, commit, names = [], Connection.commit, [f"key-{n}" for n in range(20)]
    monkeypatch.setattr(Connection, "commit", lambda db: commits.append(commit(db)))
    turns = asyncio.run(together(path, *(say(scene, key) for key in names)))
    assert ([turn.key for turn in turns], keys(path), len(commits)) == (names, names, 1)


@pytest.mark.parametrize("veto", [ValueError, SystemExit, asyncio.CancelledError])
def test_a_refusal_or_a_veto_spoils_no_other_call(scene, path, veto):
    @scene.runtime.before_commit
    def refuse(event, db):
        db.table("seen").insert({"key": event.entity_id})
        if event.entity_id == "vetoed":
            raise veto

    told = []
    scene.runtime.after_commit(lambda event: told.append(event.entity_id))
    calls = (say(scene, key) for key in ("first", "vetoed", "bad key", "last"))
    outcomes = asyncio.run(together(path, *calls))
    assert kinds(outcomes) == ["Turn", veto.__name__, InvalidInput.__name__, "Turn"]
    with scene.runtime.transaction() as db:
        assert [row["key"] for row in db.table("seen").rows] == ["first", "last"]
    assert keys(path) == told == ["first", "last"]


def test_a_request_that_meets_a_full_queue_is_kept(path):
    with Runtime(path, limits=Limits(queued_peer_turns=1)) as runtime:
        scene = testing.scene(runtime)
        ask = scene.requester.request_async
        calls = (ask("parent-1", scene.recipient, name, testing.brief()) for name in "ab")
        _, full = asyncio.run(together(path, *calls))
        assert isinstance(full, QueueFull)
        assert scene.requester.inspect(full.request_id).stage == "pending"


def test_when_sqlite_rolls_everything_back_no_call_before_it_succeeds(scene, path):
    with scene.runtime.transaction() as db:
        db.execute("CREATE TABLE once (n UNIQUE ON CONFLICT ROLLBACK)")

    @scene.runtime.before_commit
    def wreck(event, db):
        if event.entity_id == "wrecker":
            db.execute("INSERT INTO once VALUES (1), (1)")

    told = []
    scene.runtime.after_commit(lambda event: told.append(event.entity_id))
    calls = (say(scene, key) for key in ("first", "wrecker", "later"))
    assert kinds(asyncio.run(together(path, *calls))) == ["StoreError", "StoreError", "Turn"]
    assert keys(path) == told == ["later"]
    assert scene.runtime.verify() == []


def test_a_commit_that_fails_fails_every_call_in_it(scene, path, monkeypatch):
    def fail(_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "commit", fail)
        outcomes = asyncio.run(together(path, say(scene, "a"), say(scene, "b")))
    assert [str(outcome) for outcome in outcomes] == ["The disk is full."] * 2
    asyncio.run(say(scene, "c"))
    assert keys(path) == ["c"]


def test_each_call_waits_for_the_lock_from_when_it_was_made(path):
    async def seconds_until_busy(delay):
        await asyncio.sleep(delay)
        made = time.monotonic()
        with pytest.raises(Busy):
            await say(scene, "never")
        return time.monotonic() - made

    async def main():
        return await asyncio.gather(*map(seconds_until_busy, [0] * 1000 + [0.15]))

    # One after another, these would outlast the test's own time limit.
    with Runtime(path, busy_timeout=0.3) as runtime:
        scene = testing.scene(runtime)
        with locked(path):
            assert min(asyncio.run(main())) >= 0.3
    assert keys(path) == []


def test_the_loop_and_its_reads_go_on_while_a_call_waits_for_the_lock(scene, path):
    async def main():
        with locked(path):
            task = await begun(say(scene, "patient"))
            for _ in range(10):
                await asyncio.sleep(0.002)
                assert scene.conversation.turns() == []
        return await task

    assert asyncio.run(main()).key == "patient"


def test_a_call_that_is_cancelled_before_it_begins_writes_nothing(scene, path):
    async def main():
        with locked(path):
            (await begun(say(scene, "withdrawn"))).cancel()
        await say(scene, "kept")

    asyncio.run(main())
    assert keys(path) == ["kept"]


def test_hooks_see_the_context_variables_of_their_own_call(scene, path):
    user, seen = ContextVar("user"), []
    scene.runtime.before_commit(lambda event, db: seen.append((event.entity_id, user.get())))
    scene.runtime.after_commit(lambda event: seen.append((event.entity_id, user.get())))

    async def as_user(name):
        user.set(name)
        await say(scene, name)

    asyncio.run(together(path, as_user("a"), as_user("b")))
    assert seen == [("a", "a"), ("b", "b")] * 2


def test_an_after_hook_that_exits_changes_no_calls_answer(scene, path, caplog):
    scene.runtime.after_commit(lambda event: sys.exit())
    assert kinds(asyncio.run(together(path, say(scene, "a"), say(scene, "b")))) == ["Turn"] * 2
    assert "after_commit hook failed" in caplog.text


def test_an_after_hook_may_run_a_whole_turn(scene):
    @scene.runtime.after_commit
    def serve(event):
        if (event.machine, event.trigger) == ("turn", "create"):
            claim = scene.conversation.claim()
            states.append(claim.finish(testing.answer(claim)).state)

    states = []
    asyncio.run(scene.requester.request_async("parent-1", scene.recipient, "a", testing.brief()))
    assert states == ["published"]


def test_an_async_call_inside_a_transaction_is_refused_at_once(scene):
    async def main():
        with scene.runtime.transaction():
            for call in (say(scene, "never"), scene.runtime.recover_async()):
                with pytest.raises(UsageError, match="async call"):
                    await call

    asyncio.run(main())


def test_close_lets_the_calls_made_before_it_end_and_refuses_later_ones(scene, path):
    async def main():
        with locked(path):
            task = await begun(say(scene, "before"))
        scene.runtime.close()
        with pytest.raises(UsageError, match="closed"):
            await say(scene, "after")
        await task

    asyncio.run(main())
    assert keys(path) == ["before"]


def test_close_does_not_wait_for_the_lock_on_behalf_of_a_withdrawn_call(path):
    async def main():
        (await begun(say(scene, "withdrawn"))).cancel()
        (await begun(scene.conversation.claim_async())).cancel()

    runtime = Runtime(path, busy_timeout=3600)
    scene = testing.scene(runtime)
    with locked(path):
        asyncio.run(main())
        runtime.close()
    assert keys(path) == []


def test_the_writers_thread_ends_when_idle_and_comes_back(scene, path, monkeypatch):
    monkeypatch.setattr("peerturn.persistence.sqlite.writer._IDLE_SECONDS", 0.001)
    for key in "ab":
        asyncio.run(say(scene, key))
        until(lambda: scene.runtime._store.writer._thread is None)
    assert keys(path) == ["a", "b"]


def test_a_process_that_exits_first_saves_the_answer_of_a_cancelled_task(scene, path):
    program = """if True:
        import asyncio, sys, time
        from peerturn import Runtime, testing
        runtime = Runtime(sys.argv[1])
        claim = runtime.conversation("session-1").claim()
        runtime.before_commit(lambda event, db: time.sleep(0.1))
        async def main():
            asyncio.create_task(claim.finish_async(testing.answer(claim)))
            await asyncio.sleep(0)
        asyncio.run(main())"""
    key = scene.ask().turn_key
    done = subprocess.run(
        [sys.executable, "-c", program, path], capture_output=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr, scene.runtime.turn(key).state) == (0, b"", "published")


@processes.isolated
def test_a_forked_child_is_refused_and_repeats_none_of_its_parents_calls(path):
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        asyncio.run(say(scene, "before"))
        if (child := os.fork()) == 0:
            try:
                asyncio.run(say(scene, "inherited"))
            except UsageError:
                runtime.close()
                with Runtime(path) as own:
                    asyncio.run(say(testing.scene(own), "child"))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        asyncio.run(say(scene, "after"))
    assert keys(path) == ["before", "child", "after"]
