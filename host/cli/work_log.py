"""What `peerturn work` says as it goes."""

import logging
import shlex
import time
from collections.abc import Collection
from contextlib import suppress

import click

from peerturn.cli.identities import identified
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import NotFound, Pruned
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.records import Turn
from peerturn.render.text import harmless
from peerturn.render.words import TOLD_BY_DETAIL, Words, moment, short_turn

logger = logging.getLogger("peerturn")

_MESSAGE_WIDTH = 80
_QUIET_SECONDS = 60


class WorkLog:
    """Sends the `peerturn` logger to the terminal, with a line for each Turn's start and end."""

    def __init__(self, runtime: Runtime, typed_db: str | None) -> None:
        self._runtime = runtime
        self._peerturn = ["peerturn", "--db", typed_db] if typed_db else ["peerturn"]
        self._running: set[str] = set()
        logger.handlers = [TerminalLines()]
        logger.setLevel(logging.INFO)
        runtime.after_commit(self._say_turn)

    def say_pauses(self, executor: str | None, sessions: Collection[str]) -> None:
        named = map(self._runtime.conversation, sessions)
        for each, identity in identified(named if sessions else self._runtime.conversations()):
            if executor in (None, identity.executor):
                self._say_pause(each.session_id)

    def say_finishing(self) -> None:
        if count := len(self._running):
            turns = "1 running Turn" if count == 1 else f"{count} running Turns"
            them = "it" if count == 1 else "them"
            logger.info("Letting %s finish. A second Ctrl-C interrupts %s.", turns, them)

    def _say_turn(self, event: Event) -> None:
        if event.machine != "turn" or not (event.trigger == "start" or event.dest in TURN.final):
            return
        if event.trigger == "start":
            self._running.add(event.entity_id)
        else:
            self._running.discard(event.entity_id)
        with suppress(NotFound, Pruned):  # It has been erased.
            turn = self._runtime.turn(event.entity_id)
            note = _opening(turn) if event.trigger == "start" else _ending(turn)
            logger.info("%s  %s  %s  %s", turn.session_id, short_turn(turn.key), event.dest, note)
            if event.cause:
                self._say_pause(turn.session_id)

    def _say_pause(self, session_id: str) -> None:
        store = self._runtime._store
        with store.reading:  # Far cheaper than `status`, and this is asked of every conversation.
            pause = store.queues.pause(session_id)
        if pause.until and pause.holds(store.clock()):
            until, resume = moment(pause.until), shlex.join([*self._peerturn, "resume", session_id])
            logger.info("%s is paused until %s. To go on now: %s", session_id, until, resume)


def _opening(turn: Turn) -> str:
    return turn.message[:_MESSAGE_WIDTH] + "…" * (len(turn.message) > _MESSAGE_WIDTH)


def _ending(turn: Turn) -> str:
    if turn.cause is None:
        return turn.detail or ""
    why = Words("en").cause(turn.cause)
    return f"{why}: {turn.detail}" if turn.cause in TOLD_BY_DETAIL else why


class TerminalLines(logging.Handler):
    """One harmless line for each record: news on stdout, and trouble on stderr."""

    def __init__(self) -> None:
        super().__init__()
        self._warned_at: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        # The Turn's own line tells of the first, and the command's error of the second.
        if record.name in ("peerturn.executor", "peerturn.worker"):
            return
        text = record.getMessage().rstrip()
        if record.exc_info and (error := record.exc_info[1]) and str(error) not in text:
            text += f": {error!r}"
        if record.levelno > logging.INFO and self._is_repeat(text, record.created):
            return
        at = time.strftime("%H:%M:%S", time.localtime(record.created))
        with suppress(OSError):  # Nobody reads the log any more, but the Turns still matter.
            click.echo(f"{at}  {harmless(text)}", err=record.levelno > logging.INFO)

    def _is_repeat(self, text: str, now: float) -> bool:
        """A worker meets the same obstacle every second for as long as it lasts."""
        recent = {said: at for said, at in self._warned_at.items() if now - at < _QUIET_SECONDS}
        self._warned_at = {text: now} | recent
        return text in recent
