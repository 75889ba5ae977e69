"""Looking at a store's file, and altering it, behind the runtime's back."""

import sqlite3
from contextlib import closing
from pathlib import Path

DUMPS = Path(__file__).parent.parent / "persistence"


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(sql, parameters).fetchall()


def alter(path, script):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.executescript(script)


def load_dump(path, version=1):
    alter(path, (DUMPS / f"version_{version}.sql").read_text(encoding="utf-8"))
    return path


def contents(path, *, without=()):
    """Every row of every table. Of the columns in `without` it shows only whether they are set."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN")
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {
            table: sorted(
                repr({k: bool(v) if f"{table}.{k}" in without else v for k, v in dict(row).items()})
                for row in db.execute(f"SELECT * FROM {table}")
            )
            for (table,) in tables
        }


def holder_files(path):
    return sorted(path.parent.glob(f"{path.name}-holder-*"))
