"""Damage that `verify` must name, and oddities that it must let pass."""

from attrs import evolve

from peerturn.machines.lifecycle import audit
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.states import Cause, TurnState


def event(seq, trigger, source, dest):
    return Event(seq, float(seq), "turn", "hello", trigger, source, dest, "s", None, None, None)


QUEUED = event(1, "create", None, "queued")
RUNNING = event(2, "start", "queued", "running")
INTERRUPTING = event(3, "interrupt", "running", "interrupting")


def test_a_machine_that_only_the_journal_or_only_the_row_has_is_named():
    assert list(audit.replay([QUEUED], {"result": "read"})) == [
        "Its result is stored as read, but the journal leads to none.",
        "Its turn is stored as absent, but the journal leads to queued.",
    ]


def test_the_journal_does_not_fix_the_cause_of_a_turn_that_is_being_interrupted():
    entry = Entry(
        turn_state=TurnState.INTERRUPTING,
        cause=Cause.STOPPED,
        position=1,
        queued_at=1.0,
        started_at=2.0,
    )
    assert (
        list(audit.against_journal(entry, [QUEUED, RUNNING, INTERRUPTING], answer_inherited=False))
        == []
    )
    [problem] = audit.against_journal(
        entry, [QUEUED, RUNNING, INTERRUPTING, INTERRUPTING], answer_inherited=False
    )
    assert "cannot follow interrupting" in problem


def test_a_second_revision_needs_a_first():
    assert list(audit.of_succession(None, Entry(revision=1))) == []
    [problem] = audit.of_succession(None, Entry(revision=2))
    assert problem == "The revision before it is missing."


def test_a_grant_is_lapsed_exactly_when_its_source_is_closed():
    allowed = [evolve(event(1, "create", None, "allowed"), machine="grant")]
    lapsed = [*allowed, evolve(event(2, "lapse", "allowed", "lapsed"), machine="grant")]
    wrong = ["A grant must be lapsed exactly when its source is closed."]
    assert list(audit.of_grant("allowed", 0, allowed, is_open=True)) == []
    assert list(audit.of_grant("lapsed", 0, lapsed, is_open=False)) == []
    assert list(audit.of_grant("allowed", 0, allowed, is_open=False)) == wrong
    assert list(audit.of_grant("lapsed", 0, lapsed, is_open=True)) == wrong
