"""No result is published unobserved, and no observation holds up a person."""

import asyncio
import threading

import pytest
from attrs import evolve

from peerturn import AsyncExecutor, AsyncWorker, Occupied, Runtime, Worker, testing
from peerturn.testing import ScriptedExecutor, answer
from peerturn.worker import supervision
from support.patience import until

HANGS = object()


class Observing(ScriptedExecutor):
    """Sees each of `sights` in turn, and the last for ever. An exception is raised."""

    def __init__(self, *sights, script=()):
        super().__init__(*script)
        self.sights = list(sights)
        self.hung, self.release = threading.Event(), threading.Event()

    def observe(self, session_id):
        sight = self.sights.pop(0) if len(self.sights) > 1 else self.sights[0]
        if sight is HANGS:
            self.hung.set()
            self.release.wait(60)
            raise TimeoutError
        if isinstance(sight, Exception):
            raise sight
        return sight


@pytest.fixture
def same(scene):
    return scene.conversation.identity


@pytest.fixture
def changed(same):
    return evolve(same, operator="someone-else")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(supervision, "_SLOW_SECONDS", 0.05)


def view(scene, receipt):
    return scene.runtime.request(receipt.request_id)


def test_an_identity_that_changed_before_the_start_keeps_the_brief_from_the_model(scene, changed):
    receipt, executor = scene.ask(), Observing(changed)
    Worker(scene.runtime, executor).drain()
    assert (executor.calls, view(scene, receipt).turn.cause) == ([], "recipient_unavailable")


def test_an_identity_that_changed_during_the_turn_keeps_the_result_back(scene, same, changed):
    receipt = scene.ask()
    Worker(scene.runtime, Observing(same, changed)).drain()
    seen = view(scene, receipt)
    assert (seen.turn.cause, seen.result) == ("recipient_unavailable", None)


def test_each_check_has_its_own_method(scene, same):
    class Telling(ScriptedExecutor):
        def observe(self, session_id):
            asked.append(("before the start", len(self.calls)))
            return same

        def observe_again(self, session_id):
            asked.append(("before publication", len(self.calls)))
            return same

    asked = []
    scene.ask()
    Worker(scene.runtime, Telling()).drain()
    assert asked == [("before the start", 0), ("before publication", 1)]


def test_when_observing_fails_a_peer_waits_with_the_reason_and_a_person_does_not(scene):
    peer, human = scene.ask(), scene.say()
    with Worker(scene.runtime, Observing(OSError("offline"))) as worker:
        worker.drain()
        seen = view(scene, peer)
    assert scene.runtime.turn(human.key).state == "completed"
    assert (seen.blocked_by, seen.blocked_detail) == ("occupied", "OSError: offline")


def test_an_occupied_thread_keeps_every_turn_queued_and_is_logged_once(scene, caplog):
    key, executor = scene.say().key, Observing(Occupied("Open elsewhere"))
    with Worker(scene.runtime, executor) as worker:
        assert (worker.drain(), worker.drain()) == (0, 0)
        item = scene.runtime.item(key)
        assert (item.blocked_by, item.blocked_detail) == ("occupied", "Open elsewhere")
        executor.sights = [None]
        assert worker.drain() == 1
    assert caplog.messages == ["session-1 is occupied. Open elsewhere"]


@pytest.mark.parametrize("failure", [OSError("offline"), Occupied("In use"), None, "nonsense"])
def test_an_answer_waits_for_an_observation_while_the_queue_goes_on(scene, same, failure):
    class Blind(Observing):
        sight = failure

        def observe_again(self, session_id):
            if isinstance(self.sight, Exception):
                raise self.sight
            return self.sight

    receipt, behind, executor = scene.ask(), scene.say(), Blind(same)
    with Worker(scene.runtime, executor) as worker:
        worker.drain()
        scene.runtime.recover()
        assert scene.runtime.turn(behind.key).state == "completed"
        assert (view(scene, receipt).blocked_by, scene.requester.read()) == ("unverified", [])
        executor.sight = same
        assert until(lambda: view(scene, receipt).result).recovered
    assert len(executor.calls) == 2


