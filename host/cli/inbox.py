"""`manager-inbox`: a requester's operations as commands that reply in JSON."""

import os
from typing import Any

import click

from peerturn.cli.asking import (
    explained,
    named_requester,
    print_json,
    requester_options,
    suggested_command,
)
from peerturn.cli.context import Options
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput, PeerturnError
from peerturn.transports import dispatcher, parameters
from peerturn.transports.callers import Caller, Named
from peerturn.transports.parameters import CONVERSATION_OPERATIONS, MAX_PARAMETERS_BYTES

# Each action's required options, then its other ones.
_ACTIONS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "original-conversation": (("conversation_operation", "conversation_file"), ("chat_url",)),
    "read": ((), ("request_id", "cursor", "limit", "chat_url")),
    "acknowledge-return": (("request_id",), ("result_key", "chat_url")),
    "agenda": ((), ("limit", "chat_url")),
    "sources": ((), ("chat_url",)),
    "whoami": ((), ()),
}
_ONLY_LOOK = ("discover", "agenda", "sources", "whoami")


@click.command("manager-inbox")
@click.argument("action", type=click.Choice(list(_ACTIONS)), metavar="ACTION")
@requester_options
@click.option("--conversation-operation", type=click.Choice(list(CONVERSATION_OPERATIONS)))
@click.option(
    "--conversation-file",
    type=click.Path(readable=False, allow_dash=True),
    help="The operation's parameters as JSON, or - for stdin. See `peerturn schema`.",
)
@click.option("--request-id", help="The request whose result to read or consume.")
@click.option("--result-key", help="The result to consume. By default, conclusion.")
@click.option("--cursor", help="The previous page's next_cursor.")
@click.option("--limit", type=int, help="The most to list. By default, 20.")
@click.option("--chat-url", help="Go through the local host at this URL. See `peerturn serve`.")
@click.pass_context
def manager_inbox(
    ctx: click.Context,
    /,
    action: str,
    goal_id: str | None,
    agent_id: str | None,
    goal_instance_id: str | None,
    **flags: Any,
) -> None:
    """Ask a conversation, and read what it returns.

    The reply is JSON on stdout. A failure is too, with exit status 1. ACTION is one of:

    \b
      original-conversation  Discover recipients, send a request, or control one.
      read                   List unconsumed results, and mark them read.
      acknowledge-return     Consume a result that was read.
      agenda                 List what is outstanding.
      sources                List your open sources.
      whoami                 Print the keys that identify you in an HTTP body.
    """
    options: Options = ctx.obj
    named = named_requester(goal_id, agent_id, goal_instance_id)
    flags = {name: value for name, value in flags.items() if value is not None}
    _check_flags(action, flags)
    chat_url = flags.pop("chat_url", None)
    try:
        operation, given = _operation(action, flags)
        writes = chat_url is None and operation not in _ONLY_LOOK
        with options.open("write" if writes or not named else "read") as runtime:
            requester = _requester(runtime, named, writes=writes)
            if operation == "whoami":
                reply = {"ok": True, "caller": parameters.caller(runtime.id, requester.ref)}
            else:
                command = suggested_command(options)
                reply = dispatcher.call(runtime.id, requester, operation, given, chat_url, command)
    except PeerturnError as error:
        reply = explained(error)
    print_json(reply)
    ctx.exit(0 if reply["ok"] else 1)


def _requester(runtime: Runtime, named: Named | None, *, writes: bool) -> Requester:
    if named is None:
        return Caller.of_command().requester(runtime)
    requester = named.find(runtime)
    if writes and (caller := Caller.of_agents_shell()):
        caller.link(runtime, requester)
    return requester


def _check_flags(action: str, flags: dict[str, Any]) -> None:
    required, optional = _ACTIONS[action]
    if missing := [name for name in required if name not in flags]:
        raise click.UsageError(f"{action} needs {_spelled(missing)}.")
    if foreign := [name for name in flags if name not in required + optional]:
        raise click.UsageError(f"{action} does not take {_spelled(foreign)}.")


def _spelled(names: list[str]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in names)


def _operation(action: str, flags: dict[str, Any]) -> tuple[str, object]:
    if action == "original-conversation":
        return flags["conversation_operation"], _load(flags["conversation_file"])
    return "consume" if action == "acknowledge-return" else action, flags


def _load(path: str) -> object:
    name = "Standard input" if path == "-" else f"The file {path}"
    try:
        with click.open_file(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_PARAMETERS_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    parameters.limit_size(name, len(data))
    return parameters.decode(data, name)
