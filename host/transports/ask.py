"""`ask`: from a question to a conclusion in one call. The MCP tool and the command are this."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from peerturn.handles.asynchronous import asynchronous
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines import asking
from peerturn.machines.errors import Pruned
from peerturn.machines.progress import Action
from peerturn.machines.records import RequestView
from peerturn.transports import pages, replies
from peerturn.transports.question import Question
from peerturn.transports.replies import Reply
from peerturn.transports.sending import OTHER_JOB, Ungranted, retry, send

AWAITING_GRANT = "awaiting_grant"

_AGAIN = "Repeat this call unchanged to go on waiting: it never asks twice."
_LEAVE_IT = "Tell your user, and do not ask again unbidden."
_GLANCE = 0.5
"""Seconds between looks at what no wait of the library's covers."""
_BESIDE_THE_RESULT = 1_500
"""Bytes enough for the rest of a reply."""


async def ask(
    runtime: Runtime,
    requester: Requester,
    question: Question,
    *,
    seconds: float,
    room: float = math.inf,
    tell: Callable[[str], Awaitable[object]],
    command: Sequence[str],
) -> Reply:
    """Waits up to `seconds`, and replies in at most `room` bytes. `tell` hears what it waits for.

    `command` is how an owner runs peerturn on this store. Cancelling the call loses nothing: the
    same one goes on from wherever this one got to.
    """
    left = partial(_seconds_until, time.monotonic() + seconds)
    sent = await send(requester, runtime, question)
    # With others to choose from, the name may only be wrong. Say so once before waiting on it.
    if isinstance(sent, Ungranted) and (sent.is_repeat or not sent.others):
        how = replies.how_to_allow(sent.source.parent_request_id, command)
        await tell(f"Waiting for a grant. {how}")
        if await _is_newly_allowed(requester, sent, left):
            sent = await send(requester, runtime, question)
    if isinstance(sent, Ungranted):
        return await _without_grant(requester, runtime, sent.source.parent_request_id, command)
    if asking.is_under_way(sent):
        hindrance = f" ({sent.blocked_by}). {sent.next_step}" if sent.blocked_by else "."
        await tell(f"Waiting for {sent.recipient.session_id} to answer{hindrance}")
    try:
        await _wait_for_answer(requester, sent, left)
        return await _outcome(requester, sent.request_id, room - _BESIDE_THE_RESULT)
    except Pruned:
        raise Pruned(f"The owner removed this request before it was read. {_LEAVE_IT}") from None


def _seconds_until(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic())


async def _is_newly_allowed(
    requester: Requester, wanted: Ungranted, left: Callable[[], float]
) -> bool:
    """Waits for a refusal, or for a grant under any name, since the asker's may be a guess."""
    source_id = wanted.source.parent_request_id
    while True:
        try:
            found = await requester.wait_for_grant_async(source_id, timeout=min(left(), _GLANCE))
            has_ended = True
        except TimeoutError:
            found = await asyncio.to_thread(requester.discover, source_id)
            has_ended = not left()
        is_new = not set(found.recipients) <= set(wanted.others)
        if is_new or has_ended:
            return is_new


async def _wait_for_answer(
    requester: Requester, view: RequestView, left: Callable[[], float]
) -> None:
    with suppress(TimeoutError):
        while left() and asking.is_under_way(view):
            view = await requester.wait_async(view.request_id, timeout=left())
            if view.stage.in_flight:  # Only a cycle ends the wait for one that is.
                return
            if view.actions == (Action.RETRY,):
                view = await asynchronous(retry)(requester, view)
            elif asking.is_under_way(view):
                await asyncio.sleep(min(left(), _GLANCE))


@asynchronous
def _without_grant(
    requester: Requester, runtime: Runtime, source_id: str, command: Sequence[str]
) -> Reply:
    """It says nothing of any conversation that has not allowed this source."""
    if runtime.source(source_id).waiting:
        found = requester.discover(source_id)
        steps = [replies.how_to_allow(source_id, command), _AGAIN]
        if reasons := " ".join(found.unavailable_reasons):
            steps.insert(0, f'Tell your user, of one that has allowed this job: "{reasons}"')
        if names := replies.names((it.recipient.session_id, it.title) for it in found.recipients):
            steps.insert(0, f"If you meant one that has allowed this job, set `to` to it: {names}.")
    else:
        steps = [f"The owner did not allow this job. {_LEAVE_IT}"]
    return _reply(AWAITING_GRANT, None, None, " ".join(steps))


@asynchronous
def _outcome(requester: Requester, request_id: str, room: float) -> Reply:
    view = requester.inspect(request_id)
    result = cursor = None
    if view.result and not asking.is_over(view.stage):
        result, cursor = pages.one(requester, view.result, room)
        view = requester.inspect(request_id)
    if cursor:
        step = f'The conclusion goes on. Call read_context with cursor "{cursor}" for the rest.'
    elif result:
        step = "Check it, then pass its request_id and result_key to consume_peer_result."
    else:
        step = _next_step(view)
    return _reply(view.stage, request_id, result, step) | {
        "recipient": view.recipient.to_json(),
        "revision": view.revision,
        "revision_digest": view.digest,
        "blocked_by": view.blocked_by,
        "under_way": asking.is_under_way(view),
        "turn": view.turn and replies.turn(view.turn),
        "next_cursor": cursor,
    }


def _next_step(view: RequestView) -> str:
    if asking.is_over(view.stage):
        return "This request is over. The same call would now make a new one."
    if Action.ASK_AGAIN in view.actions:
        return f"{view.next_step} {OTHER_JOB}"
    if asking.may_yet_be_published(view.answer_state):
        return f"Its answer is saved, and revising would discard it. {view.next_step} {_AGAIN}"
    if asking.is_fruitless(view.stage):
        return f"{view.next_step} Repeating this call never gives it a second run."
    return f"{view.next_step} {_AGAIN}"


def _reply(stage: str, request_id: str | None, result: Reply | None, next_step: str) -> Reply:
    return {
        "ok": True,
        "stage": stage,
        "request_id": request_id,
        "result": result,
        "next_step": next_step,
    }
