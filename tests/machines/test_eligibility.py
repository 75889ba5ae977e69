from itertools import combinations

import pytest

from peerturn.machines import Facts, GrantState, Identity, Unavailable, check, unavailable

ELIGIBLE = {
    "cancelled": False,
    "current": True,
    "source_open": True,
    "route_intact": True,
    "identity_matches": True,
    "unavailable": None,
    "grant": GrantState.ALLOWED,
}

# In order of precedence: the fact, then the caller's error, and the Turn's trigger and cause.
FAILURES = [
    ({"cancelled": True}, ("RequestCancelled", "cancel", None)),
    ({"current": False}, ("StaleRevision", "supersede", None)),
    ({"source_open": False}, ("SourceUnavailable", "fail", "source_unavailable")),
    ({"route_intact": False}, ("RouteMismatch", "fail", "route_mismatch")),
    ({"identity_matches": False}, ("RecipientUnavailable", "fail", "recipient_unavailable")),
    ({"unavailable": Unavailable.GROUP}, ("RecipientUnavailable", "fail", "recipient_unavailable")),
    ({"grant": GrantState.REVOKED}, ("GrantRequired", "fail", "grant_revoked")),
]


def verdict(**changes):
    return check(Facts(**ELIGIBLE | changes))


def test_a_revision_that_fails_no_check_is_eligible():
    assert verdict() is None


@pytest.mark.parametrize("number", range(1, len(FAILURES) + 1))
def test_the_first_failure_names_the_outcome(number):
    for failing in combinations(FAILURES, number):
        refusal = verdict(**{name: value for facts, _ in failing for name, value in facts.items()})
        error = type(refusal.exception()).__name__
        assert (error, refusal.trigger, refusal.cause) == failing[0][1], failing
        assert not refusal.passes


@pytest.mark.parametrize("grant", [None, GrantState.REVOKED, GrantState.LAPSED])
def test_only_an_allowed_grant_is_a_grant(grant):
    assert verdict(grant=grant).cause == "grant_revoked"


def test_only_a_disconnection_or_a_twin_makes_a_turn_wait():
    passing = [reason for reason in Unavailable if verdict(unavailable=reason).passes]
    assert passing == ["disconnected", "twin"]


def test_a_changed_identity_fails_a_turn_even_where_it_would_wait():
    assert not verdict(identity_matches=False, unavailable=Unavailable.TWIN).passes


@pytest.mark.parametrize("fact", ELIGIBLE)
def test_no_fact_can_be_left_out(fact):
    with pytest.raises(TypeError, match=fact):
        Facts(**{name: value for name, value in ELIGIBLE.items() if name != fact})


@pytest.mark.parametrize(
    ("group", "goal_id", "executor", "connected", "twin", "reason"),
    [
        (True, "goal", "other", False, True, "group_conversation"),
        (False, "goal", "other", False, True, "has_goal"),
        (False, None, "other", False, True, "unlisted_executor"),
        (False, None, "codex", False, True, "disconnected"),
        (False, None, "codex", True, True, "twin"),
        (False, None, "codex", True, False, None),
    ],
)
def test_a_lasting_reason_not_to_receive_comes_before_one_that_passes(
    group, goal_id, executor, connected, twin, reason
):
    identity = Identity("openai", "owner", "private", "/srv", executor, "thr", group, goal_id)
    assert unavailable(identity, executors=["codex"], connected=connected, twin=twin) == reason
