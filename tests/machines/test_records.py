"""What records say of themselves, and what an owner is offered to do with them."""

import attrs
import pytest

from peerturn import (
    AnswerState,
    Candidate,
    Cause,
    Discovery,
    GrantState,
    Origin,
    Stage,
    StatusItem,
    Turn,
    TurnState,
    Unavailable,
    testing,
)
from peerturn.machines import status
from peerturn.machines.lifecycle import audit, discovery, grants
from peerturn.machines.lifecycle.entry import Entry
from support.entries import peer


@pytest.mark.parametrize("current", [False, True])
@pytest.mark.parametrize("state", GrantState)
def test_an_allowed_grant_stands_for_its_own_identity_and_is_suspended_for_any_other(
    scene, state, current
):
    grant = attrs.evolve(scene.conversation.grants()[0], state=state, current=current)
    allowed = state == "allowed"
    assert (grant.stands, grant.suspended) == (allowed and current, allowed and not current)


def test_a_source_cannot_be_offered_to_a_conversation_that_cannot_receive(scene):
    source = scene.runtime.source("parent-1")
    assert grants.may_allow(source, None, "owner")
    assert not grants.may_allow(source, Unavailable.TWIN, "owner")


@pytest.mark.parametrize(("to", "answered"), [(None, True), ("Billing", True), ("Other", False)])
def test_a_waiting_source_is_answered_by_a_grant_from_whom_it_named(scene, to, answered):
    source = attrs.evolve(scene.runtime.source("parent-1"), waiting=True, to=to)
    found = Discovery((Candidate(scene.recipient, "Billing"),), 0, ())
    assert discovery.is_answered(source, found) is answered


def test_a_status_item_says_all_that_its_request_does(scene):
    view = scene.runtime.request(scene.ask().request_id)
    shared = attrs.fields_dict(StatusItem).keys() & attrs.fields_dict(type(view)).keys()
    marked = attrs.evolve(view, **{name: f"its {name}" for name in shared})
    assert [name for name in shared if getattr(StatusItem.of(marked), name) != f"its {name}"] == [
        "created_at"  # That of its current revision.
    ]


def item(**fields):
    return StatusItem(origin=Origin.PEER, session_id="s", message="Ask", created_at=0, **fields)


@pytest.mark.parametrize(
    ("answer", "offers"),
    [
        (None, "dismiss"),
        (AnswerState.OWED, "stop"),
        (AnswerState.UNVERIFIED, "stop"),
        (AnswerState.WITHHELD, "stop release dismiss"),
        (AnswerState.GIVEN_UP, "dismiss"),
    ],
)
def test_a_failed_request_offers_only_what_would_work(answer, offers):
    failed = item(stage=Stage.FAILED, turn_state=TurnState.FAILED, answer_state=answer)
    offered = [each for each in ("stop", "release", "dismiss") if getattr(failed, f"may_{each}")]
    assert offered == offers.split()
    assert not attrs.evolve(failed, dismissed=True).may_dismiss


@pytest.mark.parametrize("state", [None, *TurnState])
def test_a_turn_can_be_stopped_until_it_ends(state):
    turn = item(turn_state=state)
    assert turn.may_stop is (state in ("queued", "running", "saved-output", "interrupting"))
    assert (turn.stopping, turn.answered) == (state == "interrupting", state == "completed")
    assert not turn.may_dismiss


def test_a_request_is_answered_once_it_has_a_result():
    assert {each for each in Stage if item(stage=each).answered} == {
        "published",
        "read",
        "consumed",
    }


def test_the_samples_of_a_stage_are_in_every_lane_that_it_can_be_in():
    lanes = {entry.lane for entry in status.revisions_at([Stage.PENDING])}
    assert lanes >= {"pending", "dropped"}
    assert {entry.abandoned for entry in status.revisions_at([Stage.QUEUED])} == {False, True}


def test_an_answer_without_a_first_event_is_sound_only_if_it_was_migrated():
    def problems(inherited):
        entry = Entry(answer_state=AnswerState.OWED)
        return list(audit.against_journal(entry, [], answer_inherited=inherited))

    assert problems(inherited=True) == []
    assert problems(inherited=False) == [
        "Its answer is stored as owed, but the journal leads to none."
    ]


def test_a_requester_is_not_shown_a_fault_that_could_quote_the_output():
    entry = peer("failed", cause=Cause.INVALID_ANSWER, detail="Unknown key SECRET", queued_at=1.0)
    assert Turn.for_requester(entry).detail is None


def test_a_conversation_has_open_work_until_only_its_results_are_left(scene):
    def has_open_work():
        return scene.runtime.status().conversations[0].has_open_work

    assert not has_open_work()
    receipt = scene.ask()
    assert has_open_work()
    claim = scene.conversation.claim()
    claim.finish(testing.answer(claim))
    assert scene.requester.inspect(receipt.request_id).result
    assert not has_open_work()


def test_the_records_of_an_overview_compare_hash_and_print_as_attrs_would_have_them(scene):
    scene.ask()
    [conversation] = (page := scene.runtime.status()).conversations
    hashable = [*scene.runtime.sources(), *conversation.grants, *conversation.items]
    for record in page, conversation, *hashable:
        values = attrs.asdict(record, recurse=False)
        usual = attrs.make_class(type(record).__name__, list(values), frozen=True)(**values)
        assert repr(record) == repr(usual)
        assert record == attrs.evolve(record)
        assert record != usual
        for name in values:
            assert record != attrs.evolve(record, **{name: object()})
    copies = map(attrs.evolve, hashable)
    assert len({*map(hash, hashable), *map(hash, copies)}) == 3
