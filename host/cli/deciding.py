"""An owner's decisions, each made by one call and told in one sentence, for commands and panel."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from peerturn.cli.consent import Offer
from peerturn.cli.looking import id_of
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import GrantRequired, StaleRevision
from peerturn.machines.status import StatusItem
from peerturn.render.layout import View, done, warning
from peerturn.render.words import Words, short, short_turn


class Outcome(NamedTuple):
    data: object
    view: View


Decide = Callable[..., Outcome]
"""It takes a runtime and the words first."""


def allow(runtime: Runtime, words: Words, offer: Offer) -> Outcome:
    grant = offer.accept(runtime)
    allowed = words(
        "{source} may now ask {session}, with {budget}.",
        source=grant.parent_request_id,
        session=offer.session_id,
        budget=words.budget(grant.turns_per_hour),
    )
    return Outcome(grant, done(allowed))


def revoke(runtime: Runtime, words: Words, session_id: str, source_id: str) -> Outcome:
    names = {"source": source_id, "session": session_id}
    if grant := runtime.conversation(session_id).revoke(source_id):
        return Outcome(grant, done(words("{source} may no longer ask {session}.", **names)))
    return Outcome(None, warning(words("{source} was never allowed to ask {session}.", **names)))


def decline(runtime: Runtime, words: Words, source_id: str) -> Outcome:
    runtime.decline(source_id)
    told = words("{source} is no longer waiting. It can still be allowed.", source=source_id)
    return Outcome(runtime.source(source_id), done(told))


def say(
    runtime: Runtime, words: Words, session_id: str, text: str, key: str | None = None
) -> Outcome:
    turn = runtime.conversation(session_id).submit(text, key=new_key() if key is None else key)
    told = words("Turn {turn} is {state}.", turn=turn.key, state=words.name(turn.state))
    return Outcome(turn, done(told))


def new_key() -> str:
    return f"say-{secrets.token_hex(6)}"


def stop(runtime: Runtime, words: Words, key: str, *, force: bool) -> Outcome:
    before = runtime.item(key)
    turn = runtime.conversation(before.session_id).stop(key, force=force)
    after, name = runtime.item(key), short_turn(key)
    if after.stopping:
        return Outcome(turn, done(words("Turn {turn} is being stopped.", turn=name)))
    if not before.may_stop:
        state = words.name(turn.state)
        ended = words("Turn {turn} had already ended as {state}.", turn=name, state=state)
        return Outcome(turn, warning(ended))
    if before.answer_state:
        dropped = words(
            "Turn {turn} had failed. Its saved answer will not be published.", turn=name
        )
        return Outcome(turn, done(dropped))
    return Outcome(turn, done(words("Turn {turn} is stopped.", turn=name)))


def dismiss(runtime: Runtime, words: Words, item: StatusItem) -> Outcome:
    with runtime.transaction():
        request_id = _unrevised(runtime, item)
        runtime.conversation(item.session_id).dismiss(request_id)
    told = words("Request {id} is dismissed.", id=short(request_id))
    return Outcome(runtime.item(request_id), done(told))


def release(runtime: Runtime, words: Words, item: StatusItem) -> Outcome:
    with runtime.transaction():
        request_id = _unrevised(runtime, item)
        try:
            runtime.conversation(item.session_id).release(request_id)
        except GrantRequired:  # Its own words are for a requester.
            raise GrantRequired(
                f"{item.parent_request_id} has no grant to ask {item.session_id}. "
                "Allow it again, and then release the answer."
            ) from None
    told = words("The answer to {id} is published.", id=short(request_id))
    return Outcome(runtime.item(request_id), done(told))


def resume(runtime: Runtime, words: Words, session_id: str) -> Outcome:
    [before] = runtime.status(session_id, limit=1).conversations
    runtime.conversation(session_id).resume()
    data = {"session_id": session_id, "was_paused": before.paused_until is not None}
    if before.paused_until is None:
        return Outcome(data, warning(words("{session} was not paused.", session=session_id)))
    return Outcome(data, done(words("{session} is no longer paused.", session=session_id)))


def _unrevised(runtime: Runtime, seen: StatusItem) -> str:
    """Its request's id, so long as the decision would fall on the revision that the owner saw."""
    if runtime.item(id_of(seen)).revision != seen.revision:
        raise StaleRevision("The request has been revised since you looked. Look at it again.")
    return id_of(seen)
