"""One open session's conversation in the store: connecting it, and writing to it in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import PurePath
from typing import TypeVar

from peerturn.handles.conversation import Conversation
from peerturn.machines.errors import Busy, PeerturnError, StoreError
from peerturn.machines.lifecycle.events import Event
from peerturn.relay.naming import conversation_on
from peerturn.relay.native import Native
from peerturn.relay.store import LazyStore
from peerturn.render.text import harmless
from peerturn.worker.executor import AsyncExecutor
from peerturn.worker.workers import AsyncWorker

logger = logging.getLogger("peerturn")

_RETRY_SECONDS = 1.0
_TITLE_WIDTH = 100

Outcome = TypeVar("Outcome")
Write = Callable[[Conversation], Awaitable[object]]


class Link:
    """Nobody waits for it. What the store cannot take now it takes later, in the same order."""

    def __init__(
        self, store: LazyStore, native: Native, title: str, report: Callable[[str | None], None]
    ) -> None:
        self._store = store
        self._native = native
        self._title = title
        self._report = report
        """Is told why the store cannot be used, and `None` once it can again."""
        self._writes: asyncio.Queue[Write] = asyncio.Queue()

    def write(self, write: Write) -> None:
        self._writes.put_nowait(write)

    def refresh(self, title: str = "") -> None:
        """Records the identity that the session has now, and a new title."""
        self._title = title or self._title
        self.write(self._refresh)

    async def flushed(self) -> None:
        await self._writes.join()

    @asynccontextmanager
    async def connected(self, executor: AsyncExecutor) -> AsyncIterator[Conversation]:
        """Inside, the conversation is connected, and served by `executor` alone."""
        async with self._store.reservation(self._native.thread), AsyncExitStack() as serving:
            connect = partial(self._connect, executor, serving)
            yield await self._insist(connect, PeerturnError)

    async def keep_writing(self, conversation: Conversation) -> None:
        while True:
            write = await self._writes.get()
            try:
                await self._insist(partial(write, conversation), Busy, StoreError)
            except PeerturnError as error:
                logger.warning("%s: %s", conversation.session_id, error)
            self._writes.task_done()

    async def follow(self, hear: Callable[[Event | None], Awaitable[None]]) -> None:
        """`hear` gets each event from now on, and `None` wherever some may have been missed."""
        runtime = await self._store.opened()
        while True:
            with suppress(PeerturnError):
                latest = await asyncio.to_thread(runtime.latest_events, 1)
                await hear(None)
                async for event in runtime.follow_async(latest[0].seq if latest else None):
                    await hear(event)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _connect(self, executor: AsyncExecutor, serving: AsyncExitStack) -> Conversation:
        runtime, native = await self._store.opened(), self._native
        session_id, known = await asyncio.to_thread(
            conversation_on, runtime, native.agent, native.project, native.thread
        )
        identity = await native.identify(runtime, known)
        await runtime.add_executor_async(identity.executor)
        async with AsyncExitStack() as attempt:
            # Reserved first, so that no other worker takes a Turn that was waiting.
            await attempt.enter_async_context(
                AsyncWorker(runtime, executor, sessions=[session_id], exclusive=True)
            )
            title = _title(self._title or ("" if known else _default_title(native)))
            conversation = await runtime.connect_async(
                session_id, identity, title=title, replace=True
            )
            serving.push_async_exit(attempt.pop_all())
        serving.push_async_callback(conversation.disconnect_async)
        return conversation

    async def _refresh(self, conversation: Conversation) -> None:
        runtime = await self._store.opened()
        was, connected = await asyncio.to_thread(
            lambda: (conversation.identity, conversation.connected)
        )
        if connected:  # Otherwise its owner has disconnected it, and that stands.
            identity = await self._native.identify(runtime, was)
            await runtime.connect_async(
                conversation.session_id, identity, title=_title(self._title)
            )

    async def _insist(
        self, attempt: Callable[[], Awaitable[Outcome]], *passing: type[PeerturnError]
    ) -> Outcome:
        troubled = False
        while True:
            try:
                outcome = await attempt()
            except passing as error:
                troubled = True
                self._report(str(error))
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                if troubled:
                    self._report(None)
                return outcome


def _default_title(native: Native) -> str:
    return f"{native.agent} in {PurePath(native.project).name}"


def _title(text: str) -> str:
    return harmless(text)[:_TITLE_WIDTH]
