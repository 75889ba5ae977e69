import itertools
from datetime import UTC, datetime

import pytest

from peerturn import InvalidInput, Pruned, Runtime, UsageError, Worker, testing
from support import fleet, processes, stored
from support.witness import Witness

LATER = 4e9


def finish_everything(scene):
    Worker(scene.runtime, testing.ScriptedExecutor()).drain()
    for result in scene.requester.read(limit=100):
        scene.requester.consume(result.request_id, result.key)


def finished_human_turns(scene, count):
    with scene.runtime.transaction():
        for _ in range(count):
            scene.conversation.stop(scene.say().key)


def counts(pruning):
    return pruning.requests, pruning.human_turns


def everything(runtime):
    return {
        view.brief.purpose: view
        for conversation in runtime.conversations()
        for view in conversation.requests()
    }


def test_of_every_state_only_finished_work_goes_and_the_rest_is_untouched(path):
    with Runtime(stored.load_dump(path)) as runtime:
        before = everything(runtime)

        assert counts(runtime.prune(LATER)) == (2, 3)

        del before["About cancelled"], before["About ended"]
        assert everything(runtime) == before
        assert runtime.conversation("human").turns() == []
        assert runtime.turn("human-queued").state == "queued"
        assert runtime.verify() == []
        assert counts(runtime.prune(LATER)) == (0, 0)


def test_a_dry_run_counts_the_same_and_writes_nothing(path):
    before = stored.contents(stored.load_dump(path))

    with Runtime(path, readonly=True) as runtime:
        assert counts(runtime.prune(LATER, dry_run=True)) == (2, 3)
        with pytest.raises(UsageError, match="read-only"):
            runtime.prune(LATER)

    assert stored.contents(path) == before


def test_an_earlier_revisions_unconsumed_result_keeps_its_whole_request(runtime, scene):
    first = scene.ask()
    Worker(runtime, testing.ScriptedExecutor()).drain()
    scene.cancel(scene.revise(first))

    assert counts(runtime.prune(LATER)) == (0, 0)
    finish_everything(scene)
    assert counts(runtime.prune(LATER)) == (1, 0)


def test_an_earlier_revisions_held_turn_keeps_its_whole_request(runtime, scene):
    first = scene.ask()
    claim = scene.conversation.claim()
    scene.cancel(scene.revise(first))

    assert counts(runtime.prune(LATER)) == (0, 0)
    claim.fail("Interrupted")
    assert counts(runtime.prune(LATER)) == (1, 0)


def test_an_answer_that_was_never_delivered_is_kept_even_after_its_source_closes(runtime, scene):
    scene.ask()
    claim = scene.conversation.claim()
    scene.requester.close_source("parent-1")
    claim.finish(testing.answer(claim))

    assert counts(runtime.prune(LATER)) == (0, 0)


@pytest.mark.parametrize("moment", [float, lambda seconds: datetime.fromtimestamp(seconds, UTC)])
def test_age_counts_from_when_the_work_finished(path, moment):
    now = 100
    with Runtime(path, clock=lambda: now) as runtime:
        scene = testing.scene(runtime)
        scene.ask()
        Worker(runtime, testing.ScriptedExecutor()).drain()
        now = 200
        finish_everything(scene)

        assert counts(runtime.prune(moment(200))) == (0, 0)
        assert counts(runtime.prune(moment(201))) == (1, 0)


def test_a_failed_requests_age_counts_from_when_its_source_closed(path):
    now = 100
    with Runtime(path, clock=lambda: now) as runtime:
        scene = testing.scene(runtime)
        scene.ask()
        scene.conversation.claim().fail("The model is down")
        now = 200
        scene.requester.close_source("parent-1")

        assert counts(runtime.prune(200)) == (0, 0)
        assert counts(runtime.prune(201)) == (1, 0)


def test_pruned_work_leaves_only_its_tombstones_and_none_of_its_text(runtime, scene, path):
    first = scene.ask("A secret")
    finish_everything(scene)
    scene.cancel(scene.revise(first, "A secret, corrected"))
    turn = scene.say("A secret of mine")
    finish_everything(scene)

    runtime.prune(LATER)

    rows = stored.contents(path)
    for table in ("entries", "inputs", "outputs", "cancellations"):
        assert rows[f"peerturn_{table}"] == []
    tombstones = stored.query(path, "SELECT key FROM peerturn_tombstones")
    assert set(tombstones) == {(first.turn_key,), (turn.key,)}
    assert "secret" not in repr(rows)


def test_every_use_of_a_pruned_id_is_told_so_and_runs_nothing(runtime, scene):
    def ask(purpose="The first"):
        return scene.requester.request("parent-1", scene.recipient, "op", testing.brief(purpose))

    first = ask()
    second, turn = scene.revise(first), scene.say("Hello")
    finish_everything(scene)
    runtime.prune(LATER)

    for call in (
        ask,
        lambda: ask("Other content"),
        lambda: scene.revise(second),
        lambda: scene.cancel(second),
        lambda: scene.requester.inspect(first.request_id),
        lambda: scene.requester.wait(first.request_id, timeout=0),
        lambda: scene.requester.read(request_id=first.request_id),
        lambda: scene.requester.consume(first.request_id),
        lambda: scene.conversation.submit("Hello", key=turn.key),
        lambda: scene.conversation.stop(turn.key),
        lambda: runtime.turn(second.turn_key),
        lambda: runtime.timeline(first.request_id),
    ):
        with pytest.raises(Pruned, match="will not run again"):
            call()
    assert scene.conversation.claim() is None