def test_an_invalid_answer_fails_as_that_though_it_could_not_be_observed(scene, same):
    receipt, executor = scene.ask(), Observing(same, OSError("offline"), script=[lambda _: "Hm"])
    Worker(scene.runtime, executor).drain()
    assert view(scene, receipt).turn.cause == "invalid_answer"


def test_an_executor_that_observes_only_before_publication_is_not_bypassed(scene, same):
    class Hasty(ScriptedExecutor):
        def observe_again(self, session_id):
            return evolve(same, operator="someone-else")

    scene.ask()
    executor = Hasty(lambda claim: claim.finish(answer(claim)).output)
    Worker(scene.runtime, executor).drain()
    assert (len(executor.calls), scene.requester.read()) == (1, [])


def test_one_failed_observation_does_not_hide_a_change_of_identity(scene, same, changed):
    scene.ask()
    Worker(scene.runtime, Observing(same, OSError("restarting"), changed)).drain()
    scene.runtime.recover()
    assert (scene.conversation.identity, scene.requester.read()) == (changed, [])


def test_a_shutdown_during_the_observation_leaves_the_answer_to_an_observer(scene, same):
    receipt, executor = scene.ask(), Observing(same, HANGS)
    with Worker(scene.runtime, executor, grace=0.05):
        assert executor.hung.wait(60)
    executor.release.set()
    Worker(scene.runtime, ScriptedExecutor()).drain()
    assert view(scene, receipt).result is None
    Worker(scene.runtime, Observing(same)).drain()
    assert view(scene, receipt).result.recovered


def test_an_answer_that_comes_after_the_worker_gave_up_is_observed_too(scene, same, changed):
    release = threading.Event()
    receipt = scene.ask()
    executor = Observing(same, changed, script=[lambda claim: release.wait(60) and answer(claim)])
    with Worker(scene.runtime, executor, grace=0):
        executor.wait_for_calls(1)
    release.set()
    until(lambda: view(scene, receipt).turn.ended_at)
    assert view(scene, receipt).answer_state == "unverified"
    Worker(scene.runtime, executor).drain()
    assert view(scene, receipt).result is None


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("before", ["start", "publication"])
def test_a_hung_observation_gives_way_to_a_person(scene, same, before):
    executor = Observing(*[same] * (before == "publication"), HANGS)
    receipt = scene.ask()
    with Worker(scene.runtime, executor, grace=0):
        assert executor.hung.wait(60)
        key = scene.say().key
        until(lambda: scene.runtime.turn(key).state == "completed")
    executor.release.set()
    assert view(scene, receipt).result is None


@pytest.mark.usefixtures("impatient")
def test_a_hung_observation_takes_no_place_in_the_pool(scene):
    executor = Observing(HANGS, None)
    scene.ask()
    with Worker(scene.runtime, executor, concurrency=1):
        assert executor.hung.wait(60)
        key = testing.scene(scene.runtime, "other").say().key
        until(lambda: scene.runtime.turn(key).state == "completed")
    executor.release.set()


@pytest.mark.usefixtures("impatient")
def test_a_turn_whose_observation_was_slow_gets_the_next_free_place(runtime):
    class Slow(ScriptedExecutor):
        def observe(self, session_id):
            if session_id == "a":
                until(lambda: self.calls)
                observed.set()

    def outlast_the_observation(claim):
        observed.wait(60)
        threading.Event().wait(0.1)
        return f"{len(executor.calls)} so far"

    observed, executor = threading.Event(), Slow(outlast_the_observation)
    testing.scene(runtime, "a").ask()
    busy = testing.scene(runtime, "b")
    first, _ = busy.say(), busy.say()
    Worker(runtime, executor, concurrency=1).drain()
    assert [claim.session_id for claim in executor.calls] == ["b", "a", "b"]
    assert runtime.turn(first.key).output == "1 so far"


