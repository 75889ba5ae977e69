"""What a worker observes, and when that is worth nothing."""

import pytest
from attrs import evolve

from peerturn import Worker, testing
from support.steps import run


@pytest.mark.parametrize("check", [1, 2], ids=["before the start", "before publication"])
def test_an_observation_never_undoes_a_newer_connect(scene, check):
    first, seen = scene.conversation.identity, []
    newer = evolve(first, operator="another")

    class Slow(testing.ScriptedExecutor):
        def observe(self, session_id):
            seen.append(scene.conversation.identity)
            if len(seen) == check:
                scene.runtime.connect(session_id, newer)
            return seen[-1]

    scene.ask()
    Worker(scene.runtime, Slow()).drain()
    assert (scene.conversation.identity, scene.requester.read()) == (newer, [])


def test_an_executor_that_only_observes_again_and_cannot_tell_still_publishes(scene):
    class Blind(testing.ScriptedExecutor):
        def observe_again(self, session_id):
            return None

    scene.ask()
    Worker(scene.runtime, Blind()).drain()
    assert scene.requester.has_results()


def test_nothing_is_observed_for_turns_that_are_over_budget(scene):
    class Watchful(testing.ScriptedExecutor):
        looks = 0

        def observe(self, session_id):
            self.looks += 1

    scene.conversation.allow("parent-1", turns_per_hour=1)
    scene.ask(), run(scene), scene.ask()
    model = Watchful()
    assert (Worker(scene.runtime, model).drain(), model.looks) == (0, 0)
