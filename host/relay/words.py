"""What a relay says to the person."""

from collections.abc import Sequence
from shlex import join

from peerturn.machines.lifecycle.states import Cause, TurnState
from peerturn.machines.records import Result, Source, Turn
from peerturn.machines.values.answer import Answer
from peerturn.render.text import harmless
from peerturn.render.words import CAUSES

RESUMED = "peerturn: Peers can ask again."
NOT_STARTED = "The store is locked, or this conversation has been disconnected."
STILL_RUNNING = "The agent is still in a turn."

_PURPOSE_WIDTH = 200
_UNFAILED = {
    TurnState.SUPERSEDED: "the request was corrected",
    TurnState.CANCELLED: "the request was cancelled",
}
_IN_THE_AGENTS_WORDS = (Cause.EXECUTOR_ERROR, Cause.OUTAGE)


def answer(heading: str, concluded: Answer | Result) -> str:
    said = f"{heading} ({concluded.decision}): {concluded.text}\n\nReason: {concluded.reason}"
    return harmless(said, multiline=True)


def why_not(turn: Turn) -> str:
    """Why a Turn has no result, as a clause."""
    if not turn.cause:
        return _UNFAILED.get(turn.state, "the store has not taken it yet")
    detail = turn.detail if turn.cause in _IN_THE_AGENTS_WORDS else None
    return harmless(". ".join(filter(None, [CAUSES[turn.cause], detail]))).removesuffix(".")


def paused(reason: str) -> str:
    return harmless(f"peerturn: Peers are paused, and you can go on talking. {reason}")


def wants_grant(source: Source, allow: Sequence[str]) -> str:
    purpose = source.purpose[:_PURPOSE_WIDTH] + "…" * (len(source.purpose) > _PURPOSE_WIDTH)
    return harmless(
        f"peerturn: {source.requester.agent_id} wants to ask this conversation about "
        f"“{purpose}”. To allow it, run: {join(allow)}"
    )


def grants_left_behind(grants: Sequence[str]) -> str:
    return (
        "peerturn: This conversation's settings differ from those that you allowed a peer under, "
        f"so that peer cannot ask. Change them back, or allow it again: {join(grants)}"
    )
