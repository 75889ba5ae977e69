"""A conversation's identity, by what Codex says of its thread and account."""

import logging
from typing import Any

from attrs import evolve

from peerturn.executors.codex.protocol import Json
from peerturn.handles.runtime import Runtime
from peerturn.machines.values.parties import Identity

logger = logging.getLogger("peerturn")


def report_of(thread: Json, account_reply: Json) -> dict[str, str]:
    """The fields of an `Identity` that Codex knows. `account_reply` is from `account/read`."""
    account = account_reply.get("account") or {"type": "no account"}
    operator = account.get("email") or account["type"]
    return {"provider": thread["modelProvider"], "operator": operator, "project": thread["cwd"]}


def first_identity(thread: Json, operator: str) -> Identity:
    """For a thread that was never connected."""
    return Identity(
        provider=thread["modelProvider"],
        operator=operator,
        audience="private",
        project=thread["cwd"],
        executor="codex",
        native_thread=thread["id"],
    )


def observed(runtime: Runtime, known: Identity, report: dict[str, str]) -> Identity:
    """The identity as it was connected, but for what Codex reports differently than at first."""
    # The host has its own words for these fields, so Codex is compared only with itself.
    first = runtime.first_report(known, report)
    changes: dict[str, Any] = {name: now for name, now in report.items() if now != first[name]}
    identity = evolve(known, **changes)
    if changes:
        runtime.first_report(identity, report)
        logger.warning(
            "The %s of the thread %s changed. Grants given before no longer apply.",
            " and ".join(changes),
            known.native_thread,
        )
    return identity
