"""No call searches history: each runs as many SQLite instructions in an old store as in a new."""

import pytest

from peerturn import Runtime, testing
from peerturn.reads import serving
from peerturn.testing import answer
from support.steps import Clock, run

# Both are past every page and capped count that is measured.
YOUNG, OLD = 110, 330
# It looks at each of the requester's unanswered revisions, of which `pile_up` leaves many.
BY_UNANSWERED = {"close_source"}


def age(scene, rounds):
    """Adds finished work of every kind, in this conversation and by this requester."""
    for number in range(rounds):
        done = scene.revise(scene.ask())
        scene.say()
        scene.cancel(scene.ask())
        while claim := scene.conversation.claim():
            claim.finish(answer(claim))
        scene.requester.read()
        scene.requester.consume(done.request_id)
        scene.requester.open_source(f"old-{number}", "Finished long ago")
        scene.conversation.allow(f"old-{number}")
        scene.requester.close_source(f"old-{number}")


def pile_up(scene, rounds):
    """Adds what is unfinished and that nobody attends to, here and in other conversations."""
    runtime = scene.runtime
    for number in range(rounds):
        scene.ask()
        scene.conversation.claim().finish("Not an answer")
        scene.ask()
        run(scene)
        names = {"goal_id": f"goal-{number}", "parent_request_id": f"left-{number}"}
        left = testing.scene(runtime, f"left-{number}", **names)
        left.ask(), left.say()
        left.conversation.disconnect()
        left.requester.open_source(f"waiting-{number}", "Never allowed")


class Meter(dict):
    def __init__(self, runtime):
        self.db = runtime._store.db.raw

    def __call__(self, name, call, *args, **options):
        self[name] = 0

        def count():
            self[name] += 1

        self.db.set_progress_handler(count, 1)
        try:
            return call(*args, **options)
        finally:
            self.db.set_progress_handler(None, 1)


def measure_sources(scene, measure):
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester
    measure("connect", runtime.connect, conversation.session_id, conversation.identity)
    measure("observe", conversation.observe, conversation.identity)
    measure("by thread", runtime.conversations, native_thread=conversation.identity.native_thread)
    measure("register", runtime.register, requester.goal_id, requester.agent_id)
    measure("open_source", requester.open_source, "new", "Measured")
    measure("decline", runtime.decline, "new")
    measure("ask_for_grant", requester.ask_for_grant, "new")
    measure("own sources", requester.sources)
    for name, lister in (("all", runtime), ("allowable", conversation)):
        measure(f"{name} sources", lister.sources, limit=10, after="waiting-50")
        measure(f"{name} waiting sources", lister.sources, waiting=True, limit=10)
    measure("allow", conversation.allow, "new", turns_per_hour=30)
    measure("discover", requester.discover, "new")
    measure("revoke", conversation.revoke, "new")
    measure("close_source", requester.close_source, "new")
    measure("end_goal", runtime.end_goal, "goal-50")


def measure_a_request(scene, measure):
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester
    conversation.allow("parent-1", turns_per_hour=30)
    receipt = measure("revise", scene.revise, measure("request", scene.ask))
    measure("cancel", scene.cancel, scene.ask())
    human = measure("submit", scene.say)
    measure("agenda", requester.agenda)
    measure("status", runtime.status)
    measure("item", runtime.item, human.key)
    claim = measure("claim", conversation.claim)
    measure("should_stop", claim.should_stop)
    measure("report", claim.report, {"tokens": 1})
    measure("waiting", claim.waiting("An approval").__enter__)
    measure("save_output", claim.save_output, answer(claim))
    measure("publish", claim.publish)
    measure("stop", conversation.stop, human.key)
    measure("inspect", requester.inspect, receipt.request_id)
    measure("wait_any", requester.wait_any, [receipt.request_id], timeout=0)
    measure("timeline", runtime.timeline, receipt.request_id)
    measure("read a page", requester.read)
    measure("read", requester.read, request_id=receipt.request_id)
    measure("consume", requester.consume, receipt.request_id)
    measure("events", runtime.events, limit=10)
    for page in (conversation.requests, conversation.turns, conversation.transcript):
        measure(page.__name__, page, limit=10)


def measure_mishaps(scene, measure):
    conversation, failed, withheld = scene.conversation, scene.ask(), scene.ask()
    measure("outage", conversation.claim().outage, "Down")
    measure("resume", conversation.resume)
    measure("dismiss", conversation.dismiss, failed.request_id)
    claim = conversation.claim()
    measure("revoke with a backlog", conversation.revoke, "parent-1")
    claim.finish(answer(claim))
    conversation.allow("parent-1")
    measure("release", conversation.release, withheld.request_id)
    measure("recover", scene.runtime.recover)


def measure_a_workers_look_ups(scene, measure):
    store = scene.runtime._store
    scene.say()
    with store.reading:
        measure("waiting queues", serving.waiting_conversations, store, "", None, None, None, 4)
        measure("person waiting", serving.has_human_waiting, store, "session-1")
        measure("unverified", serving.unverified, store, None, None)
        measure("lost", serving.lost, store, None, None)


def costs(rounds):
    with Runtime(":memory:", clock=Clock()) as runtime:
        scene, measure = testing.scene(runtime), Meter(runtime)
        age(scene, rounds)
        pile_up(scene, rounds)
        for part in (measure_sources, measure_a_request, measure_mishaps):
            part(scene, measure)
        measure_a_workers_look_ups(scene, measure)
    return measure


def test_no_call_costs_more_after_three_times_the_history_and_the_backlog():
    young, old = costs(YOUNG), costs(OLD)
    print(f"\n{len(young)} calls measured")
    assert min(young.values()) > 0
    growth = {call: old[call] / young[call] for call in old}
    assert {call for call, times in growth.items() if times > 1.05} <= BY_UNANSWERED
    assert max(growth.values()) <= OLD / YOUNG


def test_ending_a_goal_costs_the_same_for_each_of_its_sources():
    with Runtime(":memory:") as runtime:
        measure = Meter(runtime)
        for sources in (20, 200):
            for number in range(sources):
                names = {"goal_id": "ending", "parent_request_id": f"{number}-of-{sources}"}
                testing.scene(runtime, f"session-{number % 10}", **names).ask()
            measure(sources, runtime.end_goal, "ending")
    assert measure[200] / 200 == pytest.approx(measure[20] / 20, rel=0.1)
