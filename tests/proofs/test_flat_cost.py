"""No call searches history: each runs as many SQLite instructions in an old store as in a new."""

import pytest

from peerturn import Runtime, Worker, testing
from peerturn.testing import ScriptedExecutor, answer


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


def instructions_per_call(scene):
    counts = {}
    runtime, conversation, requester = scene.runtime, scene.conversation, scene.requester

    def measure(name, call, *args, **options):
        counts[name] = 0

        def count():
            counts[name] += 1

        runtime._store.db.raw.set_progress_handler(count, 1)
        try:
            return call(*args, **options)
        finally:
            runtime._store.db.raw.set_progress_handler(None, 1)

    measure("connect", runtime.connect, conversation.session_id, conversation.identity)
    measure("register", runtime.register, requester.goal_id, requester.agent_id)
    measure("open_source", requester.open_source, "new", "Measured")
    measure("sources", conversation.sources)
    measure("own sources", requester.sources)
    measure("allow", conversation.allow, "new")
    measure("discover", requester.discover, "new")
    measure("revoke", conversation.revoke, "new")
    receipt = measure("revise", scene.revise, measure("request", scene.ask))
    measure("cancel", scene.cancel, scene.ask())
    human = measure("submit", scene.say)
    measure("agenda", requester.agenda)
    measure("waiting", runtime._store.entries.waiting_conversations, "", None, None, None, 4)
    claim = measure("claim", conversation.claim)
    measure("should_stop", claim.should_stop)
    measure("save_output", claim.save_output, answer(claim))
    measure("publish", claim.publish)
    measure("stop", conversation.stop, human.key)
    measure("inspect", requester.inspect, receipt.request_id)
    measure("timeline", runtime.timeline, receipt.request_id)
    measure("read", requester.read)
    measure("consume", requester.consume, receipt.request_id)
    measure("close_source", requester.close_source, "new")
    measure("recover", runtime.recover)
    measure("events", runtime.events, limit=10)
    for page in (conversation.requests, conversation.turns, conversation.transcript):
        measure(page.__name__, page, limit=10)
    assert Worker(runtime, ScriptedExecutor()).drain() == 0
    return counts


@pytest.fixture(scope="module")
def young_and_old():
    measured = []
    for rounds in (30, 300):
        with Runtime(":memory:") as runtime:
            scene = testing.scene(runtime)
            age(scene, rounds)
            measured.append(instructions_per_call(scene))
    return measured


def test_no_call_costs_more_after_ten_times_the_history(young_and_old):
    young, old = young_and_old
    assert min(young.values()) > 0
    assert {call: (young[call], old[call]) for call in young if old[call] > young[call] * 1.1} == {}
