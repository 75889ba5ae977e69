"""One turn that the relay starts on the server."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from peerturn.executors.codex.protocol import Call, Json
from peerturn.executors.codex.watch import TurnWatch
from peerturn.handles.claim import Claim
from peerturn.relay.codex.wire import Refused, Wire

_RETRY_SECONDS = 0.02
_APPROVAL = "Codex is waiting for your answer in its UI."


class Turn:
    def __init__(self, wire: Wire, calls: Sequence[Call], *, is_peer: bool) -> None:
        self._wire = wire
        self._calls = calls
        self._changed = asyncio.Event()
        self._abandoned = False
        self.watch = TurnWatch(
            calls[-1].params["threadId"], is_peer=is_peer, in_parts=len(calls) > 1, attended=True
        )

    @property
    def is_over(self) -> bool:
        return self.watch.has_ended or self._abandoned

    async def start(self) -> Json:
        for call in self._calls:
            started = await self._wire.call(*call)
        self.watch.begin(started)
        self._changed.set()
        return started

    def see(self, message: Json) -> None:
        awaited_person = self.watch.awaits_person
        self.watch.see(message)
        if self.is_over or self.watch.awaits_person != awaited_person:
            self._changed.set()

    async def follow(self, claim: Claim | None) -> None:
        while not self.is_over:
            if claim and self.watch.awaits_person:
                async with claim.waiting(_APPROVAL):
                    while self.watch.awaits_person and not self.is_over:
                        await self._change()
            else:
                await self._change()

    async def interrupt(self) -> None:
        # Codex refuses, and forgets, an interrupt that comes before the turn is under way.
        while not self.is_over:
            if turn_id := self.watch.turn_id:
                with suppress(Refused):
                    which = {"threadId": self.watch.thread_id, "turnId": turn_id}
                    await self._wire.call("turn/interrupt", which)
                    return
            await asyncio.sleep(_RETRY_SECONDS)

    def abandon(self) -> None:
        """No more will be heard of it."""
        self._abandoned = True
        self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
