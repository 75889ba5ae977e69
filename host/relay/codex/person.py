"""What the person does in one thread's UI: messages, steering, Esc and commands."""

import asyncio
from functools import partial

from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.protocol import Json
from peerturn.relay.codex import shown
from peerturn.relay.codex.thread import Thread
from peerturn.relay.codex.wire import Refused, Wire

# Each would put the person's words into a peer's turn, or replace that turn.
_INTRUSIONS = {
    "review/start",
    "thread/compact/start",
    "thread/goal/set",
    "thread/inject_items",
    "thread/realtime/start",
    "thread/revert",
}
_WAIT = "A collaborator's Turn is running. Wait for it, or press Esc, and try again."


class Person:
    def __init__(self, wire: Wire, thread: Thread) -> None:
        self._wire = wire
        self.thread = thread
        self._session = thread.session
        self._waiting: dict[object, asyncio.Task[str]] = {}
        """Messages that have not been sent, by the id of the UI's request."""
        self._steered: set[object] = set()
        """Those of them that the UI believes it has steered into the running turn."""
        thread.on_interrupted = self._give_back_steers

    def take(self, request: Json) -> None:
        method, thread = request["method"], self.thread
        if method == "turn/start":
            self._start(request)
        elif method == "turn/steer":
            self._steer(request)
        elif method == "turn/interrupt" and (thread.in_own_turn or not thread.steerable):
            thread.escaped = not self._waiting
            self._wire.reply(request, {})
            self._wire.in_background(self._session.stop())
        elif method == "thread/shellCommand" and thread.in_peers_turn:
            self._wire.reply(request, {})
            self._session.submit(f"!{request['params']['command']}", partial(self._shell, request))
        elif method in _INTRUSIONS and thread.in_peers_turn:
            self._wire.reply(request, Refused(_WAIT))
        else:
            self._wire.to_server(request)

    def _start(self, request: Json) -> None:
        if is_promised := self._session.busy:
            self._wire.reply(request, {"turn": shown.promised_turn()})
        self._queue(request, request["params"], is_promised=is_promised)

    def _steer(self, request: Json) -> None:
        start = dict(request["params"])
        expected = start.pop("expectedTurnId")
        if self.thread.steerable and not self._waiting:
            self._wire.reply_later(request, self._steer_own_turn(request["params"]))
        else:
            self._wire.reply(request, {"turnId": expected})
            self._steered.add(request["id"])
            self._queue(request, start, is_promised=True)

    async def _steer_own_turn(self, steer: Json) -> Json:
        steered = await self._wire.call("turn/steer", steer)
        self._session.record(_words(steer))
        return steered

    def _queue(self, request: Json, start: Json, *, is_promised: bool) -> None:
        def answer(outcome: Json | Refused) -> None:
            if not is_promised:
                self._wire.reply(request, outcome)
            elif isinstance(outcome, Refused):
                self.thread.show(shown.unsent(start, str(outcome)))

        async def send() -> str:
            del self._waiting[request["id"]]
            self._steered.discard(request["id"])
            try:
                return await self.thread.send(start, answer)
            except Refused as refusal:
                answer(refusal)
                raise CodexFailed(str(refusal)) from None

        def end(task: asyncio.Task[str]) -> None:
            if self._waiting.pop(request["id"], None):
                self._steered.discard(request["id"])
                answer(Refused("This message was stopped before it was sent."))

        task = self._waiting[request["id"]] = self._session.submit(_words(start), send)
        task.add_done_callback(end)

    async def _shell(self, request: Json) -> str:
        try:
            await self._wire.call(request["method"], request["params"])
        except Refused as refusal:
            self.thread.notify(str(refusal))
        return ""

    def _give_back_steers(self) -> None:
        """The UI sends them again, or returns them to the composer."""
        while self._steered:
            self._waiting.pop(self._steered.pop()).cancel()


def _words(start: Json) -> str:
    """A message as the transcript has it. The UI names each attachment in the text."""
    texts = (part["text"] for part in start["input"] if part["type"] == "text")
    return "\n".join(texts)
