"""Entries and facts in any state, for testing one rule of `machines/` by itself."""

from attrs import evolve

from peerturn import AnswerState, RevisionState, TurnState
from peerturn.machines import Facts, GrantState
from peerturn.machines.lifecycle.entry import Entry

NOW = 9.0
ELIGIBLE = Facts(
    cancelled=False,
    current=True,
    source_open=True,
    route_intact=True,
    identity_matches=True,
    unavailable=None,
    grant=GrantState.ALLOWED,
)
REVOKED = evolve(ELIGIBLE, grant=GrantState.REVOKED, revoked_since=True)


def peer(turn="queued", answer=None, **fields):
    """A first revision whose Turn is in that state. With none it is pending."""
    usual = {
        "key": f"peer-{'a' * 64}",
        "revision": 1,
        "revision_state": RevisionState.ADMITTED if turn else RevisionState.PENDING,
        "turn_state": turn and TurnState(turn),
        "answer_state": answer and AnswerState(answer),
    }
    return Entry(**usual | fields)


def human(turn="queued", **fields):
    return Entry(**{"key": "hello", "turn_state": TurnState(turn)} | fields)


def triggers(entry):
    return [move.trigger for move in entry.moves]
