"""Several processes open a store at the same moment, and all find it theirs to set up."""

import stat

import pytest

from peerturn import Runtime
from support import fleet, processes, stored
from support.witness import Witness

PROCESSES = 6
ROUNDS = 200 if processes.SOAK else 4


def open_all(function, paths):
    witness, barrier = Witness(paths[0].with_name("log")), processes.context.Barrier(PROCESSES)
    arguments = [(paths, witness, barrier, number) for number in range(PROCESSES)]
    with processes.running(function, arguments) as openers:
        assert [processes.exit_code(opener) for opener in openers] == [0] * PROCESSES
    return {(note.path, note.runtime_id) for note in witness.notes("opened")}


@pytest.fixture
def paths(tmp_path):
    return [tmp_path / f"{number}.db" for number in range(ROUNDS)]


def test_processes_that_create_a_store_at_once_share_one_private_store(paths):
    seen = open_all(fleet.open_together, paths)

    assert len(seen) == ROUNDS
    for path in paths:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with Runtime(path) as runtime:
            assert (str(path), runtime.id) in seen
            assert len(runtime.conversations()) == PROCESSES
            assert runtime.verify() == []


def test_processes_that_move_into_the_hosts_database_at_once_leave_its_rows_alone(paths):
    for path in paths:
        stored.alter(path, "CREATE TABLE notes (note); INSERT INTO notes VALUES ('mine')")

    assert len(open_all(fleet.open_together, paths)) == ROUNDS

    for path in paths:
        assert stored.query(path, "SELECT * FROM notes") == [("mine",)]
        assert stored.query(path, "SELECT count(*) FROM peerturn_conversations") == [(PROCESSES,)]


def test_processes_that_migrate_a_store_at_once_apply_the_migration_once(paths):
    for path in paths:
        Runtime(path).close()

    assert len(open_all(fleet.migrate_together, paths)) == ROUNDS

    for path in paths:
        applied = stored.query(path, "SELECT name FROM peerturn_migrations")
        assert applied.count(("version_next",)) == 1
