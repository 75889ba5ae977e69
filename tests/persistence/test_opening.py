"""Opening a store, sharing it, and what the database refuses by itself."""

import sqlite3
import stat
import subprocess
import sys

import pytest

from peerturn import Limits, Runtime, StoreError, UsageError, testing
from support.steps import answered, refused, sql, stage


def test_a_new_store_is_private_to_its_user(scene, path):
    modes = {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == {0o600}


def test_a_call_that_has_returned_is_on_disk(scene, path):
    with scene.runtime.transaction() as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert db.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
    receipt = scene.ask()
    with Runtime(path, readonly=True) as other:
        assert other.request(receipt.request_id).stage == "queued"


def test_a_store_in_memory_runs_a_lifecycle_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Runtime(":memory:") as runtime:
        scene = testing.scene(runtime)
        assert stage(scene, answered(scene)) == "published"
        assert runtime.path is None
    assert list(tmp_path.iterdir()) == []


def test_a_store_keeps_its_own_random_id(runtime, path):
    with Runtime(path) as same, Runtime(":memory:") as other:
        assert same.id == runtime.id != other.id


def test_limits_and_executors_start_at_their_defaults(runtime):
    defaults = Limits(queued_peer_turns=100, revisions=100, output_bytes=1_000_000)
    assert (runtime.limits, runtime.executors) == (defaults, ("codex",))
    assert Limits() == defaults


def test_limits_and_executors_are_kept_in_the_store_so_every_process_agrees(runtime, path):
    Runtime(path, limits=Limits(1, 2, 3)).close()
    Runtime(path, executors=["mine", "codex"]).close()
    with Runtime(path) as later:
        for each in (runtime, later):
            assert (each.limits, each.executors) == (Limits(1, 2, 3), ("mine", "codex"))


def test_a_hosts_own_database_is_switched_to_wal_and_otherwise_left_alone(path):
    sql(path, "CREATE TABLE turns AS SELECT 'mine' AS owner")
    sql(path, "PRAGMA user_version = 7")
    path.chmod(0o640)
    with Runtime(path) as runtime:
        answered(testing.scene(runtime))
    names = sql(path, "SELECT DISTINCT tbl_name FROM sqlite_schema")
    assert [name for (name,) in names if not name.startswith("peerturn_")] == ["turns"]
    assert sql(path, "SELECT * FROM turns, pragma_user_version, pragma_journal_mode") == [
        ("mine", 7, "wal")
    ]
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize("name", ["a b?mode=ro#c%41.db", "存储.db"])
def test_a_path_is_a_path_and_never_a_uri(tmp_path, name):
    Runtime(str(tmp_path / name)).close()
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_several_processes_can_create_one_store_at_once(path):
    program = (
        "import sys, sqlite_utils; from peerturn import Runtime; print(flush=True); input(); "
        "print(Runtime(sys.argv[1]).id)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    children = [subprocess.Popen([sys.executable, "-c", program, path], **pipes) for _ in range(3)]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write("\n")
    ids = [child.communicate()[0].strip() for child in children]
    with Runtime(path) as runtime:
        assert ids == [runtime.id] * 3


def test_a_read_only_runtime_refuses_writes_and_never_creates_a_store(scene, path):
    answered(scene)
    with Runtime(path, readonly=True) as reader, refused(path, UsageError, "read-only"):
        reader.requester("source-goal", "requester").read()
    missing = path.with_name("missing.db")
    with pytest.raises(StoreError, match="no store at"):
        Runtime(missing, readonly=True)
    assert not missing.exists()


def test_a_closed_runtime_refuses_use_and_may_be_closed_again(scene):
    scene.runtime.close()
    scene.runtime.close()
    for call in (scene.ask, scene.conversation.turns):
        with pytest.raises(UsageError, match="closed"):
            call()


@pytest.mark.parametrize("readonly", [False, True])
def test_a_file_that_is_not_a_database_is_refused_and_left_as_it_was(path, readonly):
    path.write_text("My notes\n" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Runtime(path, readonly=readonly)
    assert path.read_text() == "My notes\n" * 100
    assert list(path.parent.iterdir()) == [path]


def test_even_a_file_of_one_byte_is_not_overwritten(path):
    path.write_text("x")
    with pytest.raises(StoreError):
        Runtime(path)
    assert path.read_text() == "x"


@pytest.mark.parametrize("readonly", [False, True])
def test_a_store_from_a_newer_version_is_refused_and_left_as_it_was(path, readonly):
    Runtime(path).close()
    sql(path, "INSERT INTO peerturn_migrations (migration_set, name) VALUES ('peerturn', 'v99')")
    before = path.read_bytes()
    with pytest.raises(StoreError, match=r"newer peerturn.*Upgrade"):
        Runtime(path, readonly=readonly)
    assert path.read_bytes() == before


def test_an_sqlite_that_is_too_old_is_named_before_anything_is_created(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 32, 3))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.32.3")
    with pytest.raises(StoreError, match=r"SQLite 3\.32\.3.*needs 3\.33\.0.*Upgrade"):
        Runtime(path)
    assert not path.exists()


@pytest.mark.parametrize("name", [".", "missing/store.db"])
def test_a_path_that_cannot_be_a_store_is_named_in_the_error(tmp_path, name):
    with pytest.raises(StoreError, match=tmp_path.name):
        Runtime(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("state", ["running", "saved-output", "interrupting"])
@pytest.mark.parametrize("lane", ["held", "queued", None])
def test_the_database_itself_refuses_two_held_turns_in_one_conversation(scene, path, state, lane):
    _, second = scene.say(), scene.ask()
    scene.conversation.claim()
    statement = "UPDATE peerturn_entries SET turn_state = ?, lane = ? WHERE key = ?"
    with refused(path, sqlite3.IntegrityError, "peerturn_lanes|held_lane"):
        sql(path, statement, state, lane, second.turn_key)


@pytest.mark.parametrize("suffix", ["", "-r1", "-again"])
def test_the_database_itself_refuses_a_second_turn_or_result_for_a_revision(scene, path, suffix):
    answered(scene)
    copy = """
        INSERT INTO peerturn_entries (
            key, session_id, revision, earlier_results, requester, source, address, turn_state,
            result_state, outstanding, position, result_seq, last_event, recoverable, abandoned)
        SELECT key || ?, session_id, ?, 1, requester, source, address, 'published',
            'published', 1, 99, 99, 99, 0, 0
        FROM peerturn_entries"""
    with refused(path, sqlite3.IntegrityError, "entries.key|key_names_the_revision"):
        sql(path, copy, suffix, 1)
    sql(path, copy, "-r2", 2)  # The same row is taken for another revision.
