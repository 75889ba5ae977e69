"""A runtime keeps rows from one write to the next. No change, by any way, may go unnoticed."""

import asyncio
import sqlite3
from contextlib import closing, suppress

import pytest

from peerturn import Runtime, StoreError, Worker, testing
from peerturn.persistence.sqlite.connection import Connection
from support.steps import Veto, outcome, run, veto

REVOKE = "UPDATE peerturn_grants SET state = 'revoked'"


def by_itself(scene):
    scene.conversation.revoke("parent-1")


def by_another_runtime(scene):
    with Runtime(scene.runtime.path) as other:
        other.conversation("session-1").revoke("parent-1")


def by_another_connections_sql(scene):
    with closing(sqlite3.connect(scene.runtime.path)) as connection, connection:
        connection.execute(REVOKE)


def by_sql_in_a_transaction(scene):
    with scene.runtime.transaction() as db:
        db.execute(REVOKE)


def by_sql_on_a_database_that_was_kept(scene):
    KEPT[scene.runtime].execute(REVOKE)


KEPT = {}


@pytest.mark.parametrize(
    "revoke",
    [
        by_itself,
        by_another_runtime,
        by_another_connections_sql,
        by_sql_in_a_transaction,
        by_sql_on_a_database_that_was_kept,
    ],
)
def test_a_grant_revoked_between_two_writes_stops_the_publication(scene, revoke):
    with scene.runtime.transaction() as db:
        KEPT[scene.runtime] = db
    scene.ask()
    claim = scene.conversation.claim()
    claim.save_output(testing.answer(claim))
    revoke(scene)
    assert claim.publish().cause == "grant_revoked"


def test_a_cancel_by_another_runtime_between_two_writes_stops_the_publication(scene, path):
    with Runtime(path) as other:
        theirs = testing.scene(other)
        receipt = scene.ask()
        claim = scene.conversation.claim()
        claim.save_output(testing.answer(claim))
        theirs.cancel(receipt)
    assert claim.publish().state == "cancelled"


def test_a_move_that_was_rolled_back_is_not_recalled(scene):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    with suppress(KeyError), scene.runtime.transaction():
        scene.cancel(receipt)
        raise KeyError
    assert claim.finish(testing.answer(claim)).state == "published"


def test_a_hooks_sql_is_seen_by_the_next_check(scene):
    @scene.runtime.before_commit
    def revoke_on_save(event, db):
        if event.trigger == "save_output":
            db.execute(REVOKE)

    scene.ask()
    claim = scene.conversation.claim()
    assert claim.finish(testing.answer(claim)).cause == "grant_revoked"


@pytest.mark.parametrize("is_made", [False, True])
@pytest.mark.parametrize("error", [KeyboardInterrupt, sqlite3.OperationalError])
def test_after_a_commit_that_raised_the_next_call_sees_what_is_on_disk(
    scene, monkeypatch, error, is_made
):
    receipt, claim = scene.ask(), scene.conversation.claim()
    db = scene.runtime._store.db
    execute = db._execute

    def raise_at_commit(sql, *parameters):
        if not sql.startswith("COMMIT"):
            return execute(sql, *parameters)
        if is_made:
            execute(sql)
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(db, "_execute", raise_at_commit)
        with pytest.raises((KeyboardInterrupt, StoreError)):
            scene.cancel(receipt)
    assert claim.finish(testing.answer(claim)).state == ("cancelled" if is_made else "published")
    assert scene.runtime.verify() == []


def test_a_call_that_is_undone_in_a_shared_commit_is_not_recalled_by_the_next(scene):
    receipt, _ = scene.ask(), veto(scene.runtime, "grant.revoke")

    async def together():
        calls = scene.conversation.revoke_async("parent-1"), scene.conversation.claim_async()
        return await asyncio.gather(*calls, return_exceptions=True)

    refusal, claim = asyncio.run(together())
    assert isinstance(refusal, Veto)
    claim.finish(testing.answer(claim))
    assert outcome(scene, receipt.turn_key) == ("published", None)


def test_a_look_keeps_what_is_recalled_but_hides_no_change(scene):
    receipt, claim = scene.ask(), scene.conversation.claim()
    claim.save_output(testing.answer(claim))
    scene.runtime.version()
    assert receipt.turn_key in scene.runtime._store.db._recalled
    by_another_connections_sql(scene)
    scene.runtime.version()
    assert claim.publish().cause == "grant_revoked"


def columns_touched(path, statements, actions):
    """As pairs of a table and a column, which is `None` for whole rows. Triggers count."""
    found = set()

    def note(action, table, column, *_):
        if action in actions:
            found.add((table, column))
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(path)) as connection:
        connection.set_authorizer(note)
        for sql, parameters in statements.items():
            connection.execute(f"EXPLAIN {sql}", parameters)
    return found


def test_no_settled_query_reads_what_a_write_changes_without_forgetting(scene, path, monkeypatch):
    asked = {name: {} for name in ("settled_rows", "write_work", "write", "write_settled")}

    def noting(method):
        def noted(db, sql, parameters=()):
            asked[method.__name__][sql] = parameters
            return method(db, sql, parameters)

        return noted

    for name in asked:
        monkeypatch.setattr(Connection, name, noting(getattr(Connection, name)))
    scene.conversation.allow("parent-1", turns_per_hour=9)
    scene.cancel(scene.revise(scene.ask()))
    scene.say(), scene.ask(), scene.ask(), run(scene)
    with scene.conversation.claim() as claim:
        claim.report({"tokens": 1})
        claim.finish(f"Here it is: {testing.answer(claim)}")
    Worker(scene.runtime, testing.ScriptedExecutor(OSError("Down"))).drain()
    scene.requester.consume(scene.requester.read()[0].request_id)

    forgetting = asked["write"] | asked["write_settled"]
    quiet = {sql: each for sql, each in asked["write_work"].items() if sql not in forgetting}
    writes = sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE
    written = columns_touched(path, quiet, writes)
    read = columns_touched(path, asked["settled_rows"], [sqlite3.SQLITE_READ])
    assert {("peerturn_spending", None), ("peerturn_requesters", "outstanding")} <= written
    assert ("peerturn_grants", "state") in read
    assert not {each for each in read if {each, (each[0], None)} & written}
