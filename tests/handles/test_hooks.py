from concurrent.futures import ThreadPoolExecutor

import pytest

from peerturn import Runtime, UsageError, testing
from support.steps import Veto, answered, moves, outcome, refused, run, sql, unchanged, veto


@pytest.fixture
def audit(scene, path):
    """A hook that writes each event to the host's own table, and a way to read what it kept."""
    sql(path, "CREATE TABLE audit (move TEXT)")
    scene.runtime.before_commit(
        lambda event, db: db["audit"].insert({"move": moves([event])[0]}),
    )
    return lambda: [move for (move,) in sql(path, "SELECT move FROM audit")]


def test_hooks_see_each_event_of_the_journal_once_and_in_order(runtime):
    before, after = [], []
    runtime.before_commit(lambda event, db: before.append(event))
    runtime.after_commit(after.append)
    scene = testing.scene(runtime)
    with runtime.transaction():
        receipt = scene.revise(scene.ask())
    run(scene)
    scene.cancel(receipt)
    assert before == after == runtime.events()


def test_registering_a_hook_returns_it_so_that_it_can_decorate(runtime):
    assert runtime.before_commit(print) is runtime.after_commit(print) is print


def test_a_hooks_writes_commit_with_the_state_and_the_journal(scene, audit):
    scene.ask()
    assert audit() == ["revision.create", "revision.admit", "turn.create"]


def test_a_veto_undoes_every_hooks_writes_and_reaches_no_after_commit_hook(scene, path, audit):
    told = []
    scene.runtime.after_commit(told.append)
    veto(scene.runtime, "turn.create")
    with refused(path, Veto):
        scene.ask()
    scene.conversation.revoke("parent-1")
    assert moves(told) == audit() == ["grant.revoke"]


def test_a_before_commit_hook_sees_the_change_that_nobody_else_sees_yet(scene, path):
    seen = []
    with Runtime(path, readonly=True) as other:
        scene.runtime.before_commit(
            lambda event, db: seen.extend(
                each.conversation("session-1").grants()[0].state for each in (scene.runtime, other)
            )
        )
        scene.conversation.revoke("parent-1")
    assert seen == ["revoked", "allowed"]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda scene, db: scene.say(),
        lambda scene, db: scene.conversation.claim(),
        lambda scene, db: scene.runtime.close(),
        lambda scene, db: db.conn.commit(),
        lambda scene, db: db.execute("ROLLBACK"),
        lambda scene, db: db.conn.executescript("SELECT 1"),
    ],
    ids=["write", "claim", "close", "commit", "rollback", "executescript"],
)
def test_a_before_commit_hook_may_not_call_the_runtimes_writes_or_commit(scene, path, misuse):
    scene.runtime.before_commit(lambda event, db: misuse(scene, db))
    with refused(path, UsageError):
        scene.ask()


@pytest.mark.parametrize(
    ("move", "add", "happen", "state"),
    [
        ("save_output", testing.Scene.ask, lambda s, c: c.save_output("Raw"), "saved-output"),
        ("fail", testing.Scene.ask, lambda s, c: c.fail("Down"), "failed"),
        ("complete", testing.Scene.say, lambda s, c: c.finish("Hi"), "completed"),
        (
            "interrupt",
            testing.Scene.ask,
            lambda s, c: s.conversation.stop(c.turn.key),
            "interrupting",
        ),
        (
            "cancel",
            testing.Scene.say,
            lambda s, c: s.conversation.stop(c.turn.key, force=True),
            "cancelled",
        ),
    ],
)
def test_a_hook_cannot_veto_what_already_happened(
    scene, path, audit, caplog, move, add, happen, state
):
    add(scene)
    claim = scene.conversation.claim()

    @scene.runtime.before_commit
    def hook(event, db):
        if event.trigger == move:
            db["audit"].insert({"move": "half done"})
            raise Veto

    happen(scene, claim)
    assert outcome(scene, claim.turn.key)[0] == state
    assert audit()[-1] == f"turn.{move}"
    assert [record.exc_info[0] for record in caplog.records] == [Veto]


def test_an_after_commit_hook_runs_once_the_commit_is_visible_with_no_lock_held(scene, path):
    def write_from_elsewhere():
        with Runtime(path, busy_timeout=0) as other, other.transaction():
            state = other.conversation("session-1").grants()[0].state
        return state, scene.conversation.connected

    seen = []
    with ThreadPoolExecutor(1) as pool:
        scene.runtime.after_commit(
            lambda event: seen.append(pool.submit(write_from_elsewhere).result())
        )
        scene.conversation.revoke("parent-1")
    assert seen == [("revoked", True)]


def test_a_failing_after_commit_hook_is_logged_and_changes_nothing(scene, caplog):
    told = []
    scene.runtime.after_commit(lambda event: 1 / 0)
    scene.runtime.after_commit(told.append)
    receipt = scene.ask()
    assert outcome(scene, receipt.turn_key) == ("queued", None)
    assert len(told) == 3
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 3


def test_an_after_commit_hook_may_write_and_events_still_come_in_order(scene):
    start, told = scene.runtime.events()[-1].seq, []
    scene.runtime.after_commit(lambda event: event.trigger == "publish" and scene.requester.read())
    scene.runtime.after_commit(told.append)
    answered(scene)
    assert told == scene.runtime.events(start)
    assert moves(told[-3:]) == ["turn.publish", "result.create", "result.read"]


def test_hooks_see_only_this_runtimes_writes_and_the_journal_sees_all(scene, path):
    told = []
    scene.runtime.before_commit(lambda event, db: told.append(event.entity_id))
    scene.runtime.after_commit(lambda event: told.append(event.entity_id))
    with Runtime(path) as other:
        other.conversation("session-1").submit("Hello", key="theirs")
    scene.conversation.submit("Hello", key="ours")
    assert told == ["ours", "ours"]
    assert [event.entity_id for event in scene.runtime.events()[-2:]] == ["theirs", "ours"]


def test_a_call_with_nothing_to_do_runs_no_hook(scene, path, audit):
    with unchanged(path):
        scene.conversation.allow("parent-1")
    assert audit() == []
