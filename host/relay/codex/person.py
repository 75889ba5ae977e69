"""What the person does in one thread's UI: messages, steering, Esc and commands."""

import asyncio
from functools import partial

from attrs import define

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
# The UI takes no key, not even for a peer's approval, until `turn/start` is answered.
_ANSWER_SECONDS = 0.1
_AFTER_THE_PEER = "peerturn: A collaborator was ahead in the queue. Your message follows."
_WAIT = "A collaborator's Turn is running. Wait for it, or press Esc, and try again."


@define(eq=False)
class Message:
    start: Json
    """The parameters of the `turn/start` that sends it."""
    unanswered: Json | None = None
    """The UI's request, until it has been answered."""
    is_steer: bool = False
    """The UI believes that it is in the running turn."""


class Person:
    def __init__(self, wire: Wire, thread: Thread) -> None:
        self._wire = wire
        self.thread = thread
        self._session = thread.session
        self._waiting: dict[Message, asyncio.Task[str]] = {}
        thread.on_interrupted = self._give_back_steers

    @property
    def unsent(self) -> list[Message]:
        """The messages that wait, and that the UI believes it has sent."""
        return [each for each in self._waiting if not each.unanswered]

    def take(self, request: Json) -> None:
        method, thread = request["method"], self.thread
        if method == "turn/start":
            self.queue(message := Message(request["params"], unanswered=request))
            asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._promise, message)
        elif method == "turn/steer":
            self._steer(request)
        elif method == "turn/interrupt" and (thread.in_queued_turn or not thread.steerable):
            thread.escaped = not self._waiting
            self._wire.reply(request, {})
            self._wire.in_background(self._session.stop())
        elif method == "thread/shellCommand" and thread.in_peers_turn:
            self._wire.reply(request, {})
            self._session.submit(f"!{request['params']['command']}", partial(self._shell, request))
        elif method in _INTRUSIONS and thread.in_peers_turn:
            self._wire.reply(request, Refused(_WAIT))
            thread.notify(f"peerturn: {_WAIT}")  # The UI shows a refusal without its reason.
        else:
            self._wire.to_server(request)

    def queue(self, message: Message) -> None:
        task = self._session.submit(_words(message.start), partial(self._send, message))
        self._waiting[message] = task
        task.add_done_callback(lambda _: self._end(message))

    def _promise(self, message: Message) -> None:
        if message in self._waiting:
            self._answer(message, {"turn": shown.promised_turn()})
            if self.thread.in_peers_turn:
                self.thread.notify(_AFTER_THE_PEER)

    def _steer(self, request: Json) -> None:
        if self.thread.steerable and not self._waiting:
            self._wire.reply_later(request, self._steer_own_turn(request["params"]))
        else:
            start = dict(request["params"])
            self._wire.reply(request, {"turnId": start.pop("expectedTurnId")})
            self.queue(Message(start, is_steer=True))

    async def _steer_own_turn(self, steer: Json) -> Json:
        steered = await self._wire.call("turn/steer", steer)
        self._session.record(_words(steer))
        return steered

    async def _send(self, message: Message) -> str:
        del self._waiting[message]
        try:
            return await self.thread.send(message.start, partial(self._answer, message))
        except Refused as refusal:
            self._answer(message, refusal)
            raise

    def _end(self, message: Message) -> None:
        if self._waiting.pop(message, None):
            self._answer(message, Refused("This message was stopped before it was sent."))

    def _answer(self, message: Message, outcome: Json | Refused) -> None:
        request, message.unanswered = message.unanswered, None
        if request:
            self._wire.reply(request, outcome)
        elif isinstance(outcome, Refused):
            self.thread.show_unsent(message.start, str(outcome))

    async def _shell(self, request: Json) -> str:
        try:
            await self._wire.call(request["method"], request["params"])
        except Refused as refusal:
            self.thread.notify(str(refusal))
        return ""

    def _give_back_steers(self) -> None:
        """The UI sends them again, or returns them to the composer."""
        for message in [each for each in self._waiting if each.is_steer]:
            self._waiting.pop(message).cancel()


def _words(start: Json) -> str:
    """A message as the transcript has it. The UI names each attachment in the text."""
    return "\n".join(part["text"] for part in start["input"] if part["type"] == "text")
