"""The log is copied back only under the write lock, where SQLite's WAL-reset bug cannot strike."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from peerturn.persistence.sqlite.log import LOG_BYTES, Log
from support import stored


def write_megabytes(runtime, number):
    for _ in range(number):
        with runtime.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS ballast (bytes)")
            db.execute("INSERT INTO ballast VALUES (randomblob(1000000))")


def test_the_log_stays_short_and_no_writer_can_begin_during_a_checkpoint(
    runtime, path, monkeypatch
):
    copy_back, sizes = Log.copy_back, [path.stat().st_size]

    def watched(log):
        with (
            closing(sqlite3.connect(path, timeout=0)) as rival,
            pytest.raises(sqlite3.OperationalError, match="locked"),
        ):
            rival.execute("BEGIN IMMEDIATE")
        assert path.stat().st_size == sizes[-1]  # SQLite ran no checkpoint of its own.
        copied = copy_back(log)
        sizes.append(path.stat().st_size)
        return copied

    monkeypatch.setattr(Log, "copy_back", watched)
    write_megabytes(runtime, 20)

    assert len(set(sizes)) == len(sizes) == 3
    assert Path(f"{path}-wal").stat().st_size <= LOG_BYTES


def test_a_log_that_a_reader_kept_long_is_cut_back_afterwards(runtime, path):
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM peerturn_settings").fetchall()
        write_megabytes(runtime, 10)
        assert Path(f"{path}-wal").stat().st_size > LOG_BYTES

    write_megabytes(runtime, 1)

    assert Path(f"{path}-wal").stat().st_size <= LOG_BYTES
    assert stored.query(path, "SELECT count(*) FROM ballast") == [(11,)]
