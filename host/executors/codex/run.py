"""One Turn on a thread that has been resumed, from its first call to its reply."""

import logging
import math
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial

from peerturn.executors.codex.errors import CodexFailed, InATurn, LinkLost, Refused, ServerStopping
from peerturn.executors.codex.link import is_reply
from peerturn.executors.codex.opening import is_busy_refusal, opening_calls
from peerturn.executors.codex.protocol import Json
from peerturn.executors.codex.thread import NativeThread
from peerturn.executors.codex.watch import TurnWatch
from peerturn.handles.claim import Claim
from peerturn.machines.errors import Busy, StoreError
from peerturn.worker.executor import Interrupted, Outage

logger = logging.getLogger("peerturn")

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 2.0
_DISPATCH_SECONDS = 5.0


class EndUnheard(CodexFailed):
    """The shared server stops as soon as its last turn ends, and may not say that it has."""

    def __init__(self, report: Json) -> None:
        super().__init__("Codex's shared server stopped in mid-turn.")
        self.report = report


class Run:
    """`patience` is for how long Codex may go on trying a provider that it cannot reach."""

    def __init__(
        self, thread: NativeThread, claim: Claim, stop: threading.Event, patience: float
    ) -> None:
        self._thread, self._link = thread, thread.link
        self._claim, self._stop, self._patience = claim, stop, patience
        self._reported: Json = {}
        self._failing_since: float | None = None
        self._outage: Outage | None = None

    def reply(self, config: Json, *, may_ask: bool) -> str:
        """`may_ask` says that the model can question the person, which leaves no record."""
        try:
            watch = self._begin(config)
        except InATurn:
            self._finish_queued_messages()
            raise
        self._report(watch, may_ask)
        try:
            self._follow(watch)
        except ServerStopping:
            raise EndUnheard(self._reported) from None
        self._report(watch, may_ask)
        self._take_back_refused_brief(watch)
        try:
            return watch.reply()
        except Interrupted as interrupted:
            raise self._outage or interrupted from None
        finally:
            self._finish_queued_messages()

    def _begin(self, config: Json) -> TurnWatch:
        *earlier, start = opening_calls(self._claim, config)
        watch = TurnWatch(
            self._thread.id,
            is_peer=self._claim.response_schema is not None,
            in_parts=bool(earlier),
            attended=self._link.is_attended,
        )
        try:
            for call in earlier:
                self._link.call(*call)
            watch.begin(self._link.call(*start))
        except ServerStopping:
            if self._link.is_lost:  # It may have begun the turn, so that must not be tried again.
                raise CodexFailed("Codex's shared server stopped as the turn began.") from None
            raise
        except Refused as error:
            if is_busy_refusal(str(error)):
                raise InATurn from None
            raise
        return watch

    def _report(self, watch: TurnWatch, may_ask: bool) -> None:
        if (report := watch.report | {"may_ask": may_ask}) != self._reported:
            self._reported = report
            with suppress(Busy, StoreError):  # The model is at work, and its answer matters more.
                self._claim.report(report)

    def _follow(self, watch: TurnWatch) -> None:
        """Until the turn ends or becomes the person's, whose turn is not ours to interrupt."""
        interrupt: int | None = None
        is_waiting, deadline = False, math.inf
        with ExitStack() as waiting:
            while not (watch.has_ended or watch.is_taken_over or time.monotonic() > deadline):
                if (self._stop.is_set() or self._outage) and interrupt is None:
                    turn = {"threadId": watch.thread_id, "turnId": watch.turn_id}
                    interrupt = self._link.post("turn/interrupt", turn)
                    if self._link.is_ours:  # Closing it ends the turn for certain.
                        deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
                message = self._link.next_message(_TICK_SECONDS)
                watch.see(message)
                # Codex refuses, and forgets, an interrupt that comes before the turn is under way.
                if is_reply(message, interrupt) and "error" in message:
                    interrupt = None
                    time.sleep(_TICK_SECONDS)
                self._notice_retries(watch, message)
                if watch.awaits_person and not is_waiting:
                    waiting.enter_context(self._claim.waiting(_awaited(watch.thread_id)))
                elif is_waiting and not watch.awaits_person:
                    waiting.close()
                is_waiting = watch.awaits_person

    def _notice_retries(self, watch: TurnWatch, message: Json) -> None:
        """Left alone, Codex would try an unreachable provider for ever."""
        if not watch.retrying:
            self._failing_since = None
        elif message.get("method") == "error":
            logger.warning("%s: %s", self._claim.session_id, watch.retrying)
            self._failing_since = self._failing_since or time.monotonic()
            if time.monotonic() - self._failing_since >= self._patience:
                self._outage = Outage(f"Codex cannot reach the provider. {watch.retrying}")

    def _take_back_refused_brief(self, watch: TurnWatch) -> None:
        try:
            repair = watch.repair
            if repair and (last := self._thread.last_turn()) and last["id"] == watch.turn_id:
                self._link.call(*repair)
        except CodexFailed as error:
            logger.warning("A brief that the provider refused stays in the thread: %s", error)

    def _finish_queued_messages(self) -> None:
        """Our own Codex begins what the person gave `codex queue` meanwhile, so it must end it."""
        hears = partial(self._link.hears, thread_id=self._thread.id)
        with suppress(LinkLost):  # The reply that is in hand still counts.
            while self._link.is_ours and not self._stop.is_set() and self._has_more_to_run():
                if not hears("turn/started", seconds=_DISPATCH_SECONDS):
                    return
                while not (hears("turn/completed", seconds=_TICK_SECONDS) or self._stop.is_set()):
                    pass

    def _has_more_to_run(self) -> bool:
        """A message leaves the queue a moment before its turn shows."""
        return self._thread.has_queued_messages() or self._link.has_unread("thread/queue/changed")


def _awaited(thread_id: str) -> str:
    return f"Codex is asking you something. Answer it there, or in `codex resume {thread_id}`."
