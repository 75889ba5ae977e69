"""What a host passes from Codex's SDK. Only this module imports it, which takes half a second."""

from functools import partial

from openai_codex import AsyncCodex, Codex, CodexConfig, JsonRpcError, TransportClosedError
from openai_codex.client import CodexClient
from openai_codex.models import UnknownNotification
from pydantic import RootModel

from peerturn.executors.codex.approvals import decline
from peerturn.executors.codex.errors import LinkLost
from peerturn.executors.codex.link import Link, in_background
from peerturn.executors.codex.own_server import Launch
from peerturn.executors.codex.protocol import Json

HostClient = Codex | AsyncCodex | CodexClient


def launch_of(config: CodexConfig) -> Launch:
    return Launch(
        program=config.codex_bin,
        overrides=tuple(config.config_overrides),
        whole_command=config.launch_args_override,
        cwd=config.cwd,
        extra_environment=config.env or {},
    )


def adopt(codex: HostClient) -> CodexClient:
    """Replaces the SDK's default handler, which approves everything and has no public switch.

    That goes for every thread, since a peer's Turn can start subagents on threads of their own.
    """
    if isinstance(codex, AsyncCodex):
        client = codex._client._sync
    else:
        client = codex._client if isinstance(codex, Codex) else codex
    if client._approval_handler == client._default_approval_handler:
        client._approval_handler = decline
    return client


class HostLink(Link):
    """The host's client, which stays open. It hears only the turn that it starts."""

    def __init__(self, client: CodexClient, timeout: float) -> None:
        super().__init__(timeout)
        self._client = client

    def close(self) -> None:
        return

    def _send(self, message: Json) -> None:
        in_background(partial(self._perform, message["id"], message["method"], message["params"]))

    def _perform(self, call_id: int, method: str, params: Json) -> None:
        try:
            if method == "turn/start":
                turn = self._client.turn_start(params["threadId"], params["input"], params).turn
                self._inbox.put({"id": call_id, "result": {"turn": {"id": turn.id}}})
                self._hear(turn.id)
            else:
                reply = self._client.request(method, params, response_model=RootModel[Json])
                self._inbox.put({"id": call_id, "result": reply.root})
        except JsonRpcError as error:
            self._inbox.put({"id": call_id, "error": {"message": error.message}})
        except (TransportClosedError, BrokenPipeError) as error:
            self._inbox.put(LinkLost(f"Codex has exited. {error}"))
        except Exception as error:
            self._inbox.put(LinkLost(f"The host's Codex client failed. {error}"))

    def _hear(self, turn_id: str) -> None:
        method = None
        try:
            while method != "turn/completed":
                heard = self._client.next_turn_notification(turn_id)
                method, payload = heard.method, heard.payload
                if isinstance(payload, UnknownNotification):
                    params = payload.params
                else:
                    params = payload.model_dump(mode="json", by_alias=True, warnings=False)
                self._inbox.put({"method": method, "params": params})
        finally:
            self._client.unregister_turn_notifications(turn_id)
