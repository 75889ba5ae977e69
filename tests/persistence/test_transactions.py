import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from peerturn import Busy, OperationConflict, Runtime, UsageError, testing
from support.steps import Veto, moves, refused, sql, unchanged, veto


def messages(scene):
    return [line.message for line in scene.conversation.transcript()]


def test_several_calls_and_the_hosts_own_sql_commit_together(scene, path):
    with scene.runtime.transaction() as db, unchanged(path):
        receipt = scene.ask("One")
        scene.say("Two")
        db["jobs"].insert({"request_id": receipt.request_id})
        assert messages(scene) == ["One", "Two"]
    assert sql(path, "SELECT request_id FROM jobs") == [(receipt.request_id,)]
    assert messages(scene) == ["One", "Two"]


def test_several_calls_and_the_hosts_own_sql_roll_back_together(scene, path):
    told = []
    scene.runtime.after_commit(told.append)
    with refused(path, Veto), scene.runtime.transaction() as db:
        db["jobs"].insert({"request_id": scene.ask().request_id})
        scene.conversation.disconnect()
        raise Veto
    assert scene.conversation.connected
    assert told == []


def test_a_nested_transaction_rolls_back_alone_and_hooks_wait_for_the_outermost(scene):
    start, told = scene.runtime.events()[-1].seq, []
    scene.runtime.after_commit(told.append)
    with scene.runtime.transaction():
        scene.say("Before")
        with suppress(Veto), scene.runtime.transaction():
            scene.ask("Undone")
            raise Veto
        with scene.runtime.transaction():
            scene.say("After")
        assert told == []
    assert messages(scene) == ["Before", "After"]
    assert told == scene.runtime.events(start)
    assert moves(told) == ["turn.create", "turn.create"]


def test_a_refused_call_inside_a_transaction_leaves_the_rest_to_commit(scene):
    veto(scene.runtime, "revision.admit")
    with scene.runtime.transaction():
        scene.conversation.submit("Kept", key="key")
        with pytest.raises(OperationConflict):
            scene.conversation.submit("Other", key="key")
        with pytest.raises(Veto):
            scene.ask()
    assert messages(scene) == ["Kept"]
    assert scene.conversation.requests() == []


@pytest.mark.parametrize(
    "call",
    [
        lambda scene, claim: scene.conversation.claim(),
        lambda scene, claim: claim.save_output("Raw"),
        lambda scene, claim: claim.publish(),
        lambda scene, claim: claim.finish("Raw"),
        lambda scene, claim: claim.fail("Down"),
        lambda scene, claim: scene.requester.wait(claim.request_id, timeout=0),
    ],
    ids=["claim", "save_output", "publish", "finish", "fail", "wait"],
)
def test_claiming_a_claims_writes_and_waiting_refuse_to_run_inside_a_transaction(scene, path, call):
    scene.ask()
    claim = scene.conversation.claim()
    with unchanged(path), scene.runtime.transaction(), pytest.raises(UsageError, match="inside"):
        call(scene, claim)


def test_the_hosts_sql_cannot_commit_a_transaction_early(scene, path):
    with refused(path, UsageError, "commit"), scene.runtime.transaction() as db:
        scene.ask()
        db.conn.commit()


def test_a_transaction_belongs_to_one_thread(path):
    with Runtime(path, busy_timeout=0.01) as runtime, ThreadPoolExecutor(1) as pool:
        scene = testing.scene(runtime)
        with runtime.transaction():
            scene.say("Mine")
            assert isinstance(pool.submit(scene.say, "Theirs").exception(), Busy)
        pool.submit(scene.say, "Later").result()
        assert messages(scene) == ["Mine", "Later"]


def test_a_write_that_cannot_get_the_lock_is_busy_and_a_reader_goes_on(scene, path):
    with Runtime(path, busy_timeout=0.01) as other, scene.runtime.transaction():
        conversation = other.conversation("session-1")
        with refused(path, Busy, "retry"):
            conversation.submit("Hello", key="hello")
        assert conversation.turns() == []


def test_another_task_cannot_join_a_transaction_that_awaits(scene):
    opened = asyncio.Event()

    async def stranger():
        await opened.wait()
        with pytest.raises(UsageError, match="Do not await"):
            scene.say("Would be rolled back with it")

    async def host():
        other = asyncio.create_task(stranger())
        with scene.runtime.transaction(), Runtime(":memory:") as second, second.transaction():
            opened.set()
            await other
            scene.say("Its own")

    asyncio.run(host())
    scene.say("Afterwards")
    assert messages(scene) == ["Its own", "Afterwards"]
