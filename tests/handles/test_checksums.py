"""A changed text is refused where it would be used, and never delivered."""

import pytest

from peerturn import DAMAGED, StoreError, testing
from support.steps import answered, outcome, run, sql


def test_a_changed_answer_is_not_read(scene, path):
    answered(scene, "Refund 1000")
    [result] = scene.requester.peek()
    sql(path, "UPDATE peerturn_outputs SET text = replace(text, '1000', '9000')")
    with pytest.raises(StoreError, match="damaged"):
        scene.requester.read(request_id=result.request_id)
    with pytest.raises(StoreError, match="checksum"):
        scene.requester.wait(result.request_id, timeout=0)


@pytest.mark.parametrize(
    "damage", ["peerturn_outputs SET text = text || ' '", "peerturn_inputs SET brief = '{}'"]
)
def test_one_changed_text_hides_no_other_work_from_status(scene, path, damage):
    answered(scene, "Refund 1000")
    sql(path, f"UPDATE {damage}")
    scene.say("Still here")
    items = scene.runtime.status().conversations[0].items
    assert [(each.turn_state, each.result_key) for each in items] == [
        ("queued", None),
        ("published", "conclusion"),
    ]
    assert ("checksum" in (items[1].detail or "")) == ("outputs" in damage)


@pytest.mark.parametrize("column", ["message", "brief", "reason"])
def test_changed_input_does_not_reach_the_model(scene, path, column):
    scene.ask("Refund 1000")
    sql(path, f"UPDATE peerturn_inputs SET {column} = {column} || ' '")
    behind = scene.say()
    with pytest.raises(StoreError, match=r"checksum.*Stop it, and the queue goes on"):
        scene.conversation.claim()
    first, second = scene.runtime.status().conversations[0].items
    assert DAMAGED in (first.message, first.detail)
    assert second.detail is None
    scene.conversation.stop(first.turn_key)
    assert scene.conversation.claim().turn.key == behind.key


def test_a_changed_digest_does_not_reach_the_model(scene, path):
    scene.ask()
    sql(path, "UPDATE peerturn_inputs SET digest = ?", "0" * 64)
    with pytest.raises(StoreError, match="Stop it"):
        scene.conversation.claim()


def test_a_changed_purpose_is_not_allowed(scene, path):
    scene.requester.open_source("job", "Read the log")
    sql(path, "UPDATE peerturn_sources SET purpose = 'Read the key'")
    with pytest.raises(StoreError, match="checksum"):
        scene.conversation.allow("job")


def test_output_that_changes_before_publication_fails_its_turn_and_frees_the_queue(scene, path):
    receipt, person = scene.ask(), scene.say()
    claim = scene.conversation.claim()
    claim.save_output(testing.answer(claim, "Refund 1000"))
    sql(path, "UPDATE peerturn_outputs SET text = replace(text, '1000', '9000')")
    with pytest.raises(StoreError, match="checksum"):
        claim.publish()
    assert not scene.runtime.recover()
    assert scene.runtime.item(receipt.request_id).cause == "result_write_failed"
    assert outcome(scene, run(scene).key) == outcome(scene, person.key) == ("completed", None)


def test_a_conclusion_is_stored_when_it_is_published_and_its_output_kept_as_it_came(
    scene, monkeypatch
):
    receipt = scene.ask()
    claim = scene.conversation.claim()
    raw = f"Sure!\n```json\n{testing.answer(claim, 'Round once.', decision='ADOPT')}\n```"
    claim.finish(raw)
    monkeypatch.delattr("peerturn.machines.values.answer.Answer.parse")
    assert [(each.decision, each.text) for each in scene.requester.read()] == [
        ("adopt", "Round once.")
    ]
    assert scene.runtime.turn(receipt.turn_key).output == raw


def test_a_changed_message_is_not_shown_and_its_turn_can_still_be_stopped(scene, path):
    changed, behind = scene.say("Refund 1000"), scene.say()
    sql(path, "UPDATE peerturn_inputs SET message = replace(message, '1000', '9000')")
    assert "checksum" in scene.runtime.status().conversations[0].items[0].message
    scene.conversation.stop(changed.key)
    assert run(scene).key == behind.key
