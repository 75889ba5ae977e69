"""Stores that the released code itself has written, and that code running on beside this."""

import shutil
import signal
import subprocess
import sys

import pytest

from peerturn import Runtime, Worker, testing
from support import released, stored
from support.patience import SOAK

# Opens the store, and is killed at that statement of the migration.
KILLED = """import itertools, os, sys, sqlite3, peerturn
connect, count = sqlite3.connect, itertools.count(1)
def traced(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda sql: next(count) == int(sys.argv[2]) and os.kill(os.getpid(), 9))
    return db
sqlite3.connect = traced
peerturn.Runtime(sys.argv[1]).close()
print(next(count))
"""
ON_A_SIGNAL = """import sys, sqlite_utils
from peerturn import Runtime
print(flush=True)
sys.stdin.read()
with Runtime(sys.argv[1]) as runtime:
    print(len(runtime.conversations()))
"""
# Holds a Turn and an owed answer, and tries each of its writes once the store is upgraded.
STILL_RUNNING = """import sys
from peerturn import PeerturnError, Runtime, testing
runtime = Runtime(sys.argv[1])
scene = testing.scene(runtime)
conversation, requester = scene.conversation, scene.requester
requester.open_source("idle", "No grant")
scene.say(), conversation.claim().finish("Old")
owed, claim = scene.ask(), conversation.claim()
claim.save_output(testing.answer(claim)), claim.fail("Dropped")
running, claim = scene.ask(), conversation.claim()
print(flush=True)
sys.stdin.readline()
for write in (
    lambda: claim.finish(testing.answer(claim)), lambda: claim.fail("Down"), scene.ask, scene.say,
    lambda: scene.revise(running), lambda: scene.cancel(running), conversation.disconnect,
    lambda: conversation.stop(owed.turn_key), lambda: conversation.revoke("parent-1"),
    lambda: conversation.allow("idle"), lambda: runtime.connect("new", testing.identity("new")),
    lambda: runtime.connect("session-1", conversation.identity, title="Renamed"),
    lambda: requester.open_source("new", "New"), lambda: requester.close_source("idle"),
    lambda: runtime.register("goal", "new"), lambda: runtime.end_goal("source-goal"),
    lambda: runtime.first_report(conversation.identity, {}), lambda: runtime.prune(2e9),
):
    try:
        write()
        print("written")
    except PeerturnError as error:
        print(error.code)
runtime.recover()
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    checkout = released.check_out(tmp_path_factory.mktemp("released"))
    return checkout, released.environment(checkout)


@pytest.fixture(scope="module")
def written(old, tmp_path_factory):
    """A store with every state in it, fresh from the released code."""
    checkout, environment = old
    command = [sys.executable, "-X", "utf8", checkout / "tests" / "store" / "make_dump.py"]
    path = tmp_path_factory.mktemp("written") / "store.db"
    stored.alter(path, subprocess.check_output(command, env=environment, encoding="utf-8"))
    stored.alter(path, "PRAGMA journal_mode = WAL")
    return path


def carries_on(path):
    with Runtime(path) as runtime:
        assert runtime.verify() == []
        model = testing.ScriptedExecutor()
        Worker(runtime, model).drain()
        assert [claim.turn.message for claim in model.calls] == [
            "About queue",
            "Behind the request",
        ]
        saved = {r.text for r in runtime.requester("goal", "asker").read() if "Saved" in r.text}
        assert saved == {"Saved in recovered", "Saved in saved", "Saved in unwritten"}
        assert runtime.verify() == []


def test_a_kill_anywhere_in_the_migration_leaves_a_store_that_migrates(written, tmp_path):
    def migrate(statement):
        path = shutil.copy(written, tmp_path / f"{statement}.db")
        command = [sys.executable, "-c", KILLED, path, str(statement)]
        return path, subprocess.run(command, capture_output=True, text=True)

    statements = int(migrate(0)[1].stdout)
    versions = set()
    for statement in range(statements - 1, 0, -1 if SOAK else -statements // 3):
        path, done = migrate(statement)
        assert done.returncode == -signal.SIGKILL
        versions.add(len(stored.query(path, "SELECT * FROM peerturn_migrations")))
        carries_on(path)
    assert versions == {1, 2}


def test_eight_processes_that_open_it_at_once_migrate_it_once(written, path):
    shutil.copy(written, path)
    openers = [
        subprocess.Popen([sys.executable, "-c", ON_A_SIGNAL, path], **PIPES) for _ in range(8)
    ]
    for opener in openers:
        opener.stdout.readline()
    for opener in openers:
        opener.stdin.close()
    for opener in openers:
        with opener:
            assert opener.stdout.read() == "24\n"
    carries_on(path)


def test_a_version_1_process_that_is_still_running_can_change_nothing(old, path):
    command = [sys.executable, "-c", STILL_RUNNING, path]
    with subprocess.Popen(command, env=old[1], **PIPES) as process:
        process.stdout.readline()
        with Runtime(path) as runtime:
            runtime.conversation("session-1").submit("Next", key="next")
            assert runtime.conversation("session-1").claim() is None  # Its Turn is still held.
            before = stored.contents(path)

            outcomes = process.communicate("\n")[0].split()

            assert (outcomes, process.returncode) == (["store_error"] * 18, 0)
            assert stored.contents(path) == before
            assert runtime.verify() == []
