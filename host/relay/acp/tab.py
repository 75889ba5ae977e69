"""One session that the editor has open: what each message about it does."""

import asyncio
from functools import partial

from acp import AGENT_METHODS

from peerturn.relay.acp.pipe import Json, Message, OnResponse, Pipe, dig
from peerturn.relay.acp.prompt import CANCEL, PROMPT, as_text
from peerturn.relay.acp.thread import Thread
from peerturn.relay.session import Session
from peerturn.relay.store import LazyStore

_SET_MODE = AGENT_METHODS["session_set_mode"]
_SET_OPTION = AGENT_METHODS["session_set_config_option"]
_ONE_OFF = ("allow_once", "reject_once", "reject_always")

_CHANGING = "The session's settings are being changed."
_CHANGED = "The session's settings changed in mid-Turn."
_OWNER_WAITS = "A request of the editor's is waiting."


class Tab:
    """The person's prompts join the line. Nothing else of theirs may reach a peer's Turn."""

    def __init__(self, thread: Thread, editor: Pipe, agent: Pipe, store: LazyStore) -> None:
        self.thread = thread
        self._editor = editor
        self._agent = agent
        self._session = Session(store, thread)
        self._waiting: dict[object, asyncio.Task[str]] = {}
        """The person's prompts that have not gone to the agent, by id."""
        self._put_off: set[asyncio.Task[None]] = set()

    async def from_editor(self, message: Message) -> None:
        settings = self.thread.settings
        if message.method == PROMPT and message.id is not None:
            self._queue(message)
        elif message.method == CANCEL:
            await self._cancel(message)
        elif message.method == _SET_MODE:
            mode = dig(message.params, str, "modeId")
            self.change(message, lambda _: settings.set_mode(mode))
        elif message.method == _SET_OPTION and not settings.is_harmless(
            dig(message.params, str, "configId")
        ):
            self.change(message, lambda response: settings.set_options(response.result))
        elif message.method.startswith("_"):  # An extension, such as steering, may carry words.
            self._after_peer(message)
        else:
            self._agent.send(message)

    def change(self, request: Message, apply: OnResponse) -> None:
        """Passes on what may widen the session. No peer's Turn runs until its effect is known."""

        def changed(response: Message) -> None:
            if not response.failed:
                apply(response)
                self._session.refresh()
            self._session.release(_CHANGING)
            self._editor.send(response)

        self._session.hold(_CHANGING)
        self._agent.awaited[request.id] = changed
        self.thread.cut_peer(_CHANGED)
        self._after_peer(request)

    def ask_permission(self, request: Message) -> None:
        """The person's answer can widen the session, and can come once a peer's Turn has begun."""
        options = dig(request.params, list, "options")
        kinds = {dig(each, str, "optionId"): dig(each, str, "kind") for each in options}
        switches_mode = dig(request.params, str, "toolCall", "kind") == "switch_mode"

        def answered(response: Message) -> None:
            chosen = dig(response.result, str, "outcome", "optionId")
            is_standing = chosen and kinds.get(chosen) not in _ONE_OFF
            if is_standing:
                self.thread.settings.allow_always(request.line)
                self._session.refresh()
            if is_standing or (chosen and switches_mode):
                self.thread.cut_peer(_CHANGED)
            self._agent.send(response)

        self._editor.call(request, answered)

    def take(self, update: Json) -> None:
        if self.thread.settings.take(update):
            self.thread.cut_peer(_CHANGED)
            self._session.refresh()
        if update.get("sessionUpdate") == "session_info_update" and update.get("title"):
            self._session.refresh(dig(update, str, "title"))

    def withdraw(self, request_id: object) -> bool:
        """Takes back one prompt, if it is still waiting here."""
        return isinstance(request_id, str | int) and bool(
            (task := self._waiting.get(request_id)) and task.cancel()
        )

    def close(self) -> asyncio.Task[None]:
        return self._session.close()

    def _queue(self, request: Message) -> None:
        conclusions = self.thread.conclusions

        async def send() -> str:
            del self._waiting[request.id]
            return await self.thread.send(request, conclusions)

        task = self._session.submit(as_text(dig(request.params, list, "prompt")), send)
        task.add_done_callback(partial(self._ended, request))
        self._waiting[request.id] = task

    def _ended(self, request: Message, task: asyncio.Task[str]) -> None:
        if task.cancelled():
            self._waiting.pop(request.id, None)
            self._editor.send(request.reply(result={"stopReason": "cancelled"}))

    async def _cancel(self, message: Message) -> None:
        """It stops a peer's Turn too. Many editors offer no other way to."""
        if self.thread.prompt:
            self.thread.prompt.cancelled = True
        self._agent.send(message)
        self._session.withdraw()
        await self._session.stop()

    def _after_peer(self, message: Message) -> None:
        async def put_off() -> None:
            await self.thread.no_peer.wait()
            self._agent.send(message)
            self._session.release(_OWNER_WAITS)

        if self.thread.no_peer.is_set() and not self._put_off:
            self._agent.send(message)
        else:
            self._session.hold(_OWNER_WAITS)
            self._put_off.add(task := asyncio.create_task(put_off()))
            task.add_done_callback(self._put_off.discard)
