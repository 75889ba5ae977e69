"""The client that the executor talks through: its own or the host's."""

import logging
import os
import sys
from dataclasses import replace

from codex_cli_bin import bundled_codex_path, bundled_path_dir  # type: ignore[import-untyped]
from openai_codex import AsyncCodex, Codex, CodexConfig
from openai_codex.client import CodexClient
from openai_codex.models import JsonObject

logger = logging.getLogger("peerturn")

HostClient = Codex | AsyncCodex | CodexClient

_IN_A_NEW_SESSION = "import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"

_REFUSALS: dict[str, JsonObject] = {
    "item/commandExecution/requestApproval": {"decision": "decline"},
    "item/fileChange/requestApproval": {"decision": "decline"},
    "item/permissions/requestApproval": {"permissions": {}},
    "item/tool/requestUserInput": {"answers": {}},
    "mcpServer/elicitation/request": {"action": "decline"},
}


def own_client(config: CodexConfig) -> CodexClient:
    """A client whose Codex a terminal's Ctrl-C does not reach, as it would if the SDK launched it.

    Codex would die on the spot, and leave the commands that it was running behind.
    """
    command, env = config.launch_args_override, dict(config.env or {})
    if command is None:
        overrides = [word for each in config.config_overrides for word in ("--config", each)]
        program = config.codex_bin or str(bundled_codex_path())
        command = (program, *overrides, "app-server", "--listen", "stdio://")
        if config.codex_bin is None and (tools := bundled_path_dir()):
            env["PATH"] = os.pathsep.join([str(tools), *os.get_exec_path(os.environ | env)])
    detached = (sys.executable, "-I", "-S", "-c", _IN_A_NEW_SESSION, *command)
    return CodexClient(replace(config, launch_args_override=detached, env=env), _decline)


def adopt(codex: HostClient) -> CodexClient:
    """Replaces the SDK's default handler, which approves everything and has no public switch.

    That goes for every thread, since a peer's Turn can start subagents on threads of their own.
    """
    if isinstance(codex, AsyncCodex):
        client = codex._client._sync
    else:
        client = codex._client if isinstance(codex, Codex) else codex
    if client._approval_handler == client._default_approval_handler:
        client._approval_handler = _decline
    return client


def _decline(method: str, _: JsonObject | None) -> JsonObject:
    logger.info("Codex asked for an answer from a person (%s), and was declined.", method)
    return _REFUSALS.get(method, {})
