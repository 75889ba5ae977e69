"""One open thread: the turns that run on it, and what the UI is shown of them."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from peerturn.executors.codex import identity, opening
from peerturn.executors.codex.protocol import Call, Json
from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError
from peerturn.machines.values.parties import Identity
from peerturn.relay.asked import Asked
from peerturn.relay.codex import shown
from peerturn.relay.codex.turn import Turn
from peerturn.relay.codex.wire import Refused, ServerGone, Wire
from peerturn.relay.native import Native, login_name
from peerturn.relay.session import Session
from peerturn.relay.store import LazyStore
from peerturn.worker.executor import Interrupted

_OTHER_TURN = "Codex is in a turn of its own, such as a review or a goal."
_RETRY_SECONDS = 0.1


class Thread(Native):
    agent = "codex"

    def __init__(self, wire: Wire, store: LazyStore, described: Json) -> None:
        self.thread, self.project = described["id"], described["cwd"]
        self._wire = wire
        self._described = described
        self._account: Json | None = None
        self._identified: tuple[Identity | None, dict[str, str], Identity] | None = None
        self._turn: Turn | None = None
        self._in_other_turn = False
        """Codex is in a turn that the relay did not start."""
        self._held: list[Json] | None = None
        """The server's messages, while it is not known what the UI should see of them."""
        self._peer: Asked | None = None
        """From a peer Turn's start to its conclusion."""
        self._peers_end: Json | None = None
        self._interrupted = False
        self.escaped = False
        """The person has pressed Esc in this peer's Turn, and has no message waiting."""
        self._has_left = False
        self.on_interrupted: Callable[[], None] = lambda: None
        """Called as the UI is told of an interrupt. It then takes back what it has steered."""
        self.session = Session(store, self, title=described.get("name") or "")
        self._set_other_turn(described["status"]["type"] == "active")

    @property
    def in_peers_turn(self) -> bool:
        return self._peer is not None

    @property
    def steerable(self) -> bool:
        """Whether a turn is under way that is the person's, or Codex's own."""
        is_begun = bool(self._turn and self._turn.watch.turn_id)
        return not self._peer and (is_begun or self._in_other_turn)

    @property
    def in_queued_turn(self) -> bool:
        """Whether a turn that came through the queue is under way."""
        return bool(self._turn or self._peer)

    def hear(self, message: Json) -> None:
        """Takes each of the server's messages about this thread."""
        if self._held is not None:
            self._held.append(message)
            return
        method, params = message["method"], message["params"]
        self._note(method, params)
        if turn := self._turn:
            turn.see(message)
        turn_id = params["turn"]["id"] if "turn" in params else params.get("turnId")
        is_ours = bool(turn and turn_id == turn.watch.turn_id)
        if not is_ours and method in ("turn/started", "turn/completed"):
            self._set_other_turn(method == "turn/started")
        elif method == "turn/completed":
            self._set_other_turn(False)  # A message can have joined it.
        if not (is_ours and self._peer):
            self._show([message])
        elif method == "turn/completed":
            self._peers_end, self._held = message, []
        else:
            self._show(shown.of_a_peers_turn(message, self._peer.label))

    def hear_of_account(self, message: Json) -> None:
        if self._turn:
            self._turn.see(message)
        if message["method"] == "account/updated":
            self._account = None
            self.session.refresh()

    def leave(self) -> asyncio.Task[None]:
        self._has_left = True
        return self.session.close()

    def show_unsent(self, start: Json, reason: str) -> None:
        is_idle = not (self.in_queued_turn or self._in_other_turn)
        self._show(shown.unsent(start, f"peerturn: {reason}", as_a_turn=is_idle))

    def lose_server(self) -> None:
        if self._turn:
            self._turn.abandon()

    async def send(self, start: Json, on_start: Callable[[Json], None]) -> str:
        """Runs what the person typed."""
        return await self._run([Call("turn/start", start)], on_start=on_start)

    async def identify(self, runtime: Runtime, known: Identity | None) -> Identity:
        if self._account is None:
            self._account = await self._wire.call("account/read", {})
        report = identity.report_of(self._described, self._account)
        if not (self._identified and self._identified[:2] == (known, report)):
            first = identity.first_identity(self._described, login_name())
            connected = known if known and known.executor == first.executor else first
            now = await asyncio.to_thread(identity.observed, runtime, connected, report)
            self._identified = (known, report, now)
        return self._identified[2]

    async def ask(self, claim: Claim, asked: Asked) -> str:
        self._interrupted = self.escaped = False
        config = await self._wire.call("config/read", {"cwd": self._described["cwd"]})
        calls = opening.opening_calls(claim, config["config"])
        while not self._interrupted:
            if not self._in_other_turn:
                self._peer = asked
                try:
                    return await self._run(calls, claim=claim)
                except Refused as refusal:
                    self._peer = None
                    if not opening.is_busy_refusal(str(refusal)):
                        raise
            await asyncio.sleep(_RETRY_SECONDS)
        raise Interrupted

    async def conclude(self, words: str) -> None:
        end, self._peers_end, self._peer = self._peers_end, None, None
        if end is None:
            self.notify(f"peerturn: {words}")
            return
        conclusion = shown.prose(words)
        turn = end["params"]["turn"] | {"items": [conclusion]}
        if turn["status"] == "interrupted" and self._interrupted and not self.escaped:
            turn["status"] = "completed"  # Or the UI would take back the messages that wait.
        self._show(shown.whole(conclusion, self.thread, turn["id"]))
        self._show([end | {"params": end["params"] | {"turn": turn}}])
        self._release()

    async def say(self, text: str) -> str:
        start = {"threadId": self.thread, "input": [{"type": "text", "text": text}]}
        return await self.send(start, lambda _: None)

    async def interrupt(self) -> None:
        self._interrupted = True
        if self._turn and self._has_left and not self._peer:
            self._turn.abandon()  # It goes on while they look at another thread.
        elif self._turn:
            self._wire.in_background(self._turn.interrupt())

    def notify(self, words: str) -> None:
        self._wire.to_ui(shown.notice(self.thread, words))

    async def _run(
        self,
        calls: Sequence[Call],
        *,
        claim: Claim | None = None,
        on_start: Callable[[Json], None] = lambda _: None,
    ) -> str:
        turn = self._turn = Turn(self._wire, calls, is_peer=claim is not None)
        self._held = []
        try:
            on_start(await turn.start())
            self._release()
            await _report(claim, turn)
            await turn.follow(claim)
        finally:
            turn.abandon()
            self._turn = None
            if not self._peers_end:
                self._release()
        if self._wire.is_broken and not turn.watch.has_ended:
            raise ServerGone
        await _report(claim, turn)
        if repair := turn.watch.repair:
            await self._wire.call(*repair)
        return turn.watch.reply()

    def _release(self) -> None:
        held, self._held = self._held or [], None
        for message in held:
            self.hear(message)

    def _note(self, method: str, params: Json) -> None:
        if method == "thread/name/updated":
            self.session.refresh(params.get("threadName") or "")
        elif method == "thread/settings/updated":
            now = {name: params["threadSettings"][name] for name in ("cwd", "modelProvider")}
            if (described := self._described | now) != self._described:
                self._described = described
                self.session.refresh()

    def _set_other_turn(self, running: bool) -> None:
        if running != self._in_other_turn:
            (self.session.hold if running else self.session.release)(_OTHER_TURN)
        self._in_other_turn = running

    def _show(self, messages: Iterable[Json]) -> None:
        for message in messages:
            is_end = message["method"] == "turn/completed"
            if is_end and message["params"]["turn"]["status"] == "interrupted":
                self.on_interrupted()
            self._wire.to_ui(message)


async def _report(claim: Claim | None, turn: Turn) -> None:
    with suppress(PeerturnError):  # The Turn matters more.
        if claim:
            await claim.report_async(turn.watch.report)
