"""Short ways to put a request in a state, and to look at a store from outside."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from peerturn import Runtime, testing


def sql(path, statement, *parameters):
    """Runs one statement on a connection of its own, so it sees only what is committed."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement, parameters).fetchall()


def dump(path):
    """Every row, but for who serves: a runtime's first `claim` notes that, whatever it finds."""
    with closing(sqlite3.connect(path)) as db:
        db.text_factory = lambda text: text.decode(errors="surrogateescape")  # It may be damaged.
        tables = db.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'peerturn_servers'"
        ).fetchall()
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}


@contextmanager
def unchanged(path):
    before = dump(path)
    yield
    assert dump(path) == before


@contextmanager
def refused(path, error, match=None):
    """The block raises that error, and writes nothing."""
    with unchanged(path), pytest.raises(error, match=match) as caught:
        yield caught


def run(scene, text="It holds.", **answer):
    """Runs the next Turn with a valid answer."""
    claim = scene.conversation.claim()
    return claim.finish(testing.answer(claim, text, **answer))


def answered(scene, text="It holds."):
    receipt = scene.ask()
    assert run(scene, text).state == "published"
    return receipt


def owed(scene):
    """A request whose Turn failed after valid output was saved."""
    receipt = scene.ask()
    claim = scene.conversation.claim()
    claim.save_output(testing.answer(claim))
    assert claim.fail("The connection dropped").state == "failed"
    return receipt


def failed(scene):
    """A request whose Turn failed with no output."""
    receipt = scene.ask()
    assert scene.conversation.claim().fail("The provider is down").state == "failed"
    return receipt


def lose_holder(scene, *, after_saving=False):
    """Another runtime starts the next Turn and goes away."""
    with Runtime(scene.runtime.path) as other:
        claim = other.conversation(scene.conversation.session_id).claim()
        if after_saving:
            claim.save_output(testing.answer(claim))


def serve_by_hand(scene):
    """From its first `claim`, a runtime counts as serving the conversation."""
    assert scene.conversation.claim(turn_key="nothing") is None


def blocker(scene, receipt):
    return scene.runtime.request(receipt.request_id).blocked_by


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


def damage_route(scene, receipt, route=None):
    sql(
        scene.runtime.path,
        "UPDATE peerturn_entries SET route = ? WHERE key = ?",
        route,
        receipt.turn_key,
    )


def add_twin(scene):
    return scene.runtime.connect("twin", scene.conversation.identity)


def outcome(scene, key):
    turn = scene.runtime.turn(key)
    return turn.state, turn.cause


def stage(scene, receipt):
    return scene.runtime.request(receipt.request_id).stage


def basis(receipt):
    return {"expected_revision": receipt.revision, "expected_digest": receipt.digest}


def moves(events):
    return [f"{event.machine}.{event.trigger}" for event in events]


class Veto(Exception):
    pass


def veto(runtime, move):
    """Adds a hook that fails on one move, such as `result.create`, until the list is cleared."""
    vetoed = [move]

    @runtime.before_commit
    def hook(event, db):
        if moves([event])[0] in vetoed:
            raise Veto(move)

    return vetoed
