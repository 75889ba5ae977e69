"""What is said to be in the way of a Turn, in a queue that is in any state."""

from types import SimpleNamespace

import pytest
from attrs import evolve

from peerturn import Cause, Limits, ResultState, RevisionState
from peerturn.machines import progress
from peerturn.machines.lifecycle.queue import Pause
from support.entries import ELIGIBLE, REVOKED, human, peer

FIRST, HELD = human(key="first"), human("running", key="held")
PAUSED = {"paused": True, "pause": Pause(3, 15, 24.0, "Logged out")}


def queue(head=FIRST, *, budget_ends=None, cycle=False, places=0, **changes):
    usual = {"holder_lost": False, "connected": True, "served": True, "paused": False}
    return SimpleNamespace(
        **usual | {"occupied": None} | changes,
        head=head,
        over_budget_until=lambda entry: entry.queued and budget_ends,
        is_in_cycle=lambda entry: entry.queued and cycle,
        places_taken=lambda entry: entry.pending and places,
    )


def told(blocker, actions, ahead=None, detail=None, until=None):
    return blocker, tuple(actions.split()), ahead, detail, until


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (queue(peer()), told(None, "work")),
        (queue(None), told(None, "work")),
        (queue(), told("turn_ahead", "work", "first")),
        (queue(HELD), told("turn_ahead", "wait work", "held")),
        (queue(HELD, holder_lost=True), told("holder_lost", "recover work")),
        (queue(HELD, cycle=True), told("cycle", "end_cycle", "held")),
        (queue(budget_ends=50.0), told("over_budget", "raise_budget", until=50.0)),
        (queue(**PAUSED), told("paused", "resume work", "first", "Logged out", 24.0)),
        (queue(occupied="In use"), told("occupied", "free_thread work", "first", "In use")),
        (queue(served=False), told("no_worker", "start_worker", "first")),
    ],
)
def test_a_queued_turn_is_told_what_it_waits_for(line, expected):
    assert progress.of_request(peer(), ELIGIBLE, line, Limits()) == expected
    assert progress.of_turn(peer(), line) == expected


EXPIRED, ALLOWED_AGAIN = evolve(ELIGIBLE, expired=True), evolve(ELIGIBLE, revoked_since=True)
APPROVING = peer("running", waiting_for="May I?")


@pytest.mark.parametrize(
    ("entry", "facts", "expected"),
    [
        (APPROVING, ELIGIBLE, told("waiting_for_owner", "approve", detail="May I?")),
        (peer("running"), REVOKED, told("grant_revoked", "wait")),
        (peer("running"), ALLOWED_AGAIN, told("grant_revoked", "wait")),
        (peer("running", expires_at=1), EXPIRED, told("expired", "recover")),
        (peer(None, expires_at=1), EXPIRED, told("expired", "revise")),
        (peer(None), ALLOWED_AGAIN, told("grant_revoked", "revise")),
        (peer(None), REVOKED, told("grant_revoked", "allow revise")),
        (peer(None), ELIGIBLE, told("queue_full", "free_thread work retry")),
        (peer("failed", "owed"), ELIGIBLE, told("result_owed", "recover")),
        (peer("failed", "unverified"), ELIGIBLE, told("unverified", "observe", detail="In use")),
        (peer("failed", "withheld"), REVOKED, told("withheld", "allow release")),
        (peer("failed", "withheld"), ALLOWED_AGAIN, told("withheld", "release")),
        (peer("failed", cause=Cause.OUTAGE), REVOKED, told("grant_revoked", "allow revise")),
    ],
)
def test_a_request_out_of_the_queue_is_told_what_would_move_it(entry, facts, expected):
    line = queue(occupied="In use", places=100)
    assert progress.of_request(entry, facts, line, Limits()) == expected


@pytest.mark.parametrize(
    ("head", "spent", "expected"),
    [
        (FIRST, "queued pending", told("queue_full", "raise_budget work retry", until=50.0)),
        (FIRST, "queued", told("queue_full", "work retry")),
        (FIRST, "pending", told("queue_full", "work retry")),
        (HELD, "running pending", told("queue_full", "wait work retry")),
        (None, "pending", told("queue_full", "work retry")),
    ],
)
def test_a_full_queue_needs_a_budget_only_if_nothing_else_can_make_room(head, spent, expected):
    line = queue(head, places=100)
    line.over_budget_until = lambda entry: (
        50.0 if (entry.turn_state or "pending") in spent else None
    )
    assert progress.of_request(peer(None), ELIGIBLE, line, Limits()) == expected


def test_an_earlier_revisions_result_is_still_to_be_read():
    earlier = peer(
        "published", revision_state=RevisionState.SUPERSEDED, result_state=ResultState.PUBLISHED
    )
    assert progress.of_turn(earlier, queue()) == told(None, "read")


def test_nobody_waits_for_the_turn_of_a_request_that_is_cancelled():
    assert not progress.is_in_flight(peer("interrupting", revision_state=RevisionState.CANCELLED))
    assert progress.is_in_flight(human("interrupting"))


@pytest.mark.parametrize(
    ("entry", "step"),
    [
        (peer(None), "retry_peer_request"),
        (peer(), "await_peer_result"),
        (peer("failed", "withheld"), "await_peer_result"),
        (peer("failed"), "revise_peer_request"),
        (peer("published", result_state=ResultState.READ), "consume_peer_result"),
    ],
)
def test_the_agenda_names_the_requesters_next_call(entry, step):
    assert progress.agenda_step(entry) == step
