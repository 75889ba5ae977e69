"""Checked by mypy, and never run. An ignore that is not needed is an error too."""

from typing import assert_type

from peerturn import (
    Claim,
    Conversation,
    Event,
    Grant,
    Receipt,
    Recipient,
    Recovery,
    Requester,
    Results,
    Runtime,
    Turn,
    testing,
)


async def async_forms_return_what_the_plain_ones_do(
    runtime: Runtime, requester: Requester, recipient: Recipient
) -> None:
    conversation = await runtime.connect_async("session-1", testing.identity())
    assert_type(conversation, Conversation)
    assert_type(await conversation.revoke_async("parent-1"), Grant | None)
    assert_type(await requester.request_async("p", recipient, "op", testing.brief()), Receipt)
    assert_type(await requester.read_async(limit=1), Results)
    assert_type(await runtime.recover_async(), Recovery)
    if claim := await conversation.claim_async(wait=1):
        async with claim as held, claim.waiting("An approval"):
            assert_type(held, Claim)
            assert_type(await held.finish_async("Done"), Turn)


async def async_forms_refuse_what_the_plain_ones_do(
    runtime: Runtime, conversation: Conversation, claim: Claim
) -> None:
    await conversation.submit_async("Hello")  # type: ignore[call-arg]
    await conversation.submit_async("Hello", key="a", dta=1)  # type: ignore[call-arg]
    await conversation.submit_async("Hello", key=1)  # type: ignore[arg-type]
    await claim.finish_async(None)  # type: ignore[arg-type]
    await runtime.prune_async("yesterday")  # type: ignore[arg-type]
    conversation.disconnect_async()  # type: ignore[unused-coroutine]


def a_misspelt_word_in_an_event_is_caught(event: Event) -> list[bool]:
    return [
        event.machine == "turn",
        event.machine == "trun",  # type: ignore[comparison-overlap]
        event.trigger == "publish",
        event.trigger == "published",  # type: ignore[comparison-overlap]
        event.dest == "cancelled",
        event.dest == "canceled",  # type: ignore[comparison-overlap]
        event.cause == "outage",
        event.cause == "outtage",  # type: ignore[comparison-overlap]
        event.source == "queued",
        event.source == "qeued",  # type: ignore[comparison-overlap]
    ]
