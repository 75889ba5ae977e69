"""One open session: the person's messages and peers' requests, in one line.

A wire format calls `Session` with what the person does, and `Session` calls its `Native`.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from peerturn.handles.conversation import Conversation
from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.tables import SOURCE, TURN
from peerturn.machines.values.fields import HUMAN_INPUT, WHITESPACE
from peerturn.relay.executor import RelayExecutor, typed_key
from peerturn.relay.line import Line, Place, Send
from peerturn.relay.link import Link
from peerturn.relay.native import Native
from peerturn.relay.notices import Notices
from peerturn.relay.store import PATIENCE_SECONDS, LazyStore

logger = logging.getLogger("peerturn")


class Session:
    """Making one connects it in the background, and `close` disconnects it."""

    def __init__(self, store: LazyStore, native: Native, *, title: str = "") -> None:
        self._line = Line(native)
        self._link = Link(store, native, title, self._line.report)
        self._notices = Notices(store.command, native.notify)
        self._executor = RelayExecutor(store, native, self._line)
        self._link.write(self._notices.tell_of_grants)
        self._serving = asyncio.create_task(self._serve())

    @property
    def busy(self) -> bool:
        """Whether a message submitted now would wait behind something that is under way here."""
        return self._line.busy

    def submit(self, text: str, send: Send) -> asyncio.Task[str]:
        """Queues the person's message. `send` runs it when its place comes, and gives the reply.

        The task ends as `send` does. If it is cancelled instead, `send` was never called.
        """
        place = self._line.add_typed(send)
        self._enter(text, place)
        return place.task

    def record(self, text: str) -> None:
        """Adds to the transcript what the person has put into a running turn of their own."""
        self._enter(text, Place.ended())

    def withdraw(self) -> None:
        """Takes back the person's messages that have not begun."""
        self._line.withdraw()

    async def stop(self) -> None:
        """Stops the running Turn for its owner. A peer gets no answer, even if one comes."""
        await self._line.stop()

    def hold(self, reason: str) -> None:
        """Nothing begins until it is released: the agent is in a turn of its own, say."""
        self._line.hold(reason)

    def release(self, reason: str) -> None:
        """Ends one hold that was made for this reason."""
        self._line.release(reason)

    def refresh(self, title: str = "") -> None:
        """Call it when the identity may have changed, or with a new title."""
        self._link.refresh(title)
        self._link.write(self._notices.tell_of_grants)

    def close(self) -> asyncio.Task[None]:
        """Takes back what is waiting at once. The task disconnects, and interrupts what runs."""
        self.hold("The session is closing.")
        self.withdraw()
        for key in list(self._executor.typed):
            self._take_back(key)
        return asyncio.create_task(self._leave())

    async def _leave(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._link.flushed(), PATIENCE_SECONDS)
        self._serving.cancel()
        await asyncio.wait([self._serving])

    def _enter(self, text: str, place: Place) -> None:
        key = typed_key()
        self._executor.typed[key] = place
        self._link.write(lambda conversation: conversation.submit_async(_kept(text), key=key))
        place.task.add_done_callback(partial(self._ended, key))

    def _ended(self, key: str, task: asyncio.Task[str]) -> None:
        if task.cancelled():
            self._take_back(key)

    def _take_back(self, key: str) -> None:
        if self._executor.typed.pop(key, None):
            self._link.write(lambda conversation: conversation.stop_async(key))

    async def _hear(self, conversation: Conversation, event: Event | None) -> None:
        if event is None or event.machine == SOURCE.name:
            await self._notices.tell_of_sources(conversation)
        elif event.dest in TURN.final and event.entity_id in self._executor.typed:
            # Its owner has stopped it from elsewhere.
            await self._line.interrupt(self._executor.typed.pop(event.entity_id))

    async def _serve(self) -> None:
        try:
            async with (
                self._link.connected(self._executor) as conversation,
                asyncio.TaskGroup() as tasks,
            ):
                tasks.create_task(self._link.keep_writing(conversation))
                tasks.create_task(self._link.follow(partial(self._hear, conversation)))
        except PeerturnError as error:  # Whoever next finds its holder gone disconnects it.
            logger.warning("The conversation could not be disconnected. %s", error)
        except Exception as error:  # Whatever it is, the person can still talk.
            logger.exception("Peers can no longer be served")
            self._line.report(repr(error))


def _kept(text: str) -> str:
    """As much of a message as a transcript can hold. The agent gets it as it was sent."""
    kept = text[: HUMAN_INPUT.longest].encode(errors="replace").decode().replace("\0", "\ufffd")
    return kept if kept.strip(WHITESPACE) else "(no text)"