def test_late_output_for_a_pruned_turn_brings_nothing_back(runtime, scene):
    turn = scene.say()
    with scene.conversation.claim() as claim:
        scene.conversation.stop(turn.key, force=True)
        runtime.prune(LATER)

        assert claim.should_stop()
        with pytest.raises(Pruned):
            claim.finish("Late")

    assert scene.conversation.turns() == []
    assert runtime.verify() == []


def test_a_journal_cursor_is_refused_exactly_when_it_has_missed_something(runtime, scene):
    scene.say()
    finish_everything(scene)
    scene.ask()
    events = runtime.events()
    last_pruned = max(event.seq for event in events if event.dest == "completed")

    runtime.prune(LATER)

    for cursor in range(last_pruned):
        with pytest.raises(Pruned, match=f"after seq {last_pruned}"):
            runtime.events(cursor)
    with pytest.raises(Pruned):
        next(runtime.follow(0))
    assert runtime.events(last_pruned) == runtime.events() == events[last_pruned:]


def test_a_read_cursor_outlives_the_result_that_it_came_from(runtime, scene):
    scene.ask()
    Worker(runtime, testing.ScriptedExecutor()).drain()
    [seen] = scene.requester.read()
    finish_everything(scene)
    runtime.prune(LATER)

    receipt = scene.ask()
    Worker(runtime, testing.ScriptedExecutor()).drain()

    assert [r.request_id for r in scene.requester.read(after=seen.cursor)] == [receipt.request_id]


def test_no_seq_is_used_again_and_the_journal_does_not_grow_with_each_prune(scene, path):
    seqs = []
    for _ in range(4):
        with Runtime(path) as runtime:
            runtime.after_commit(lambda event: seqs.append(event.seq))
            finished_human_turns(testing.scene(runtime), 1)
            runtime.prune(LATER)
            assert runtime.events() == []
            assert runtime.verify() == []

    assert seqs == list(range(4, 12))
    assert stored.query(path, "SELECT seq FROM peerturn_journal") == [(1,), (2,), (3,), (11,)]


def test_others_can_write_between_its_transactions_and_progress_reaches_one(runtime, scene, path):
    finished_human_turns(scene, 450)
    fractions, added = [], []

    with Runtime(path, busy_timeout=0) as impatient:

        def meanwhile(fraction):
            fractions.append(fraction)
            added.append(testing.scene(impatient).say())

        assert counts(runtime.prune(LATER, progress=meanwhile)) == (0, 450)

    assert len(fractions) > 2
    assert all(earlier < later for earlier, later in itertools.pairwise([0, *fractions]))
    assert fractions[-1] == 1
    assert scene.conversation.turns() == added[::-1]


def test_an_interrupted_prune_leaves_a_sound_store_and_the_next_finishes_it(runtime, scene):
    finished_human_turns(scene, 250)

    with pytest.raises(ZeroDivisionError):
        runtime.prune(LATER, progress=lambda fraction: 1 / 0)

    assert runtime.verify() == []
    assert 0 < runtime.prune(LATER).human_turns < 250
    assert scene.conversation.turns() == []


@pytest.mark.parametrize("before", ["yesterday", None, float("nan"), -1, True])
def test_a_moment_that_is_not_one_is_refused(runtime, before):
    with pytest.raises(InvalidInput, match="before"):
        runtime.prune(before)


def test_a_progress_that_is_not_a_function_is_refused_before_anything_is_deleted(runtime, scene):
    finished_human_turns(scene, 1)

    with pytest.raises(InvalidInput, match="progress"):
        runtime.prune(LATER, progress=True)

    assert len(scene.conversation.turns()) == 1


def test_holder_files_go_with_their_holders_and_never_before(runtime, scene, path, tmp_path):
    witness, neighbour = Witness(tmp_path / "log"), tmp_path / f"other.db-holder-{'0' * 16}"
    neighbour.touch()
    for crashes in (1, 2, 3):
        scene.say()
        with processes.running(fleet.work_slowly, [(path, witness, tmp_path / "never")]):
            processes.until(lambda crashes=crashes: len(witness.model_calls()) == crashes)
            runtime.prune(LATER)
            assert not runtime.recover()
            assert len(stored.holder_files(path)) == 1

    runtime.prune(LATER, dry_run=True)
    assert len(stored.holder_files(path)) == 1
    runtime.prune(LATER)
    assert stored.holder_files(path) == []
    assert neighbour.exists()


@pytest.mark.parametrize(
    ("before", "count"),
    [(datetime.min, 0), (datetime(1960, 1, 1, tzinfo=UTC), 0), (datetime.max, 1), (10**400, 1)],
    ids=["first", "before the epoch", "last", "huge"],
)
def test_a_moment_at_either_end_of_time_takes_nothing_or_everything(scene, before, count):
    finished_human_turns(scene, 1)
    assert counts(scene.runtime.prune(before)) == (0, count)
