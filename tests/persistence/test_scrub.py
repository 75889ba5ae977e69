"""After `scrub`, no byte of a deleted row is in the store's files, and all else is as it was."""

import random
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from peerturn import Busy, Runtime, UsageError, testing
from support import stored
from support.patience import SOAK


def words_in_files(path):
    """Another process reads them, since closing the store's file here would drop our locks."""
    files = subprocess.run(["cat", *path.parent.iterdir()], capture_output=True, check=True)
    return set(map(int, re.findall(rb"<word-(\d+)>", files.stdout)))


@contextmanager
def attached(path):
    program = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
        "print(len(db.execute('SELECT * FROM peerturn_inputs').fetchall()), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, path], **pipes) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\n")


def say_words(scene, chance, words):
    with scene.runtime.transaction():
        for word in words:
            repeats = chance.choice([1, 3, 10, 30, 100, 1_000])
            scene.conversation.submit(f"<word-{word}>" * repeats, key=f"key-{word}")


def delete(path, words, *, zeroing):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"PRAGMA secure_delete = {zeroing}")
        db.executemany(
            "DELETE FROM peerturn_inputs WHERE entry = "
            "(SELECT id FROM peerturn_entries WHERE key = ?)",
            [(f"key-{word}",) for word in words],
        )


# With 5, `secure_delete` alone would leave a copy behind.
@pytest.mark.parametrize("seed", range(100) if SOAK else [0, 5])
def test_only_the_texts_that_are_left_can_be_found_in_the_files(scene, path, seed):
    chance, left = random.Random(seed), set()
    with attached(path):
        for start in range(0, 600, 200):
            say_words(scene, chance, range(start, start + 200))
            left |= set(range(start, start + 200))
            doomed = chance.sample(sorted(left), chance.randrange(20, len(left)))
            delete(path, doomed, zeroing=seed % 2)  # Version 1 left it to how SQLite was built.
            left -= set(doomed)
            before = stored.contents(path)
            assert words_in_files(path) > left

            scene.runtime._store.scrub()

            assert words_in_files(path) == left
            assert stored.contents(path) == before
    assert stored.query(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_hosts_rowids_indexes_triggers_and_version_are_left_as_they_were(scene, path):
    stored.alter(
        path,
        """CREATE TABLE notes (note); INSERT INTO notes (rowid, note) VALUES (7, 'mine');
        CREATE INDEX by_time ON peerturn_journal (at); PRAGMA user_version = 3;
        CREATE TRIGGER mirror AFTER INSERT ON peerturn_journal
        BEGIN INSERT INTO notes VALUES ('an event'); END""",
    )
    definitions = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    before = stored.query(path, definitions)

    scene.runtime._store.scrub()

    assert stored.query(path, definitions) == before
    assert stored.query(path, "SELECT notes.rowid, * FROM notes, pragma_user_version") == [
        (7, "mine", 3)
    ]
    assert scene.ask().stage == "queued"
    assert scene.runtime.verify() == []


def test_a_reader_that_keeps_the_log_is_named_and_a_repeat_finishes_the_work(path):
    with Runtime(path, busy_timeout=0.1) as runtime, closing(sqlite3.connect(path)) as reader:
        say_words(testing.scene(runtime), random.Random(0), [1, 2])
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM peerturn_inputs").fetchall()
        delete(path, [1], zeroing=True)

        with pytest.raises(Busy, match=r"still in the files.*reader"):
            runtime._store.scrub()
        reader.rollback()
        runtime._store.scrub()

        assert words_in_files(path) == {2}


def test_it_finishes_beside_a_runtime_that_keeps_reading_and_writing(scene, path):
    say_words(scene, random.Random(0), [1, 2])
    delete(path, [1], zeroing=False)
    done, said = threading.Event(), []

    def keep_working():
        with Runtime(path) as other:
            theirs = testing.scene(other, "session-2")
            while not done.wait(0.001):
                said.append(theirs.say())
                other.latest_events()

    worker = threading.Thread(target=keep_working)
    worker.start()
    try:
        for _ in range(100 if SOAK else 3):
            scene.runtime._store.scrub()
    finally:
        done.set()
        worker.join()

    assert words_in_files(path) == {2}
    assert all(scene.runtime.turn(turn.key) == turn for turn in said)


def test_it_refuses_to_run_inside_a_transaction(runtime):
    with runtime.transaction(), pytest.raises(UsageError, match="inside"):
        runtime._store.scrub()
