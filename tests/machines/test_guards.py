"""Each guard in each row, as a host that uses the machines alone meets it."""

import pytest
from attrs import evolve

from peerturn import (
    GrantRequired,
    IllegalTransition,
    InvalidInput,
    NotFound,
    RecipientUnavailable,
    RouteMismatch,
    SourceUnavailable,
    StaleRevision,
)
from peerturn.machines import MACHINES, TURN, Cause, Situation, Unavailable
from support.entries import ELIGIBLE

STALE, REVOKED = evolve(ELIGIBLE, current=False), evolve(ELIGIBLE, revoked_since=True)

INELIGIBLE = {"facts": evolve(ELIGIBLE, grant=None)}, GrantRequired, "no grant"
INVALID = {"answer_valid": False}, IllegalTransition, "not a valid answer"
UNOBSERVED = {"unobserved": True}, IllegalTransition, "has not been observed"
GRANTABLE = [
    ({"other_operator": True}, NotFound, "no such source"),
    ({"source_closed": True}, SourceUnavailable, "closed"),
    ({"unavailable": Unavailable.TWIN}, RecipientUnavailable, "Disconnect one"),
]


def illegal(reason, **change):
    return change, IllegalTransition, reason


# A move, a situation that permits it, and each change that forbids it, with the refusal.
ROWS = {
    ("grant", None, "create"): (Situation(), GRANTABLE),
    ("grant", "revoked", "allow"): (Situation(), GRANTABLE),
    ("revision", None, "create"): (Situation(ELIGIBLE), [INELIGIBLE]),
    ("revision", "pending", "admit"): (
        Situation(ELIGIBLE),
        [INELIGIBLE, illegal("queue is full", queue_full=True)],
    ),
    ("revision", "admitted", "dismiss"): (
        Situation(cause=Cause.OUTAGE),
        [illegal("has not failed", cause=None), illegal("to be published", answer_owed=True)],
    ),
    ("revision", "admitted", "supersede"): (
        Situation(ELIGIBLE),
        [INELIGIBLE, ({"at_revision_limit": 1_000}, InvalidInput, "limit of 1,000 revisions")],
    ),
    ("revision", "admitted", "cancel"): (
        Situation(evolve(ELIGIBLE, grant=None)),
        [
            ({"facts": STALE}, StaleRevision, "current"),
            ({"facts": evolve(ELIGIBLE, route_intact=False)}, RouteMismatch, "route"),
        ],
    ),
    ("turn", "queued", "start"): (
        Situation(ELIGIBLE),
        [
            illegal("comes first", behind=True),
            illegal("disconnected", disconnected=True),
            illegal("held on its thread", thread_taken=True),
            illegal("paused", paused=True),
            INELIGIBLE,
            illegal("this hour", over_budget=True),
        ],
    ),
    ("turn", "running", "complete"): (Situation(human=True), [illegal("a peer's", human=False)]),
    ("turn", "running", "save_output"): (Situation(), [illegal("a human", human=True)]),
    ("turn", "interrupting", "salvage"): (
        Situation(answer_valid=True, cause=Cause.SHUTDOWN),
        [illegal("not its holder", cause=Cause.STOPPED), INVALID],
    ),
    ("turn", "saved-output", "publish"): (
        Situation(ELIGIBLE, answer_valid=True),
        [INELIGIBLE, INVALID, UNOBSERVED],
    ),
    ("turn", "queued", "supersede"): (Situation(STALE), [illegal("still the", facts=ELIGIBLE)]),
    ("turn", "queued", "cancel"): (Situation(), [illegal("must fail", cause=Cause.STOPPED)]),
    ("turn", "queued", "fail"): (Situation(cause=Cause.OUTAGE), [illegal("no cause", cause=None)]),
    ("answer", None, "create"): (
        Situation(REVOKED, answer_valid=True),
        [
            INVALID,
            illegal("stopped", cause=Cause.STOPPED),
            illegal("corrected", facts=STALE),
            illegal("cancelled", facts=evolve(ELIGIBLE, cancelled=True)),
            illegal("deadline", facts=evolve(ELIGIBLE, expired=True)),
        ],
    ),
    ("answer", "owed", "doubt"): (
        Situation(unobserved=True),
        [illegal("has been observed", unobserved=False)],
    ),
    ("answer", "unverified", "verify"): (Situation(), [UNOBSERVED]),
    ("answer", "owed", "withhold"): (Situation(REVOKED), [illegal("not been", facts=ELIGIBLE)]),
    ("answer", "withheld", "release"): (Situation(REVOKED), [INELIGIBLE]),
    ("answer", "owed", "recover"): (
        Situation(ELIGIBLE),
        [INELIGIBLE, ({"facts": REVOKED}, GrantRequired, "revoked the grant")],
    ),
}


def take(name, state, trigger, situation):
    machine = MACHINES[name]
    return machine.step(state, trigger, situation) if state else machine.create(situation)[0]


@pytest.mark.parametrize("move", ROWS, ids=lambda move: f"{move[0]}-{move[2]}")
def test_a_move_is_made_when_its_guards_hold_and_refused_with_the_reason_when_one_does_not(move):
    permitting, obstacles = ROWS[move]
    assert take(*move, permitting) == take(*move, None)
    for change, error, reason in obstacles:
        with pytest.raises(error, match=reason):
            take(*move, permitting._replace(**change))


def test_a_persons_turn_needs_no_facts_to_start_and_a_peers_cannot_do_without():
    assert TURN.step("queued", "start", Situation(human=True)) == "running"
    with pytest.raises(InvalidInput, match="Facts"):
        TURN.step("queued", "start", Situation())


def test_a_refusal_by_a_guard_says_which_other_moves_lead_out_of_the_state():
    with pytest.raises(IllegalTransition) as caught:
        TURN.step("queued", "start", Situation(paused=True))
    assert str(caught.value) == "Cannot start a turn that is queued: its queue is paused."
    assert caught.value.legal == ("supersede", "cancel", "fail")


def test_a_rows_label_is_the_names_of_its_guards():
    [publish] = [row for row in TURN.transitions if row.trigger == "publish"]
    assert publish.when == "eligible, answer valid, observed"
