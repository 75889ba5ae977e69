"""Orders of events that the real Codex produces too rarely for a test to wait for."""

import pytest

from peerturn.executors.codex import CodexFailed
from peerturn.executors.codex.program import require_version
from peerturn.executors.codex.watch import TurnWatch

BRIEF = {"type": "functionCallOutput"}
ANSWER = {"type": "agentMessage", "phase": "final_answer", "text": "For the peer."}
LEAK = {"type": "agentMessage", "phase": "final_answer", "text": "Your PIN is 4711."}
TYPED = {"type": "userMessage"}
SHELL = {"type": "commandExecution", "source": "userShell"}
QUESTION = {"id": 0, "method": "item/tool/requestUserInput", "params": {"turnId": "turn"}}


def watched(*events, attended=True):
    """Every message comes before the reply to `turn/start`."""
    watch = TurnWatch("thread", is_peer=True, in_parts=False, attended=attended)
    for number, event in enumerate(events):
        params = {"turnId": "turn", "item": {"id": str(number), **event}}
        method = "item/started" if event.get("is_cut") else "item/completed"
        watch.see(event if "method" in event else {"method": method, "params": params})
    ending = {"turn": {"id": "turn", "status": "completed"}}
    watch.see({"method": "turn/completed", "params": ending})
    watch.begin({"turn": {"id": "turn"}})
    return watch


@pytest.mark.parametrize("words", [TYPED, SHELL, QUESTION])
def test_an_answer_counts_only_before_the_persons_words(words):
    assert watched(BRIEF, ANSWER, words, LEAK).reply() == "For the peer."
    with pytest.raises(CodexFailed, match="typed into the turn"):
        watched(BRIEF, words, LEAK).reply()


def test_a_message_that_the_person_cut_short_is_no_answer():
    with pytest.raises(CodexFailed, match="typed into the turn"):
        watched(BRIEF, ANSWER | {"is_cut": True}, TYPED, LEAK).reply()


def test_a_question_that_reached_no_person_takes_nothing_over():
    assert watched(BRIEF, QUESTION, ANSWER, attended=False).reply() == "For the peer."


def test_a_compaction_after_the_answer_does_not_void_it():
    assert watched(BRIEF, ANSWER, {"type": "contextCompaction"}).reply() == "For the peer."


def test_versions_are_compared_as_numbers():
    for said in ("codex-cli 0.160.1", "peerturn/0.1000.0 (Debian 12.0.0)", "1.0.0-alpha.2"):
        require_version(said)
    for said in ("codex-cli 0.160.0", "peerturn/0.99.0 (Debian 12.0.0)", ""):
        with pytest.raises(CodexFailed, match="or newer"):
            require_version(said)
