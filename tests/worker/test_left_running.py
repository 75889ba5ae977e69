"""An agent can outlive its Turn's holder. None starts beside it, whatever became of that Turn."""

import pytest

from peerturn import Occupied, Runtime, Worker, testing


class Agent(testing.ScriptedExecutor):
    answer = None

    def read_back(self, turn):
        if self.answer is None:
            raise Occupied("It is still at work.")
        return self.answer


def leave_running(scene):
    with Runtime(scene.runtime.path) as other:
        claim = other.conversation("session-1").claim()
        claim.report({"native_turn": "t-1"})
        return testing.answer(claim, "Finished alone")


@pytest.mark.parametrize("fate", ["revise", "cancel", "stop", "dismiss", "human"])
def test_no_turn_starts_beside_it_and_an_unwanted_answer_is_not_published(scene, fate):
    first = scene.say() if fate == "human" else scene.ask()
    answer, agent = leave_running(scene), Agent()
    scene.runtime.recover()
    if fate == "stop":
        scene.conversation.stop(first.turn_key)
    elif fate == "dismiss":
        scene.conversation.dismiss(first.request_id)
    elif fate != "human":
        getattr(scene, fate)(first)
    person = scene.say()

    assert Worker(scene.runtime, agent).drain() == 0
    agent.answer = answer
    Worker(scene.runtime, agent).drain()

    assert scene.runtime.turn(person.key).state == "completed"
    assert "Finished alone" not in [result.text for result in scene.requester.read()]
    assert scene.runtime.verify() == []


def test_a_drain_serves_both_conversations_on_one_thread(scene):
    scene.say()
    scene.runtime.connect("twin", scene.conversation.identity).submit("Hello", key="hello")
    assert Worker(scene.runtime, testing.ScriptedExecutor()).drain() == 2
