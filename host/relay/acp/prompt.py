"""One `session/prompt` that is with the agent, and what its ending means."""

import asyncio

from acp import AGENT_METHODS, RequestError

from peerturn.relay.acp.pipe import Json, Message, OnResponse, Pipe, dig
from peerturn.worker.executor import Interrupted, Outage

PROMPT = AGENT_METHODS["session_prompt"]
CANCEL = AGENT_METHODS["session_cancel"]

_REPEAT_CANCEL_SECONDS = 1.0
_CANCELLED = -32800
_THIS_PROMPTS_FAULT = [
    make().code
    for make in (
        RequestError.invalid_request,
        RequestError.invalid_params,
        RequestError.resource_not_found,
    )
]


class AgentFailed(Exception):
    """The agent gave no answer, for a reason that need not hold for the next Turn."""


class Prompt:
    def __init__(self, agent: Pipe, request: Message, then: OnResponse) -> None:
        self._agent = agent
        self.request = request
        self._then = then
        self._chunks: list[str] = []
        self._provider_failed = False
        self.response: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self.cancelled = False
        agent.call(request, self._ended)

    def take(self, update: Json) -> None:
        # Codex's adapter gives a provider's error as the text of a turn that ends as usual.
        if dig(update, str, "_meta", "codex", "threadStatus", "type") == "systemError":
            self._provider_failed, self._chunks = True, []
        if update.get("sessionUpdate") == "agent_message_chunk":
            self._chunks.append(dig(update, str, "content", "text"))
        elif update.get("sessionUpdate") == "tool_call" and self._chunks[-1:] not in ([], ["\n\n"]):
            self._chunks.append("\n\n")

    def cancel(self) -> None:
        if not self.cancelled:
            self.cancelled = True
            self._send_cancel()

    async def reply(self) -> str:
        """All that the agent said, once it has ended its turn."""
        while not (await asyncio.wait([self.response], timeout=_REPEAT_CANCEL_SECONDS))[0]:
            if self.cancelled:  # An agent that was still setting up may have missed it.
                self._send_cancel()
        response, text = self.response.result(), "".join(self._chunks).strip()
        error = dig(response.body, dict, "error")
        was_cut = response.result.get("stopReason") == "cancelled"
        if was_cut or error.get("code") == _CANCELLED or (response.failed and self.cancelled):
            raise Interrupted(text)
        if response.failed:
            kind = AgentFailed if error.get("code") in _THIS_PROMPTS_FAULT else Outage
            raise kind(dig(error, str, "message") or "The agent gave an error with no message.")
        if self._provider_failed:
            raise Outage(text)
        return text

    def _ended(self, response: Message) -> None:
        self.response.set_result(response)
        self._then(response)

    def _send_cancel(self) -> None:
        self._agent.send(Message.of(method=CANCEL, params={"sessionId": self.request.session_id}))


def as_text(blocks: list[object]) -> str:
    """A prompt's content for the transcript, with a mention of whatever is not text."""
    return "\n".join(map(_mention, blocks))


def _mention(block: object) -> str:
    if (kind := dig(block, str, "type")) == "text":
        return dig(block, str, "text")
    name = dig(block, str, "name") or dig(block, str, "resource", "uri")
    return f"[{kind}: {name}]" if name else f"[{kind}]"
