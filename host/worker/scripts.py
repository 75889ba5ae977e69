"""What a worker does in one conversation: run its next Turn, or catch up on earlier ones."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

from peerturn.handles.claim import Claim
from peerturn.machines.errors import NotFound, Pruned
from peerturn.machines.lifecycle.queue import Failure
from peerturn.machines.lifecycle.states import Cause
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.records import Turn
from peerturn.machines.values.fields import wrong_type
from peerturn.machines.values.parties import Identity, require_identity
from peerturn.reads.serving import is_only_over_budget
from peerturn.worker.arrears import Arrears
from peerturn.worker.calls import Calls
from peerturn.worker.executor import Interrupted, Occupied, Outage
from peerturn.worker.policy import SHUT_DOWN, Policy, Shutdown
from peerturn.worker.steps import Ask, Run, Script, Write
from peerturn.writes import conversations, serving, starts, turns
from peerturn.writes.holder import Holder

logger = logging.getLogger("peerturn")
run_logger = logging.getLogger("peerturn.executor")

_FAULTS = (Cause.EXECUTOR_ERROR, Cause.OUTAGE)


class _Sight(NamedTuple):
    identity: Identity | None = None
    error: Exception | None = None
    before: int | None = None
    """The conversation's address when the executor was asked."""

    @property
    def words(self) -> str | None:
        return _words(self.error) if self.error else None


