"""Corners of how an overview picks its items, and says how they stand."""

import pytest

from peerturn import Limits, Stage, StatusItem
from peerturn.machines import status
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.tables import ResultState, RevisionState, TurnState
from peerturn.machines.progress import Queue
from support.steps import owed


@pytest.mark.parametrize(
    ("started", "connected", "blocked_by", "actions"),
    [
        (False, True, None, ("work",)),
        (False, False, "disconnected", ("connect", "work")),
        (True, True, None, ("wait",)),
        (True, False, None, ("wait",)),
    ],
)
def test_only_a_disconnection_holds_up_a_persons_turn_and_only_before_it_starts(
    started, connected, blocked_by, actions
):
    entry = turns.submit("s", "hello", "Hello", 1.0)
    if started:
        turns.start(entry, "holder", 2.0)
    queue = Queue(entry, holder_lost=False, count_peer_turns=lambda: 0)
    standing = status.of_turn(entry, queue, Limits(), connected=connected, twin=False)
    assert (standing.blocked_by, standing.actions) == (blocked_by, actions)


@pytest.mark.parametrize(
    ("twin", "revision", "state", "ahead"),
    [
        (True, 1, TurnState.QUEUED, None),
        (False, 1, TurnState.QUEUED, "head"),
        (True, 0, TurnState.QUEUED, "head"),
        (True, 1, TurnState.RUNNING, "head"),
    ],
)
def test_a_person_is_not_behind_a_peer_turn_that_waits_out_a_twin(twin, revision, state, ahead):
    head = Entry(key="head", revision=revision, turn_state=state)
    queue = Queue(head, holder_lost=False, count_peer_turns=lambda: 1)
    entry = turns.submit("s", "hello", "Hello", 1.0)
    assert status.of_turn(entry, queue, Limits(), connected=True, twin=twin).turn_ahead == ahead


def test_an_earlier_revisions_result_is_still_to_be_read():
    entry = Entry(RevisionState.SUPERSEDED, TurnState.PUBLISHED, ResultState.PUBLISHED, revision=1)
    queue = Queue(None, holder_lost=False, count_peer_turns=lambda: 0)
    assert status.of_turn(entry, queue, Limits(), connected=False, twin=True).actions == ("read",)


def test_the_samples_of_a_stage_cover_every_lane_that_it_can_be_in():
    lanes = {entry.lane for entry in status.revisions_at([Stage.FAILED])}
    assert lanes >= {"failed", "owed", "dropped"}


def test_an_item_says_that_its_result_was_recovered(scene):
    receipt = owed(scene)
    scene.runtime.recover()
    assert StatusItem.of(scene.runtime.request(receipt.request_id)).recovered
