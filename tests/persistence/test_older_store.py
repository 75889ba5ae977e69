"""A store of an older format opens whole in every way."""

import fcntl
import logging
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from peerturn import Busy, Runtime, StoreError, UsageError
from peerturn.persistence.schema import MIGRATIONS
from peerturn.persistence.store import upgrade
from support import stored
from support.patience import PATIENCE, until


@pytest.fixture
def older(path):
    stored.alter(stored.load_dump(path), "PRAGMA journal_mode = WAL")
    return path


def is_migrated(path):
    return stored.query(path, "SELECT count(*) FROM peerturn_migrations") == [(len(MIGRATIONS),)]


def test_a_read_only_runtime_shows_it_whole_and_leaves_it_as_it_was(older):
    before = older.read_bytes()
    with Runtime(older, readonly=True) as reader:
        assert reader.verify() == []
        shown = [each.transcript() for each in reader.conversations()]
        with pytest.raises(UsageError, match="read-only"):
            reader.register("goal", "agent")
    assert older.read_bytes() == before
    assert not is_migrated(older)

    with Runtime(older) as runtime:
        assert any(shown)
        assert [each.transcript() for each in runtime.conversations()] == shown


def test_a_read_only_runtime_follows_it_before_and_after_its_migration(older):
    with Runtime(older, readonly=True) as reader:
        version = reader._store.version()
        stored.alter(older, "UPDATE peerturn_settings SET revisions = 7")
        assert reader._store.version() != version
        assert reader.limits.revisions == 7

        with Runtime(older) as runtime:
            for agent in ("one", "another"):
                runtime.register("a-new-goal", agent)
                assert reader.requester("a-new-goal", agent).agent_id == agent


def test_those_who_open_it_during_a_long_migration_wait(older, monkeypatch, caplog):
    began, may_end = threading.Event(), threading.Event()
    monkeypatch.setitem(MIGRATIONS, "slow", lambda db: (began.set(), may_end.wait(PATIENCE)))
    caplog.set_level(logging.INFO, "peerturn")

    with ThreadPoolExecutor() as pool:
        first = pool.submit(Runtime, older)
        assert began.wait(PATIENCE)
        second = pool.submit(Runtime, older, busy_timeout=0)
        until(lambda: "Waiting for another process" in caplog.text or second.done())
        may_end.set()

        with first.result() as one, second.result() as other:
            assert one.id == other.id
    assert stored.holder_files(older) == []


def test_a_writer_that_is_not_migrating_it_still_gives_busy(older):
    with closing(sqlite3.connect(older)) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(Busy):
            Runtime(older, busy_timeout=0.01)
        upgrade(str(older), 0.01)
    assert not is_migrated(older)


def test_a_command_upgrades_it_in_place_but_not_under_a_live_holder(older):
    with older.with_name(f"{older.name}-holder-{'0' * 16}").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        upgrade(str(older))
        assert not is_migrated(older)

    upgrade(str(older))
    assert is_migrated(older)


def test_upgrading_creates_no_store(path):
    with pytest.raises(StoreError, match="no store at"):
        upgrade(str(path))
    stored.alter(path, "CREATE TABLE notes (note)")
    with pytest.raises(StoreError, match="holds no"):
        upgrade(str(path))
