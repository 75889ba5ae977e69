"""Locks, clocks, paths, holder files and hooks that misbehave around a sound store."""

import itertools
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest

from peerturn import Busy, Runtime, StoreError, UsageError, Worker, testing
from peerturn.persistence.sqlite.files import StoreGone
from support import stored
from support.disks import SmallDisk
from support.processes import isolated, until


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield db


@pytest.fixture
def hasty(path):
    with Runtime(path, busy_timeout=0.05) as runtime:
        yield testing.scene(runtime)


def test_a_long_held_write_lock_gives_busy_and_blocks_no_looking(hasty, path):
    receipt, before = hasty.ask(), stored.contents(path)

    with write_lock(path):
        for call in (hasty.ask, hasty.say, hasty.conversation.claim):
            with pytest.raises(Busy, match="Nothing was written"):
                call()
        with Runtime(path, busy_timeout=0) as another:
            assert another.request(receipt.request_id).stage == "queued"
            assert another.verify() == []

    assert stored.contents(path) == before
    assert hasty.conversation.claim().request_id == receipt.request_id


def test_a_write_waits_for_a_lock_that_is_let_go_in_time(scene, path):
    with write_lock(path) as db:
        release = threading.Timer(0.1, db.rollback)
        release.start()
        assert scene.ask().stage == "queued"
        release.join()


def test_busy_never_fails_a_turn(hasty, path):
    hasty.ask()
    claim = hasty.conversation.claim()

    with write_lock(path), pytest.raises(Busy):
        claim.save_output(testing.answer(claim))
    assert claim.save_output(testing.answer(claim)).state == "saved-output"
    with write_lock(path), pytest.raises(Busy):
        claim.publish()
    assert claim.publish().state == "published"


def test_a_worker_outlasts_a_long_held_lock_and_keeps_its_answer(hasty, path, caplog):
    locked = threading.Event()
    model = testing.ScriptedExecutor(lambda claim: locked.wait(60) and testing.answer(claim))
    receipt, behind = hasty.ask(), hasty.say()

    with Runtime(path, busy_timeout=0.05) as its_own, Worker(its_own, model):
        model.wait_for_calls(1)
        with write_lock(path):
            locked.set()
            until(lambda: "still held" in caplog.text)
        until(lambda: hasty.runtime.turn(behind.key).state == "completed")

    assert hasty.runtime.turn(receipt.turn_key).state == "published"
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    "times",
    [lambda: itertools.count(2e9, -3_600), lambda: itertools.cycle([0, 4e9, 1e9, 1e9])],
    ids=["backwards", "wild"],
)
def test_a_jumping_clock_changes_no_order_and_times_nothing_out(path, times):
    model = testing.ScriptedExecutor()
    with Runtime(path, clock=times().__next__) as runtime:
        scene = testing.scene(runtime)
        keys = [key for _ in range(3) for key in (scene.ask().turn_key, scene.say().key)]

        Worker(runtime, model, turn_timeout=60).drain()

        assert [claim.turn.key for claim in model.calls] == keys
        assert [line.turn_key for line in scene.conversation.transcript()] == keys
        assert [f"peer-{result.request_id}" for result in scene.requester.read()] == keys[::2]
        assert runtime.verify() == []


def test_a_jump_of_the_systems_clock_ends_no_wait_and_no_turn(scene, monkeypatch):
    monkeypatch.setattr(time, "time", itertools.count(2e9, 86_400).__next__)
    model = testing.ScriptedExecutor(lambda claim: time.sleep(0.05) or testing.answer(claim))

    with Worker(scene.runtime, model, turn_timeout=60):
        assert scene.requester.wait(scene.ask().request_id, timeout=60).stage == "published"


def linked_file(path):
    (path.parent / "elsewhere").mkdir()
    (link := path.parent / "elsewhere" / "alias.db").symlink_to(path)
    return link


def linked_folder(path):
    (link := path.parent / "alias").symlink_to(path.parent)
    return link / path.name


