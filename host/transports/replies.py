"""The JSON that a requester gets back."""

import shlex
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from peerturn.machines import progress
from peerturn.machines.errors import PeerturnError, QueueFull
from peerturn.machines.lifecycle.discovery import Discovery
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.records import (
    Agenda,
    AgendaItem,
    Cancellation,
    Receipt,
    RequestView,
    Result,
    Results,
    Turn,
)
from peerturn.machines.values.answer import is_tellable
from peerturn.machines.values.parties import Recipient

Reply = dict[str, Any]

CONTROL_SCHEMA_VERSION = "collaboration_request_control_v0"
COMMAND = ("peerturn",)
"""How a person runs peerturn, unless its store has to be named."""
_MOST_DAMAGED = 5


def failure(error: PeerturnError) -> Reply:
    kept = {"request_id": error.request_id} if isinstance(error, QueueFull) else {}
    return {"ok": False, "code": error.code, "error": str(error), **kept}


def how_to_allow(parent_request_id: str, command: Sequence[str]) -> str:
    peerturn = shlex.join(command)
    return (
        f"Only the owner of the conversation to be asked can allow this, in `{peerturn} panel` or "
        f"with `{peerturn} allow CONVERSATION {parent_request_id}`. An agent must not run either."
    )


def names(conversations: Iterable[tuple[str, str]]) -> str:
    """The first few session ids, each with its title."""
    return ", ".join(f"{name} ({title!r:.60})" for name, title in islice(conversations, 10))


def discover(found: Discovery, parent_request_id: str, command: Sequence[str]) -> Reply:
    step = f"{how_to_allow(parent_request_id, command)} Tell your user, then discover again."
    return {
        "ok": True,
        "recipients": [
            {"recipient": each.recipient.to_json(), "title": each.title}
            for each in found.recipients
        ],
        "unavailable": found.unavailable,
        "unavailable_reasons": list(found.unavailable_reasons),
        "next_step": None if found.recipients else step,
    }


def request(receipt: Receipt, recipient: Recipient) -> Reply:
    recovered = {"result_key": receipt.recovered_result_key, "request_revision": receipt.revision}
    return {
        "ok": True,
        "request_id": receipt.request_id,
        "recipient": recipient.to_json(),
        "revision": receipt.revision,
        "revision_digest": receipt.digest,
        "stage": receipt.stage,
        "turn_id": receipt.turn_key,
        "status": receipt.turn_state,
        "replayed": receipt.replayed,
        "goal_created": False,
        "recovered_result": recovered if receipt.recovered_result_key else None,
    }


def control(view: RequestView, *, replayed: bool = False, stopped: Turn | None = None) -> Reply:
    return {
        "ok": True,
        "request_control": {
            "schema_version": CONTROL_SCHEMA_VERSION,
            "request_id": view.request_id,
            "revision": view.revision,
            "revision_digest": view.digest,
            "brief": view.brief.to_json(),
            "reason": view.revisions[-1].reason,
            "stage": view.stage,
            "turn": view.turn and turn(view.turn),
            "blocked_by": view.blocked_by,
            "next_step": view.next_step,
            "assessment": view.result and _assessment(view.result),
            "control_state": "cancelled" if view.cancellation else "open",
            "cancellation": view.cancellation and _cancellation(view.cancellation),
        },
        "replayed": replayed,
        "turn_stop": stopped and turn(stopped),
    }


def read(results: Results, *, has_more: bool) -> Reply:
    next_cursor = results[-1].cursor if has_more else None
    returns = peer_returns(list(map(result, results)), next_cursor, results.damaged)
    return {"ok": True, "peer_returns": returns}


def peer_returns(items: list[Reply], next_cursor: str | None, damaged: Sequence[str]) -> Reply:
    page: Reply = {"items": items, "has_more": next_cursor is not None, "next_cursor": next_cursor}
    if damaged:
        page["damaged"] = {
            "count": len(damaged),
            "request_ids": list(damaged[:_MOST_DAMAGED]),
            "next_step": progress.AFTER_DAMAGE,
        }
    return page


def consume(result: Result) -> Reply:
    return {"ok": True, "request_id": result.request_id, "result_key": result.key, "consumed": True}


def agenda(outstanding: Agenda) -> Reply:
    return {
        "ok": True,
        "items": [_agenda_item(item) for item in outstanding.items],
        "omitted_count": outstanding.omitted_count,
        "scan_complete": outstanding.scan_complete,
        "unavailable_count": outstanding.unavailable_count,
    }


def sources(open_sources: Sequence[Source]) -> Reply:
    return {
        "ok": True,
        "sources": [
            {"parent_request_id": source.parent_request_id, "purpose": source.purpose}
            | ({"awaiting_grant": True} if source.waiting else {})
            for source in open_sources
        ],
    }


def turn(turn: Turn) -> dict[str, Any]:
    return {
        "turn_id": turn.key,
        "status": turn.state,
        "cause": turn.cause,
        "detail": turn.detail if is_tellable(turn.detail) else None,
        "request_revision": turn.revision,
    }


def _assessment(result: Result) -> dict[str, Any]:
    return {
        "decision": result.decision,
        "reason": result.reason,
        "assessed_at": _time(result.created_at),
    }


def _cancellation(cancellation: Cancellation) -> dict[str, Any]:
    return {
        "operation_id": cancellation.operation_id,
        "reason": cancellation.reason,
        "requested_at": _time(cancellation.requested_at),
    }


def result(result: Result) -> dict[str, Any]:
    return {
        "request_id": result.request_id,
        "result_key": result.key,
        "recipient": result.recipient.to_json(),
        "parent_request_id": result.parent_request_id,
        "brief": result.brief.to_json(),
        "request_revision": result.revision,
        "current_request_revision": result.current_revision,
        "current": result.current,
        "recovered": result.recovered,
        "decision": result.decision,
        "reason": result.reason,
        "text": result.text,
        "created_at": _time(result.created_at),
    }


def _agenda_item(item: AgendaItem) -> dict[str, Any]:
    return {
        "request_id": item.request_id,
        "recipient": item.recipient.to_json(),
        "purpose": item.purpose,
        "request_revision": item.request_revision,
        "corrected": item.corrected,
        "stage": item.stage,
        "step": item.step,
        "result_key": item.result_key,
        "next_step": item.next_step,
    }


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
