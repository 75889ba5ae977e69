"""One Turn's way through a worker, as a script that does no waiting of its own.

The script yields each step and is sent its outcome. That leaves the scheduler free to call an
executor on a thread or a loop, and to put many Turns' writes in one commit.
"""

import logging
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

from peerturn.handles.claim import Claim
from peerturn.machines.lifecycle.tables import TURN, Cause
from peerturn.machines.records import Turn
from peerturn.machines.values.fields import wrong_type
from peerturn.machines.values.parties import Identity, require_identity
from peerturn.persistence.store import Store
from peerturn.worker.executor import Occupied
from peerturn.writes import parties, turns
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")


class Observe(NamedTuple):
    session_id: str
    again: bool


class Run(NamedTuple):
    claim: Claim


class Write(NamedTuple):
    """Its outcome is sent only once it is committed."""

    perform: Callable[[], Any]
    last: bool = False
    """It ends the Turn, so the next may start in the same commit."""


Step = Observe | Run | Write
Script = Generator[Step, Any, Turn | None]


def serve(
    holder: Holder, session_id: str, executor: str | None, may_start: Callable[[], bool]
) -> Script:
    """Runs a conversation's next Turn and returns it as it ended, or `None` if none can start."""
    store = holder.store
    identity, failure = yield from _observe(session_id)
    if isinstance(failure, Occupied):
        return None

    def start() -> turns.Started | None:
        _record(store, session_id, identity)
        # The conversation may have changed hands since it was offered.
        if not may_start() or not store.conversations.uses(session_id, executor):
            return None
        # Unverified, a peer's input waits. A person's needs no check, and must not wait for it.
        return _start(store, session_id, humans_only=failure is not None)

    started = yield Write(start)
    if started is None:
        return None
    key, text = started.entry.key, None
    try:
        text, failure = yield from _run(Claim(holder, started))
        if text is not None:
            save = partial(turns.save_output, store, key, text, may_complete=True)
            saved: Turn = yield Write(save, last=not started.entry.is_peer)
            if saved.state in TURN.final:
                return saved
            identity, failure = yield from _observe(session_id, again=True)

        def end() -> Turn:
            if failure is not None:
                return turns.fail(store, key, Cause.EXECUTOR_ERROR, turns.describe(failure))
            _record(store, session_id, identity)
            return turns.settle(store, key, Cause.EXECUTOR_ERROR, "")

        turn: Turn = yield Write(end, last=True)
    except Exception as error:
        holder.leave(key, turns.describe(failure or error), text)
        raise
    return turn


def _start(store: Store, session_id: str, *, humans_only: bool) -> turns.Started | None:
    try:
        return turns.start_next(store, session_id, humans_only=humans_only)
    except Exception:
        # A peer Turn that a hook vetoes must not hold up a person either.
        if humans_only or not (started := _start(store, session_id, humans_only=True)):
            raise
        return started


def _observe(
    session_id: str, *, again: bool = False
) -> Generator[Step, Any, tuple[Identity | None, Exception | None]]:
    try:
        identity = yield Observe(session_id, again)
        return (None if identity is None else require_identity(identity)), None
    except Exception as error:
        logger.warning("%s cannot be observed. %s", session_id, turns.describe(error))
        return None, error


def _run(claim: Claim) -> Generator[Step, Any, tuple[str | None, Exception | None]]:
    try:
        text = yield Run(claim)
        if not isinstance(text, str):
            raise wrong_type("What the executor's run returns", "text", text)
    except Exception as error:
        logger.debug("The executor failed on %r", claim, exc_info=True)
        return None, error
    return text, None


def _record(store: Store, session_id: str, identity: Identity | None) -> None:
    if identity is not None:
        with store.writing:
            parties.observe(store, session_id, identity)
