"""A runtime keeps rows from one write to the next. No change, by any way, may go unnoticed."""

import sqlite3
from contextlib import closing, suppress

import pytest

from peerturn import Runtime, testing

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
