"""A disk that is full, read-only or failing gives a clear error, and work resumes afterwards."""

import itertools
import logging
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from peerturn import Runtime, StoreError, Worker, testing
from support import crashing, stored
from support.disks import SmallDisk, files_limited_to, unprivileged
from support.processes import SOAK, isolated, until
from support.witness import Witness

LONG = "A long answer. " * 1_000


@pytest.fixture
def folder():
    """Unlike `tmp_path`, it can be reached by whoever is given it."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@isolated
def test_a_full_disk_refuses_a_request_whole_and_its_retry_works_once_there_is_room(path):
    disk = SmallDisk(path.parent)
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        earlier, before = scene.ask(), stored.contents(path)
        arguments = "parent-1", scene.recipient, "op", testing.brief()

        with disk.full():
            with pytest.raises(StoreError, match="Free some disk space"):
                scene.requester.request(*arguments)
            assert scene.requester.inspect(earlier.request_id).stage == "queued"
            assert stored.contents(path) == before

        assert not scene.requester.request(*arguments).replayed
        assert runtime.verify() == []


@isolated
def test_a_store_that_could_not_be_created_on_a_full_disk_can_be_later(path):
    with SmallDisk(path.parent).full(), pytest.raises(StoreError, match="space"):
        Runtime(path)

    with Runtime(path) as runtime:
        assert testing.scene(runtime).ask().stage == "queued"


@isolated
def test_output_that_met_a_full_disk_is_published_by_the_next_claim(path):
    disk = SmallDisk(path.parent)
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        scene.ask()
        behind, claim = scene.say(), scene.conversation.claim()

        with disk.full(), pytest.raises(StoreError), claim:
            claim.finish(testing.answer(claim, LONG))

        assert scene.conversation.claim().turn.key == behind.key
        assert [result.text for result in scene.requester.read()] == [LONG.strip()]


@isolated
def test_a_worker_outlasts_a_full_disk_and_keeps_the_answer_that_it_could_not_save(path):
    disk, complaints = SmallDisk(path.parent), []
    logging.getLogger("peerturn").addFilter(complaints.append)
    full = disk.full()

    def fill_the_disk(claim):
        full.__enter__()
        return testing.answer(claim, LONG)

    model = testing.ScriptedExecutor(fill_the_disk)
    with Runtime(path) as runtime, Worker(runtime, model):
        scene = testing.scene(runtime)
        with runtime.transaction():
            receipt, behind = scene.ask(), scene.say()
        until(lambda: len(complaints) > 1)
        full.__exit__(None, None, None)
        until(lambda: runtime.turn(behind.key).state == "completed")

        assert runtime.request(receipt.request_id).result.text == LONG.strip()
        assert len(model.calls) == 2
        assert runtime.verify() == []


@isolated
def test_a_transaction_that_met_a_full_disk_cannot_commit_its_other_half(path):
    disk = SmallDisk(path.parent)
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        before = stored.contents(path)

        def carry_on_regardless():
            with runtime.transaction():
                scene.say()
                with suppress(StoreError):
                    for _ in range(100):  # More than SQLite keeps in memory.
                        scene.say("x" * 50_000)
                scene.say()

        with disk.full(), pytest.raises(StoreError):
            carry_on_regardless()

        assert stored.contents(path) == before


@isolated
def test_a_runtime_closed_just_after_a_failed_commit_lets_go_of_the_file(path):
    with Runtime(path) as runtime, files_limited_to(4_096), pytest.raises(StoreError):
        runtime.connect("session-1", testing.identity())

    assert list(path.parent.iterdir()) == [path]


def failing_writes(name, folder, stride):
    """Makes the call with writes failing ever later, until it works. Yields after each try."""
    base = folder / f"{name}.db"
    crashing.set_scene(name, base, Witness(folder / "base.log"))
    for limit in itertools.count(4_096, 500 if SOAK else stride):
        witness = Witness(folder / f"{name}-{limit}.log")
        with crashing.open_store(shutil.copy(base, folder / "tried.db")) as runtime:
            caller = crashing.Caller(runtime, witness)
            try:
                with files_limited_to(limit):
                    crashing.OPERATIONS[name].call(caller)
            except StoreError as error:
                yield caller, base, error
            else:
                return


@isolated
def test_wherever_a_calls_writes_begin_to_fail_it_says_so_and_leaves_nothing(tmp_path):
    failures = 0
    for name in crashing.CALLS:
        for caller, base, error in failing_writes(name, tmp_path, 20_000):
            assert "space" in str(error), name
            if name in crashing.PIECEMEAL:  # It makes several commits, and may keep the first.
                assert caller.runtime.verify() == []
            else:
                assert stored.contents(caller.runtime.path) == stored.contents(base), name
            failures += 1
    assert failures > len(crashing.CALLS)
    print({"failed calls": failures})


@isolated
def test_wherever_a_turns_writes_begin_to_fail_it_ends_answered_by_one_model_call(tmp_path):
    logging.disable()
    for name in ("worker-peer", "worker-human"):
        model_had_run = set()
        for caller, _, _ in failing_writes(name, tmp_path, 4_096):
            model_had_run.add(bool(caller.model.witness.model_calls()))
            caller.work()
            [line] = caller.conversation.transcript()
            assert caller.model.witness.model_calls() == [line.reply], name
            assert caller.runtime.verify() == []
        assert model_had_run == {False, True}


@isolated
def test_a_read_only_disk_is_named_and_the_store_works_once_it_is_writable(path):
    disk = SmallDisk(path.parent)
    with Runtime(path) as runtime:
        receipt = testing.scene(runtime).ask()

    with disk.read_only():
        with pytest.raises(StoreError, match="writable"):
            Runtime(path)
        with pytest.raises(StoreError, match="Read-only file system"):
            Runtime(path.with_name("new.db"))

    with Runtime(path) as runtime:
        assert runtime.conversation("session-1").claim().request_id == receipt.request_id


@pytest.mark.parametrize("locked", ["folder", "file"])
def test_a_store_without_write_permission_is_named_and_works_once_it_has_it(folder, locked):
    path = folder / "store.db"
    with Runtime(path) as runtime:
        testing.scene(runtime)
    target = folder if locked == "folder" else path

    def submit():
        with Runtime(path) as runtime:
            return runtime.conversation("session-1").submit("Hello", key="human-1")

    with unprivileged(folder, path):
        target.chmod(0o500)
        with pytest.raises(StoreError, match="writable"):
            submit()
        target.chmod(0o700)
        assert submit().state == "queued"


def test_a_claim_that_cannot_make_its_holder_file_starts_nothing(folder):
    with Runtime(folder / "store.db") as runtime, unprivileged(folder):
        scene = testing.scene(runtime)
        turn = scene.say()

        folder.chmod(0o500)
        with pytest.raises(StoreError, match=r"holder lock .* writable folder"):
            scene.conversation.claim()
        assert runtime.turn(turn.key).state == "queued"

        folder.chmod(0o700)
        assert scene.conversation.claim().turn.key == turn.key


def test_a_holder_file_that_cannot_be_read_holds_up_no_other_claim(folder):
    with Runtime(folder / "store.db") as runtime:
        scene = testing.scene(runtime)
        turn = scene.say()
        (folder / f"store.db-holder-{'0' * 16}").touch(mode=0)

        with unprivileged(folder):
            assert scene.conversation.claim().turn.key == turn.key
