"""What the requester's commands share: who asks, and how JSON is printed."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from peerturn.cli.arguments import command_from_elsewhere
from peerturn.cli.context import Options
from peerturn.machines.errors import PeerturnError, StoreError
from peerturn.transports import replies
from peerturn.transports.callers import Named
from peerturn.transports.replies import Reply

Command = TypeVar("Command", bound=Callable[..., Any])

_CODEX_SHELL = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID")
_USE_MCP = (
    "Codex's sandbox keeps commands from the store, but not MCP tools. Use the tool `ask`, or have "
    "your user add it: codex mcp add peerturn -- peerturn mcp"
)


def requester_options(command: Command) -> Command:
    """The options that `Runtime.requester` takes."""
    options = [
        click.option("--goal-id", help="The Goal that you work in. By default, this conversation."),
        click.option("--agent-id", help="Your Agent in that Goal."),
        click.option("--goal-instance-id", help="A lifetime of the Goal. By default, your latest."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def named_requester(
    goal_id: str | None, agent_id: str | None, goal_instance_id: str | None
) -> Named | None:
    if goal_id is not None and agent_id is not None:
        return Named(goal_id, agent_id, goal_instance_id)
    if (goal_id, agent_id, goal_instance_id) != (None, None, None):
        raise click.UsageError("Give both --goal-id and --agent-id, or name no requester at all.")
    return None


def suggested_command(options: Options) -> tuple[str, ...]:
    """What a reply suggests may be run from elsewhere, once the program that asked has ended."""
    return command_from_elsewhere(options) if options.db_was_typed else replies.COMMAND


def explained(error: PeerturnError) -> Reply:
    """A failure's reply. In Codex's shell, a store that is out of reach has a likely cause."""
    reply = replies.failure(error)
    if isinstance(error, StoreError) and any(map(os.getenv, _CODEX_SHELL)):
        reply["error"] = f"{_USE_MCP}. Outside a sandbox, this applies: {error}"
    return reply


def print_json(value: object) -> None:
    """Prints UTF-8 whatever the locale, and escapes what a terminal would obey or hide."""
    lines = json.dumps(value, ensure_ascii=False, indent=2).split("\n")
    text = "\n".join(line if line.isprintable() else _escaped(line) for line in lines)
    click.echo(text.encode())


def _escaped(line: str) -> str:
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in line)
