"""One operation in, one reply out. Every entry point ends here, so they cannot disagree."""

from collections.abc import Mapping, Sequence
from typing import Any

from peerturn.handles.asynchronous import asynchronous
from peerturn.handles.requester import Requester
from peerturn.machines.errors import PeerturnError
from peerturn.transports import parameters, replies
from peerturn.transports.parameters import (
    Agenda,
    Cancel,
    Consume,
    Control,
    Discover,
    Read,
    Request,
    Revise,
)
from peerturn.transports.replies import COMMAND, Reply


def dispatch(
    requester: Requester, operation: str, given: object, command: Sequence[str] = COMMAND
) -> Reply:
    """Runs an operation on its JSON parameters. A refusal is a reply, not an exception.

    `command` is how an owner runs peerturn on this store.
    """
    try:
        return _run(requester, parameters.parse(operation, given), command)
    except PeerturnError as error:
        return replies.failure(error)


async def dispatch_async(
    requester: Requester, operation: str, given: object, command: Sequence[str] = COMMAND
) -> Reply:
    """`dispatch` for asyncio. An operation that writes shares the one writer's commit."""
    import asyncio  # Late, since it is slow to import and a command never needs it.

    if not writes(operation, given):
        return await asyncio.to_thread(dispatch, requester, operation, given, command)
    try:
        return await asynchronous(dispatch)(requester, operation, given, command)
    except PeerturnError as error:  # The commit itself failed.
        return replies.failure(error)


def writes(operation: str, given: object) -> bool:
    """Whether `dispatch` may write. It takes any input, since nothing has been checked yet."""
    if operation == "control":
        return isinstance(given, Mapping) and given.get("control") in ("revise", "cancel")
    return operation in ("request", "read", "consume")


def call(
    runtime_id: str,
    requester: Requester,
    operation: str,
    given: object,
    chat_url: str | None,
    command: Sequence[str] = COMMAND,
) -> Reply:
    """`dispatch`, in this process or else in the local host at `chat_url`."""
    if chat_url is None:
        return dispatch(requester, operation, given, command)
    from peerturn.transports import http_client  # Late, since `http.client` is slow to import.

    return http_client.post(chat_url, runtime_id, requester.ref, operation, given)


def _run(requester: Requester, asked: object, command: Sequence[str]) -> Reply:
    match asked:
        case Discover(parent_request_id):
            found = requester.discover(parent_request_id)
            return replies.discover(found, parent_request_id, command)
        case Request(parent_request_id, recipient, operation_id, brief):
            receipt = requester.request(parent_request_id, recipient, operation_id, brief)
            return replies.request(receipt, recipient)
        case Control():
            return _control(requester, asked)
        case Read(cursor, request_id, limit):
            results = requester.read(request_id=request_id, after=cursor, **_given(limit=limit))
            has_more = bool(results) and requester.has_results(
                request_id=request_id, after=results[-1].cursor
            )
            return replies.read(results, has_more=has_more)
        case Consume(request_id, result_key):
            return replies.consume(requester.consume(request_id, **_given(result_key=result_key)))
        case Agenda(limit):
            return replies.agenda(requester.agenda(**_given(limit=limit)))
        case _:
            return replies.sources(requester.sources())


def _control(requester: Requester, control: Control) -> Reply:
    view = requester.inspect(control.request_id)
    control.require_recipient(view.recipient)
    match control.parameters:
        case Revise(operation_id, revision, digest, brief, reason):
            receipt = requester.revise(
                view.request_id,
                operation_id,
                expected_revision=revision,
                expected_digest=digest,
                brief=brief,
                reason=reason,
            )
        case Cancel(operation_id, revision, digest, reason):
            receipt = requester.cancel(
                view.request_id,
                operation_id,
                expected_revision=revision,
                expected_digest=digest,
                reason=reason,
            )
        case _:
            return replies.control(view)
    changed = requester.inspect(view.request_id)
    return replies.control(changed, replayed=receipt.replayed, stopped=receipt.stopped_turn)


def _given(**arguments: object) -> dict[str, Any]:
    """Leaves out what the caller left out, so that the library's defaults are the only ones."""
    return {name: value for name, value in arguments.items() if value is not None}