@pytest.mark.parametrize("spell", [linked_file, linked_folder, os.path.relpath])
def test_every_spelling_of_a_path_finds_the_same_store_and_holders(path, spell, monkeypatch):
    monkeypatch.chdir(path.parent.parent)
    with Runtime(spell(path)) as aliased, Runtime(path) as direct:
        monkeypatch.chdir(path.parent)
        scene = testing.scene(aliased)
        scene.say()
        behind = scene.say()
        scene.conversation.claim()

        assert (aliased.path, aliased.id) == (direct.path, direct.id)
        assert direct.conversation("session-1").claim() is None
        aliased.close()
        assert direct.conversation("session-1").claim().turn.key == behind.key


def test_a_link_that_leads_nowhere_or_to_itself_is_named(path):
    path.symlink_to(path.parent / "unmounted" / "store.db")
    (loop := path.with_name("loop.db")).symlink_to("loop.db")

    with pytest.raises(StoreError, match=r"unmounted.*folder exists"):
        Runtime(path)
    with pytest.raises(StoreError, match=r"loop\.db"):
        Runtime(loop)


def test_a_holder_whose_file_was_deleted_between_turns_is_not_taken_for_dead(scene, path):
    for _ in range(3):
        scene.say()
    scene.conversation.claim().finish("Done")
    stored.holder_files(path)[0].unlink()

    claim = scene.conversation.claim()

    with Runtime(path) as rival:
        assert rival.conversation("session-1").claim() is None
    assert claim.finish("Done").state == "completed"


def test_a_dead_holder_looks_dead_to_everyone_who_asks_at_once(scene, path):
    receipt, seen = scene.ask(), set()
    with Runtime(path) as short_lived:
        short_lived.conversation("session-1").claim()
        [holder] = stored.holder_files(path)
    holder.touch()  # As a crash would leave it.

    def keep_asking():
        with Runtime(path) as runtime:
            seen.update(runtime.request(receipt.request_id).blocked_by for _ in range(200))

    askers = [threading.Thread(target=keep_asking) for _ in range(3)]
    for asker in askers:
        asker.start()
    for asker in askers:
        asker.join()

    assert seen == {"holder_lost"}


def test_a_store_deleted_under_a_runtime_soon_acknowledges_nothing_more(scene, path):
    for file in path.parent.glob("store.db*"):
        file.unlink()
    time.sleep(0.06)  # A writer looks at most every 50 ms.

    with pytest.raises(StoreError, match="deleted"):
        scene.ask()


def test_a_store_whose_log_was_deleted_acknowledges_nothing_more_and_keeps_the_rest(scene, path):
    turn = scene.say()
    for suffix in ("-wal", "-shm"):
        os.unlink(f"{path}{suffix}")
    time.sleep(0.06)

    with pytest.raises(StoreGone, match=r"log .* was deleted"):
        scene.say()

    scene.runtime.close()
    with Runtime(path) as runtime:
        assert runtime.conversation("session-1").turns() == [turn]


@pytest.mark.skipif(sys.platform != "linux", reason="It needs a lock on a folder.")
@pytest.mark.parametrize("lost", ["-wal", "-shm", "its name"])
def test_a_newcomer_is_refused_while_others_use_a_log_that_it_cannot_find(scene, path, lost):
    turn, name = scene.say(), path
    if lost == "its name":
        name = path.rename(path.with_name("renamed.db"))
    else:
        os.unlink(f"{path}{lost}")

    with pytest.raises(StoreError, match="open elsewhere"):
        Runtime(name)

    name.rename(path)
    scene.runtime.close()
    with Runtime(path) as runtime:
        assert runtime.conversation("session-1").turns() == [turn]


def test_in_a_moved_folder_a_running_turn_keeps_its_answer_and_no_other_starts(tmp_path):
    (old := tmp_path / "old").mkdir()
    with Runtime(old / "store.db") as runtime:
        scene = testing.scene(runtime)
        receipt, behind = scene.ask(), scene.say()
        claim = scene.conversation.claim()
        new = old.rename(tmp_path / "new")
        time.sleep(0.06)

        with Runtime(new / "store.db") as there:
            assert not there.recover()
        assert claim.finish(testing.answer(claim)).state == "published"
        with pytest.raises(StoreGone, match=r"was moved.*new path"):
            scene.conversation.claim()

    assert not old.exists()
    with Runtime(new / "store.db") as runtime:
        assert runtime.request(receipt.request_id).result.text == "It holds."
        assert runtime.conversation("session-1").claim().turn.key == behind.key