@pytest.mark.usefixtures("impatient")
def test_a_slow_observation_is_waited_for_while_no_person_is(scene, same):
    class Slow(ScriptedExecutor):
        def observe(self, session_id):
            threading.Event().wait(0.15)
            return same

    receipt = scene.ask()
    Worker(scene.runtime, Slow()).drain()
    assert view(scene, receipt).turn.state == "published"


def test_a_forced_stop_ends_the_wait_for_an_observation(scene, same, monkeypatch):
    monkeypatch.setattr(supervision, "_SLOW_SECONDS", 3600)
    receipt, executor = scene.ask(), Observing(same, HANGS, same)
    with Worker(scene.runtime, executor):
        assert executor.hung.wait(60)
        scene.conversation.stop(receipt.turn_key, force=True)
        key = scene.say().key
        until(lambda: scene.runtime.turn(key).state == "completed", 30)
    executor.release.set()


def test_an_async_observation_that_is_given_up_is_cancelled(scene):
    class Hung(AsyncExecutor):
        async def observe(self, session_id):
            try:
                await asyncio.Event().wait()
            finally:
                order.append("cancelled")

        async def run(self, claim):
            order.append("ran")
            return "Hello"

    order = []
    scene.say()
    asyncio.run(AsyncWorker(scene.runtime, Hung(), turn_timeout=0.3).drain())
    assert order == ["cancelled", "ran"]


class ReadingBack(ScriptedExecutor):
    def __init__(self, finding):
        super().__init__()
        self.finding, self.asked = finding, []

    def read_back(self, turn):
        self.asked.append((turn.report, len(self.calls)))
        if isinstance(self.finding, Exception):
            raise self.finding
        return self.finding


def lose_a_turn(path):
    """Returns the answer that its agent goes on to finish."""
    with Runtime(path) as doomed:
        claim = doomed.conversation("session-1").claim()
        claim.report({"turn": "t-1"})
    return answer(claim, "Finished alone")


def test_a_lost_turns_answer_is_read_back_before_another_turn_starts(scene, path):
    lost, behind = scene.ask(), scene.say()
    executor = ReadingBack(lose_a_turn(path))
    Worker(scene.runtime, executor).drain()
    assert executor.asked == [({"turn": "t-1"}, 0)]
    assert view(scene, lost).result.text == "Finished alone"
    assert [claim.turn.key for claim in executor.calls] == [behind.key]


def test_a_turn_that_is_lost_just_before_a_start_is_read_back_first(scene, path):
    class Overtaken(ReadingBack):
        def observe(self, session_id):
            self.finding = self.finding or lose_a_turn(path)

    lost, _, executor = scene.ask(), scene.say(), Overtaken(None)
    assert Worker(scene.runtime, executor).drain() == 1
    assert executor.asked == [({"turn": "t-1"}, 0)]
    assert view(scene, lost).result.text == "Finished alone"


def test_nothing_starts_beside_an_agent_that_is_still_at_a_lost_turn(scene, path):
    lost, behind = scene.ask(), scene.say()
    finished, executor = lose_a_turn(path), ReadingBack(Occupied("Still answering"))
    with Worker(scene.runtime, executor) as worker:
        assert worker.drain() == 0
        assert scene.runtime.item(behind.key).blocked_detail == "Still answering"
        executor.finding = finished
        until(lambda: scene.runtime.turn(behind.key).state == "completed")
        assert until(lambda: view(scene, lost).result).text == "Finished alone"


@pytest.mark.parametrize(("finding", "times"), [(None, 1), (OSError("offline"), 2), (7, 2)])
def test_only_a_read_back_that_failed_is_repeated_and_the_queue_goes_on(
    scene, path, finding, times
):
    scene.ask()
    scene.say()
    lose_a_turn(path)
    executor = ReadingBack(finding)
    with Worker(scene.runtime, executor) as worker:
        assert (worker.drain(), worker.drain()) == (1, 0)
    assert min(len(executor.asked), 2) == times
