"""One ACP session, as the agent runs it and the editor shows it."""

import asyncio
import re
from contextlib import suppress

from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.values.parties import Identity
from peerturn.relay.acp import guard
from peerturn.relay.acp.guard import Guard
from peerturn.relay.acp.pipe import Json, Message, OnResponse, Pipe
from peerturn.relay.acp.prompt import PROMPT, AgentFailed, Prompt
from peerturn.relay.acp.screen import Screen
from peerturn.relay.acp.settings import Settings
from peerturn.relay.acp.veil import REMINDER, Replay, Veil
from peerturn.relay.asked import Asked
from peerturn.relay.native import Native
from peerturn.relay.store import LazyStore
from peerturn.relay.words import declined
from peerturn.worker.executor import Interrupted


class Thread(Native):
    settings: Settings
    """Known once the agent has opened the session. Its history is played back before that."""

    def __init__(self, session_id: str, editor: Pipe, agent: Pipe, store: LazyStore) -> None:
        self.thread = session_id
        self._editor = editor
        self._agent = agent
        self._screen = Screen(editor, session_id)
        self.replay = Replay(self._screen, store)
        self.guard = Guard()
        self.prompt: Prompt | None = None
        self._veil: Veil | None = None
        """While a peer's Turn runs."""
        self.conclusions = 0
        self._declined = False
        self._why_cut: str | None = None
        self.no_peer = asyncio.Event()
        self.no_peer.set()

    def opened(self, agent: str, request: Json, result: Json) -> None:
        self.settings = Settings(agent, request, result)
        self.agent = re.split("[^a-z0-9]", agent.lower().rpartition("/")[2])[0]
        self.project = self.settings.project

    async def identify(self, runtime: Runtime, known: Identity | None) -> Identity:
        return self.settings.identity(self.thread)

    async def ask(self, claim: Claim, asked: Asked) -> str:
        self.replay.end()
        self._screen.label(asked.label)
        self._veil = veil = Veil(self._screen, asked)
        self.guard.is_up, self._declined, self._why_cut = True, False, None
        self.no_peer.clear()
        try:
            await self._prompt_for_peer(claim.model_input)
            if self._declined and not veil.has_answer:
                await self._prompt_for_peer(REMINDER)
        finally:
            self._veil = None
            self.no_peer.set()
        return veil.text

    async def conclude(self, words: str) -> None:
        self._screen.prose(words)
        self.conclusions += 1

    async def say(self, text: str) -> str:
        self._screen.owner(text)
        return await self._prompt_for_owner(self._request(text), lambda _: None)

    async def send(self, request: Message, conclusions_before: int) -> str:
        """Runs the person's own prompt, exactly as the editor sent it."""
        if self.conclusions > conclusions_before:  # One has come between it and its reply.
            self._screen.rule()
        return await self._prompt_for_owner(request, self._editor.send)

    async def interrupt(self) -> None:
        if self.prompt:
            self.prompt.cancel()

    def notify(self, words: str) -> None:
        self._screen.notice(words)

    def cut_peer(self, why: str) -> None:
        """Fails the peer's Turn, if one is running."""
        if self._veil and self.prompt:
            self._why_cut = why
            self.prompt.cancel()

    def decline(self, request: Message) -> None:
        self._declined = True
        self._agent.send(guard.refusal(request))
        self.notify(declined(guard.described(request)))

    async def hides(self, update: Json) -> bool:
        """Follows an update from the agent, and says whether the editor must not get it."""
        self.guard.take(update)
        if self.prompt:
            self.prompt.take(update)
        if self._veil:
            return self._veil.hides(update)
        if not self.prompt or self.prompt.response.done():
            return await self.replay.hides(update)
        if update.get("sessionUpdate") == "tool_call":
            self._screen.end_reply()
        elif update.get("sessionUpdate") == "agent_message_chunk":
            self._screen.begin_reply()
        return False

    async def _prompt_for_owner(self, request: Message, then: OnResponse) -> str:
        def ended(response: Message) -> None:
            self._screen.end_reply()
            then(response)

        self.replay.end()
        self.guard.is_up = False
        self.prompt = Prompt(self._agent, request, ended)
        try:
            return await self.prompt.reply()
        finally:
            self.prompt = None

    async def _prompt_for_peer(self, text: str) -> None:
        assert self._veil
        self.prompt = prompt = Prompt(self._agent, self._request(text), lambda _: None)
        was_cut = True
        try:
            with suppress(Interrupted):
                await prompt.reply()
                was_cut = False
        finally:
            self.prompt = None
        if self._why_cut:
            raise AgentFailed(self._why_cut)
        if prompt.cancelled and (was_cut or not self._veil.has_answer):
            raise Interrupted
        if was_cut and not self._declined:
            raise AgentFailed("The agent cancelled its turn.")

    def _request(self, text: str) -> Message:
        blocks = [{"type": "text", "text": text}]
        return self._agent.own_request(PROMPT, {"sessionId": self.thread, "prompt": blocks})