class Scripts:
    """Each script returns whether it ran a Turn."""

    def __init__(
        self, holder: Holder, calls: Calls, policy: Policy, arrears: Arrears, shutdown: Shutdown
    ) -> None:
        self._holder = holder
        self._store = holder.store
        self._calls = calls
        self._policy = policy
        self._arrears = arrears
        self._shutdown = shutdown
        self._troubles: dict[str, str] = {}

    def serve(self, session_id: str) -> Script[bool]:
        if self._calls.observes and self._is_only_over_budget(session_id):
            return False
        sight = yield from self._observe("observe", session_id)
        if self._shutdown.has_begun:
            return False
        if isinstance(sight.error, Occupied):
            yield self._note_occupied(session_id, sight.error)
            return False
        with self._holder.kept_open():
            started = yield Write(partial(self._start, session_id, sight))
            if started is not None:
                yield from self._see_through(Claim(self._holder, started))
        return started is not None

    def catch_up(self, session_id: str) -> Script[bool]:
        """Reads back what lost holders' Turns went on to say, and verifies saved answers."""
        store, arrears = self._store, self._arrears
        for turn in arrears.lost(session_id):
            try:
                text = yield Ask("read_back", turn)
                late = None if text is None else _text("read_back", text)
                yield Write(partial(turns.add_late_output, store, turn.key, late))
            except Occupied as error:
                self._log_trouble(session_id, "is occupied", error)
                yield self._note_occupied(session_id, error)
                return False
            except Exception as error:
                self._log_trouble(session_id, "has a Turn that cannot be read back", error)
                arrears.note_asked(turn.key, answered=False)
            else:
                arrears.note_asked(turn.key, answered=True)
        if keys := arrears.unverified(session_id):  # Read first, so the observation is later.
            sight = yield from self._observe("observe_again", session_id)
            if sight.error is None:
                yield Write(partial(self._verify, session_id, keys, sight))
        return False

    def _start(self, session_id: str, sight: _Sight) -> starts.Started | None:
        block, started = self._store.writing, None
        try:
            with block:
                started = self._start_next(session_id, sight)
        except BaseException:
            if not block.kept:
                raise
            # The Turn has started all the same, and nobody else would run it.
            logger.exception("A hook failed on a change that it cannot veto")
        return started

    def _start_next(self, session_id: str, sight: _Sight) -> starts.Started | None:
        store = self._store
        if self._record(session_id, sight) is not sight:
            return None
        # The conversation may have changed hands since it was offered.
        is_ours = store.conversations.uses(session_id, self._policy.serves)
        if self._shutdown.has_begun or self._holder.is_closing or not is_ours:
            return None
        if self._calls.reads_back:
            turns.settle_if_lost(store, session_id)
            if self._arrears.finds_unasked(session_id):
                return None
        observed = sight.identity is not None or self._calls.observes_only_again
        start = partial(starts.start_next, store, session_id, observed=observed)
        try:
            # Unverified, a peer's input waits. A person's needs no check, and must not wait for it.
            started = start(humans_only=sight.error is not None)
        except BaseException:
            # A peer Turn that a hook vetoes must not hold up a person either.
            if sight.error or not (started := start(humans_only=True)):
                raise
        if started is None or sight.error:
            serving.note_occupied(store, session_id, sight.words)
        return started

    def _see_through(self, claim: Claim) -> Script[None]:
        """Runs a Turn to its end. If the store fails, the holder ends it when it can."""
        key = claim.turn.key
        try:
            text = _text("run", (yield Run(claim)))
        except Exception as error:
            yield from self._fail(claim, key, error)
        else:
            yield from self._finish(claim, key, text)

    def _fail(self, claim: Claim, key: str, error: Exception) -> Script[None]:
        failure, partial_reply = _failure_and_reply(error)
        if self._shutdown.interrupts and failure.cause is not Cause.OUTAGE:
            # Whatever ends the worker can reach the run first: a loop cancels all its tasks.
            failure = Failure(Cause.SHUTDOWN, SHUT_DOWN)

        def fail() -> None:
            # Any other cause is a stop, and an executor is meant to raise then.
            if turns.fail(self._store, key, failure, partial_reply).cause in _FAULTS:
                run_logger.error("The executor failed on %r", claim, exc_info=error)

        try:
            yield Write(fail, last=True)
        except (NotFound, Pruned):
            logger.debug("%r was erased as it ran", claim)
        except Exception:
            self._holder.leave_to(fail, key)
            raise

    def _finish(self, claim: Claim, key: str, text: str) -> Script[None]:
        store = self._store

        def end(sight: _Sight) -> None:
            sight = self._record(claim.session_id, sight)
            observed, why_not = self._identifies(sight), sight.words
            turns.settle(
                store, key, Cause.EXECUTOR_ERROR, "", observed=observed, unobserved_because=why_not
            )

        try:
            save = partial(turns.save_output, store, key, text, may_complete=True)
            saved: Turn = yield Write(save, last=claim.revision is None)
            if saved.state not in TURN.final:
                sight = yield from self._observe("observe_again", claim.session_id, key)
                yield Write(partial(end, sight), last=True)
        except (NotFound, Pruned):
            logger.debug("%r was erased as it ran", claim)
        except Exception as error:
            unseen = _Sight(error=error if self._calls.observes else None)
            self._holder.leave_to(partial(end, unseen), key, text)
            raise

    def _verify(self, session_id: str, keys: list[str], sight: _Sight) -> None:
        if self._record(session_id, sight) is sight:
            turns.verify(self._store, keys, identified=self._identifies(sight))

    def _identifies(self, sight: _Sight) -> bool:
        """An executor that never observes before a start has not shown that it can tell."""
        return sight.identity is not None or self._calls.observes_only_again

    def _observe(
        self, check: Literal["observe", "observe_again"], session_id: str, held: str | None = None
    ) -> Script[_Sight]:
        if not self._calls.observes:
            return _Sight()
        try:
            before = self._address(session_id)
            seen = yield Ask(check, session_id, held)
            identity = None if seen is None else require_identity(seen)
        except Exception as error:
            trouble = "is occupied" if isinstance(error, Occupied) else "cannot be observed"
            self._log_trouble(session_id, trouble, error)
            return _Sight(error=error)
        self._troubles.pop(session_id, None)
        return _Sight(identity, before=before)

    def _record(self, session_id: str, sight: _Sight) -> _Sight:
        """Stores what was seen, and returns it. A newer identity of the host's makes it void."""
        if sight.identity is not None:
            with self._store.writing:
                if known := self._store.conversations.get(session_id):  # It may have been erased.
                    if known.address != sight.before and known.identity != sight.identity:
                        return _Sight(error=Occupied("Its identity changed as it was observed."))
                    conversations.observe(self._store, session_id, sight.identity)
        return sight

    def _address(self, session_id: str) -> int | None:
        with self._store.reading:
            known = self._store.conversations.get(session_id)
        return known.address if known else None

    def _is_only_over_budget(self, session_id: str) -> bool:
        """Then observing, which may mean starting an agent, would lead nowhere."""
        with self._store.reading:
            return is_only_over_budget(self._store, session_id)

    def _note_occupied(self, session_id: str, error: Exception) -> Write:
        return Write(partial(serving.note_occupied, self._store, session_id, _words(error)))

    def _log_trouble(self, session_id: str, trouble: str, error: Exception) -> None:
        """Once, though the worker meets it again for as long as it lasts."""
        words = _words(error)
        if self._troubles.get(session_id) != words and not self._shutdown.has_begun:
            self._troubles[session_id] = words
            traceback = None if isinstance(error, Occupied | Outage) else error
            logger.warning("%s %s. %s", session_id, trouble, words, exc_info=traceback)


def _text(method: str, returned: object) -> str:
    if not isinstance(returned, str):
        raise wrong_type(f"What the executor's {method} returns", "text", returned)
    return returned


def _failure_and_reply(error: Exception) -> tuple[Failure, str | None]:
    for each in _members(error):
        if isinstance(each, Outage):
            return Failure(Cause.OUTAGE, each.reason, each.retry_after), None
        if isinstance(each, Interrupted):
            return Failure(Cause.STOPPED, str(each)), each.partial_reply
    return Failure(Cause.EXECUTOR_ERROR, _words(error)), None


def _words(error: Exception) -> str:
    if isinstance(error, Occupied | Outage) and str(error):
        return str(error)
    return "; ".join(map(turns.describe, _members(error)))


def _members(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _members(member)
    else:
        yield error