@pytest.mark.parametrize("readonly", [False, True])
def test_a_store_with_a_hard_link_is_refused_until_it_has_one_name(path, readonly):
    Runtime(path).close()
    os.link(path, link := path.with_name("link.db"))

    for name in (path, link):
        with pytest.raises(StoreError, match="hard link"):
            Runtime(name, readonly=readonly)

    assert set(path.parent.iterdir()) == {path, link}
    link.unlink()
    Runtime(path, readonly=readonly).close()


@isolated
def test_a_store_that_is_mounted_without_its_folder_is_refused(tmp_path):
    SmallDisk(tmp_path)  # For its private mounts.
    for name in ("real", "mounted"):
        (tmp_path / name).mkdir()
    Runtime(path := tmp_path / "real" / "store.db").close()
    (alone := tmp_path / "a store.db").touch()
    subprocess.run(["mount", "--bind", path, alone], check=True)
    subprocess.run(["mount", "--bind", path.parent, tmp_path / "mounted"], check=True)

    with pytest.raises(StoreError, match="Mount its whole folder"):
        Runtime(alone)
    with Runtime(path) as direct, Runtime(tmp_path / "mounted" / "store.db") as mounted:
        scene = testing.scene(direct)
        scene.say()
        scene.conversation.claim()
        stored.holder_files(path)[0].unlink()
        assert not mounted.recover()


def test_a_hook_that_calls_back_in_is_refused_and_the_call_works_without_it(scene, path):
    calls = [
        scene.say,
        scene.conversation.claim,
        scene.runtime.close,
        lambda: Worker(scene.runtime, testing.ScriptedExecutor()).drain(),
        lambda: scene.runtime.prune(2e9),
    ]
    scene.runtime.before_commit(lambda event, db: calls and calls.pop()())
    before = stored.contents(path)

    while calls:
        with pytest.raises(UsageError, match="hook"):
            scene.ask()
        assert stored.contents(path) == before

    assert scene.ask().stage == "queued"


def test_a_hook_that_writes_through_a_second_runtime_gets_busy_and_no_deadlock(scene, hasty):
    calls = [hasty.say]
    scene.runtime.before_commit(lambda event, db: calls and calls.pop()())

    with pytest.raises(Busy):
        scene.ask()

    assert scene.conversation.turns() == []
    assert scene.ask().stage == "queued"


def test_an_after_commit_hook_may_run_the_turn_that_it_hears_of(scene):
    @scene.runtime.after_commit
    def run_at_once(event):
        if event.dest == "queued":
            claim = scene.conversation.claim()
            claim.finish(testing.answer(claim))

    assert scene.requester.inspect(scene.ask().request_id).stage == "published"
    assert scene.runtime.verify() == []


def test_no_hook_writes_after_an_earlier_one_has_made_sqlite_roll_back(scene, path):
    stored.alter(path, "CREATE TABLE mirror (dest NOT NULL ON CONFLICT ROLLBACK)")
    scene.ask()
    scene.say()
    scene.conversation.observe(testing.identity("another-thread"))
    before = stored.contents(path)

    @scene.runtime.before_commit
    def mirror(event, db):
        db.execute("INSERT INTO mirror VALUES (nullif(?, 'failed'))", [event.dest])

    with pytest.raises(StoreError, match="roll"):
        scene.conversation.claim()

    assert stored.contents(path) == before


def test_ctrl_c_in_a_hook_after_a_start_leaves_no_turn_held_by_nobody(scene):
    scene.say()
    behind, interrupts = scene.say(), [KeyboardInterrupt]

    @scene.runtime.after_commit
    def interrupted(event):
        if interrupts:
            raise interrupts.pop()

    with pytest.raises(KeyboardInterrupt):
        scene.conversation.claim()

    assert scene.conversation.claim().turn.key == behind.key
