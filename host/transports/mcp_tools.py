"""The MCP tools: what each takes, and what it does."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from attrs import frozen

from peerturn.handles.asynchronous import asynchronous
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines import asking, progress
from peerturn.machines.errors import Damaged, InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.fields import ID, SECONDS, Omissible, OneOf, Text
from peerturn.transports import fitting, leniency, mcp_descriptions, pages, parameters, replies
from peerturn.transports.ask import ask
from peerturn.transports.dispatcher import call, dispatch_async
from peerturn.transports.parameters import CONVERSATION_OPERATIONS, AnyOf, PageSize
from peerturn.transports.question import Question
from peerturn.transports.replies import Reply

_SOURCES = 100
_BESIDE_THE_RESULTS = 2_000
"""Bytes that `read_context` keeps for its agenda and sources."""


class Allowance(NamedTuple):
    """What a client lets one call have, with a margin."""

    reply_bytes: int
    seconds: float

    def wait(self, wanted: float | None) -> float:
        return self.seconds if wanted is None else min(wanted, self.seconds)


class Call(NamedTuple):
    runtime: Runtime
    requester: Requester
    allowance: Allowance
    tell: Callable[[str], Awaitable[object]]
    command: Sequence[str]


@frozen(field_transformer=codec.checked, eq=False, repr=False)
class _Collaboration:
    operation: Annotated[str, OneOf(*CONVERSATION_OPERATIONS)]
    parameters: Annotated[Mapping[str, Any], AnyOf("operation", CONVERSATION_OPERATIONS)]
    chat_url: Annotated[str | None, Omissible(Text(200)), "Only if you were given one"] = None


@frozen(field_transformer=codec.checked, eq=False, repr=False)
class _Look:
    cursor: Annotated[str | None, Omissible(pages.PAGE_CURSOR)] = None
    request_id: Annotated[str | None, Omissible(ID), "Only this request's results"] = None
    limit: PageSize = None
    wait_seconds: Annotated[float | None, Omissible(SECONDS)] = None
    sources_after: Annotated[str | None, Omissible(ID), "If more_sources, the last id"] = None


async def _ask(at: Call, question: Question) -> Reply:
    seconds, room = at.allowance.wait(question.wait_seconds), at.allowance.reply_bytes
    return await ask(
        at.runtime,
        at.requester,
        question,
        seconds=seconds,
        room=room,
        tell=at.tell,
        command=at.command,
    )


async def _collaborate(at: Call, asked: _Collaboration) -> Reply:
    sent = at.requester, asked.operation, asked.parameters
    if asked.chat_url:
        reply = await asyncio.to_thread(call, at.runtime.id, *sent, asked.chat_url)
    else:
        reply = await dispatch_async(*sent, at.command)
    if "recipients" in reply:
        return fitting.listing(reply, "recipients", at.allowance.reply_bytes)
    return fitting.shortened(reply, at.allowance.reply_bytes)


async def _read_context(at: Call, look: _Look) -> Reply:
    if look.wait_seconds and (awaited := await _awaited(at.requester, look)):
        with suppress(TimeoutError, Damaged):  # Either way, there is the rest to report.
            await at.requester.wait_any_async(awaited, timeout=at.allowance.wait(look.wait_seconds))
    return await _context(at.requester, look, at.allowance.reply_bytes)


async def _awaited(requester: Requester, look: _Look) -> list[str]:
    if look.request_id:
        return [look.request_id]
    items = (await asyncio.to_thread(requester.agenda, limit=100)).items
    if asking.has_news(
        item.stage for item in items if item.step != progress.REPLACE_DAMAGED_RESULT
    ):
        return []
    return [item.request_id for item in items if item.stage.in_flight]


@asynchronous
def _context(requester: Requester, look: _Look, room: int) -> Reply:
    returns = pages.page(
        requester,
        room - _BESIDE_THE_RESULTS,
        request_id=look.request_id,
        cursor=look.cursor,
        limit=look.limit or 20,
    )
    agenda = replies.agenda(requester.agenda())
    del agenda["ok"]
    agenda = fitting.listing(agenda, "items", (room - fitting.size(returns)) * 2 / 3)
    reply = replies.sources(requester.sources(limit=_SOURCES + 1, after=look.sources_after))
    sources = reply["sources"]
    reply |= {"sources": [], "more_sources": False, "peer_returns": returns, "agenda": agenda}
    kept = fitting.squeezed(sources[:_SOURCES], room - fitting.size(reply))
    return reply | {"sources": kept, "more_sources": len(kept) < len(sources)}


async def _consume(at: Call, asked: parameters.Consume) -> Reply:
    return await dispatch_async(at.requester, "consume", codec.unstructure(asked))


class Tool(NamedTuple):
    description: str
    arguments: type
    run: Callable[[Call, Any], Awaitable[Reply]]

    def parse(self, arguments: Mapping[str, Any]) -> object:
        return codec.structure(
            self.arguments, leniency.mend(self.arguments, arguments), "arguments"
        )


TOOLS = {
    "ask": Tool(mcp_descriptions.ASK, Question, _ask),
    "original_conversation_collaboration": Tool(
        mcp_descriptions.COLLABORATE, _Collaboration, _collaborate
    ),
    "read_context": Tool(mcp_descriptions.READ_CONTEXT, _Look, _read_context),
    "consume_peer_result": Tool(mcp_descriptions.CONSUME, parameters.Consume, _consume),
}


def named(name: str) -> Tool:
    if name not in TOOLS:
        raise InvalidInput(f"There is no tool {name!a:.60}. Use {' or '.join(TOOLS)}.")
    return TOOLS[name]
