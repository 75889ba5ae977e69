"""What a relay says to the person."""

import re
from collections.abc import Sequence
from shlex import join

from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.states import Cause, TurnState
from peerturn.machines.records import Result, Turn
from peerturn.machines.values.answer import Answer
from peerturn.render.text import harmless
from peerturn.render.words import CAUSES

RESUMED = "peerturn: Peers can ask again."
NOT_STARTED = "The store is locked or failing, or this conversation has been disconnected."
STILL_RUNNING = "The agent is still in a turn."

_WIDTH = 200
_ENDINGS: dict[TurnState | Cause, str] = {
    TurnState.SUPERSEDED: "the request was corrected",
    TurnState.CANCELLED: "the request was cancelled",
    Cause.STOPPED: "you stopped it",
    Cause.GRANT_REVOKED: "you revoked its grant",
}
_CLASS_NAME = re.compile(r"^(?:[A-Z][a-z]+){2,}: ")
_IN_THE_AGENTS_WORDS = (Cause.EXECUTOR_ERROR, Cause.OUTAGE)


def answer(heading: str, concluded: Answer | Result) -> str:
    decision = concluded.decision.replace("_", " ")
    said = f"{heading} ({decision}): {concluded.text}\n\nReason: {concluded.reason}"
    return harmless(said, multiline=True)


def why_not(turn: Turn) -> str:
    """Why a Turn has no result, as a clause."""
    if turn.cause is None or turn.cause in _ENDINGS:
        return _ENDINGS.get(turn.cause or turn.state, "the store has not taken it yet")
    detail = turn.detail if turn.cause in _IN_THE_AGENTS_WORDS else None
    said = _CLASS_NAME.sub("", detail or "")
    return harmless(f"{CAUSES[turn.cause]}. {said}").rstrip(". ")


def paused(reason: str) -> str:
    return harmless(f"peerturn: Peers are paused, and you can go on talking. {reason}")


def wants_grant(source: Source, allow: Sequence[str]) -> str:
    return _with_command(
        f"{source.requester.agent_id} wants to ask this conversation about "
        f"“{_cut(source.purpose)}”.",
        "To allow it",
        allow,
    )


def suspended(grant: Grant, allow: Sequence[str]) -> str:
    return _with_command(
        f"{grant.requester.agent_id} cannot ask, since this conversation's settings are not those "
        "that you allowed it under.",
        "To allow it under these",
        allow,
    )


def declined(what: str) -> str:
    return harmless(f"peerturn: Declined, since a collaborator gets no permissions: {_cut(what)}")


def _with_command(sentence: str, aim: str, command: Sequence[str]) -> str:
    return f"peerturn: {harmless(sentence)}\n{aim}, run:\n    {harmless(join(command))}"


def _cut(text: str) -> str:
    return text[:_WIDTH] + "…" * (len(text) > _WIDTH)
