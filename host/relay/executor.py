"""What a relay's worker runs: each Turn that the store starts takes its place in the line."""

import asyncio
import re
import secrets
from contextlib import suppress
from functools import partial

from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError
from peerturn.machines.values.parties import Identity
from peerturn.relay.asked import Asked
from peerturn.relay.line import Line, Place
from peerturn.relay.native import Native
from peerturn.relay.store import PATIENCE_SECONDS, LazyStore
from peerturn.worker.executor import AsyncExecutor, Interrupted, Occupied

_TYPED_KEY = re.compile("typed-[0-9a-f]{16}")
"""Matched whole, since a key that someone chose for a message of their own may begin alike."""
_LOOK_SECONDS = 0.01


def typed_key() -> str:
    """A key for a message that was typed into a relay."""
    return f"typed-{secrets.token_hex(8)}"


class IdentityChanged(Exception):
    """Between a peer Turn's start and its place in the line."""


class RelayExecutor(AsyncExecutor):
    def __init__(self, store: LazyStore, native: Native, line: Line) -> None:
        self._store = store
        self._native = native
        self._line = line
        self._claimed: dict[Claim, Place] = {}
        self.typed: dict[str, Place] = {}
        """The person's messages whose Turns have not started, by key. Some may have run."""

    async def observe(self, session_id: str) -> Identity:
        if obstacle := self._line.obstacle:
            raise Occupied(obstacle)
        return await self.observe_again(session_id)

    async def observe_again(self, session_id: str) -> Identity:
        runtime = await self._store.opened()
        known = await asyncio.to_thread(lambda: runtime.conversation(session_id).identity)
        return await self._native.identify(runtime, known)

    async def run(self, claim: Claim) -> str:
        self._line.report(None)
        place = self._claimed[claim] = self._place(claim)
        place.admitted.set()
        try:
            await asyncio.wait([place.task])
        finally:
            del self._claimed[claim]
        if place.task.cancelled() or (place.stopped and claim.request_id):
            raise Interrupted
        return place.task.result()

    async def interrupt(self, claim: Claim) -> None:
        if place := self._claimed.get(claim):
            await self._line.interrupt(place)

    def _place(self, claim: Claim) -> Place:
        key = claim.turn.key
        if claim.request_id:
            return Place(partial(self._ask_in_line, claim))
        if not _TYPED_KEY.fullmatch(key):
            return Place(partial(self._line.run, partial(self._native.say, claim.model_input)))
        if not (place := self.typed.pop(key, None)):
            # It was withdrawn, or typed into a relay that has gone, and which may have run it.
            place = Place.ended()
            place.task.cancel()
        return place

    async def _ask_in_line(self, claim: Claim, place: Place) -> str:
        found = Asked.find(claim.model_input)
        assert found
        runtime, asked = await self._store.opened(), await self._store.look_up(found)

        async def ask() -> str:
            if await self._native.identify(runtime, claim.identity) != claim.identity:
                raise IdentityChanged("The conversation changed before the model was asked.")
            if place.interrupted:
                raise Interrupted
            output = ""
            try:
                output = await self._native.ask(claim, asked)
            finally:
                self._line.then(asyncio.create_task(self._conclude(runtime, asked, output)))
            return output

        return await self._line.run(ask, place)

    async def _conclude(self, runtime: Runtime, asked: Asked, output: str) -> None:
        """Only the store knows whether the answer was delivered."""
        with suppress(PeerturnError, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not _has_ended(asked := await asyncio.to_thread(asked.looked_up, runtime)):
                    await asyncio.sleep(_LOOK_SECONDS)
        await self._native.conclude(asked.conclusion(output))


def _has_ended(asked: Asked) -> bool:
    return bool(asked.stored and asked.stored.turn and asked.stored.turn.ended_at)
