"""Routing between the editor and the agent. Whatever is not about a Turn passes unchanged."""

import asyncio
from functools import partial

from acp import AGENT_METHODS, PROTOCOL_VERSION, RequestError

from peerturn.relay.acp.guard import PERMISSION
from peerturn.relay.acp.pipe import Message, Pipe, dig
from peerturn.relay.acp.screen import UPDATE
from peerturn.relay.acp.tab import Tab
from peerturn.relay.acp.thread import Thread
from peerturn.relay.acp.veil import retitled
from peerturn.relay.store import LazyStore

_OPENS = [AGENT_METHODS[f"session_{name}"] for name in ("new", "fork")]
_REOPENS = [AGENT_METHODS[f"session_{name}"] for name in ("load", "resume")]
_CLOSES = [AGENT_METHODS[f"session_{name}"] for name in ("close", "delete")]
_LIST = AGENT_METHODS["session_list"]
_CANCEL_REQUEST = "$/cancel_request"


class Proxy:
    def __init__(self, editor: Pipe, agent: Pipe, store: LazyStore, agent_name: str) -> None:
        self._editor = editor
        self._agent = agent
        self._store = store
        self._agent_name = agent_name
        self._threads: dict[str, Thread] = {}
        """Also those that have no tab: not yet, or no longer."""
        self._tabs: dict[str, Tab] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._has_ended = False

    async def run(self) -> bool:
        """Relays until either side leaves, and says whether that was the agent."""
        hearing = [asyncio.create_task(hear()) for hear in (self._hear_editor, self._hear_agent)]
        try:
            ended, _ = await asyncio.wait(hearing, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
            return hearing[0] not in ended
        finally:
            hearing[0].cancel()
            self._close_tabs()
            await asyncio.gather(*self._closing)  # The agent is still heard, as its turns end.
            hearing[1].cancel()
            await self._store.close()

    async def _hear_editor(self) -> None:
        async for message in self._editor:
            await self._from_editor(message)
            await self._agent.drain()

    async def _hear_agent(self) -> None:
        try:
            async for message in self._agent:
                await self._from_agent(message)
                await self._editor.drain()
        finally:
            self._close_tabs()  # First, so that no queued Turn is spent on an agent that is gone.
            gone = RequestError(RequestError.internal_error().code, "The agent has exited.")
            while self._agent.awaited:
                request_id, then = self._agent.awaited.popitem()
                then(Message.of(id=request_id, error=gone.to_error_obj()))

    async def _from_editor(self, message: Message) -> None:
        method, tab = message.method, self._tabs.get(message.session_id)
        if not method:
            self._editor.awaited.pop(message.id, self._agent.send)(message)
        elif method == AGENT_METHODS["initialize"]:
            self._agent.call(_at_our_version(message), self._initialized)
        elif method in _OPENS:
            self._agent.call(message, partial(self._opened, message))
        elif method in _REOPENS:
            self._reopen(message, tab)
        elif method == _LIST:
            self._agent.call(message, self._listed)
        elif method == _CANCEL_REQUEST:
            wanted = message.params.get("requestId")
            if not any(each.withdraw(wanted) for each in self._tabs.values()):
                self._agent.send(message)
        elif not tab:
            self._agent.send(message)
        elif method in _CLOSES:
            self._close(message.session_id)
            self._agent.call(message, partial(self._closed, tab.thread))
        else:
            await tab.from_editor(message)

    async def _from_agent(self, message: Message) -> None:
        if not message.method:
            self._agent.awaited.pop(message.id, self._editor.send)(message)
        elif message.id is not None:
            self._request_from_agent(message)
        elif message.method == UPDATE:
            await self._update(message)
        else:
            self._editor.send(message)

    def _request_from_agent(self, request: Message) -> None:
        # One that names no session that is known here could come from any peer's Turn.
        owner = self._owner(request.session_id)
        asking = (each for each in self._threads.values() if not each.no_peer.is_set())
        for thread in [owner] if owner else asking:
            if thread.guard.forbids(request):
                return thread.decline(request)
        if request.method == PERMISSION and owner and (tab := self._tabs.get(owner.thread)):
            return tab.ask_permission(request)
        return self._editor.send(request)

    async def _update(self, message: Message) -> None:
        update = dig(message.params, dict, "update")
        if update.get("sessionUpdate") == "session_info_update" and retitled(update):
            message = Message.of(**message.body)
        elif tab := self._tabs.get(message.session_id):
            tab.take(update)
        if thread := self._threads.get(message.session_id):
            if await thread.hides(update):
                return
        elif parent := self._owner(message.session_id):
            parent.guard.take(update)
        self._editor.send(message)

    def _owner(self, session_id: str) -> Thread | None:
        """The open session with this id, or the one whose subagent has it."""
        parents = (each for each in self._threads.values() if session_id in each.guard.subagents)
        return self._threads.get(session_id) or next(parents, None)

    def _initialized(self, response: Message) -> None:
        self._agent_name = dig(response.result, str, "agentInfo", "name") or self._agent_name
        self._editor.send(response)

    def _listed(self, response: Message) -> None:
        mended = [retitled(each) for each in dig(response.result, list, "sessions")]
        self._editor.send(Message.of(**response.body) if any(mended) else response)

    def _reopen(self, request: Message, tab: Tab | None) -> None:
        if tab:
            tab.change(request, lambda response: self._settle(tab.thread, request, response))
        else:
            self._thread(request.session_id)  # Its history comes before the response.
            self._agent.call(request, partial(self._opened, request))

    def _opened(self, request: Message, response: Message) -> None:
        loaded = request.session_id if request.method in _REOPENS else ""
        session_id = loaded or dig(response.result, str, "sessionId")
        if session_id and not response.failed:
            thread = self._thread(session_id)
            self._settle(thread, request, response)
            self._open_tab(thread)
        self._editor.send(response)

    def _settle(self, thread: Thread, request: Message, response: Message) -> None:
        thread.replay.end()
        thread.opened(self._agent_name, request.params, response.result)

    def _thread(self, session_id: str) -> Thread:
        if session_id not in self._threads:
            self._threads[session_id] = Thread(session_id, self._editor, self._agent, self._store)
        return self._threads[session_id]

    def _close(self, session_id: str) -> None:
        """Its thread stays, to guard a peer's Turn that has yet to end."""
        self._closing.add(closing := self._tabs.pop(session_id).close())
        closing.add_done_callback(self._closing.discard)

    def _closed(self, thread: Thread, response: Message) -> None:
        if response.failed:
            self._open_tab(thread)
        self._editor.send(response)

    def _open_tab(self, thread: Thread) -> None:
        if thread.thread not in self._tabs and not self._has_ended:
            self._tabs[thread.thread] = Tab(thread, self._editor, self._agent, self._store)

    def _close_tabs(self) -> None:
        self._has_ended = True
        for session_id in list(self._tabs):
            self._close(session_id)


def _at_our_version(initialize: Message) -> Message:
    """A later version would have Turns and requests that are not understood here."""
    version = initialize.params.get("protocolVersion")
    if not isinstance(version, int) or version <= PROTOCOL_VERSION:
        return initialize
    params = initialize.params | {"protocolVersion": PROTOCOL_VERSION}
    return Message.of(**initialize.body | {"params": params})
