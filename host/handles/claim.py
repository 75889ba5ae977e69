"""One held Turn, in the hands of whoever runs the model."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from peerturn.handles.asynchronous import Block, asynchronous, in_thread
from peerturn.machines.errors import Busy, StoreError
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.queue import Failure
from peerturn.machines.lifecycle.states import Cause
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.records import Turn
from peerturn.machines.values import answer
from peerturn.machines.values.data import REPORT
from peerturn.machines.values.fields import SECONDS, Omissible, wrong_type
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.writes import starts
from peerturn.writes import turns as writes
from peerturn.writes.holder import Holder


class Claim:
    """A started Turn. Until it ends, its conversation runs no other.

    As a context manager it ends a Turn that its block left held: a running one fails, and saved
    output is published.
    """

    def __init__(self, holder: Holder, started: starts.Started) -> None:
        entry = started.entry
        self._holder = holder
        self._store = holder.store
        self._started = entry
        self.identity = started.identity
        """The conversation's identity when the Turn started."""
        self.data = started.turn.data
        """The JSON that came with a person's text."""
        self._turn: Turn | None = started.turn
        self._unsaved: str | None = None
        self._reasons: dict[object, str] = {}
        self.session_id = entry.session_id
        self.request_id = entry.request_id if entry.is_peer else None
        self.revision = entry.revision or None
        self.digest = entry.digest or None
        self.model_input = started.model_input
        """A person's text unchanged, or fixed instructions and then the brief as quoted data."""

    @property
    def turn(self) -> Turn:
        """The Turn as this claim's last call left it. `Runtime.turn` gives it as it is now."""
        if self._turn is None:  # That call did not say.
            with self._store.reading:
                self._turn = records.turn(self._store, find.turn(self._store, self._started.key))
        return self._turn

    @property
    def response_schema(self) -> dict[str, Any] | None:
        """The JSON Schema that a peer Turn's output must fit, and `None` for a human Turn."""
        entry = self._started
        return answer.response_schema(entry.revision, entry.digest) if entry.is_peer else None

    def should_stop(self) -> bool:
        """Whether the Turn is being interrupted, is overdue or has ended. It writes nothing."""
        with self._store.reading:
            entry = self._store.entries.by_key(self._started.key)
        return entry is None or turns.should_stop(entry, self._store.clock())

    def save_output(self, text: str) -> Turn:
        """Commits a peer Turn's raw output, before anything judges it."""
        return self._save(text, may_complete=False)

    def publish(self) -> Turn:
        """Checks, validates and publishes. A lost race shows in the Turn's state."""
        return self._write("publish", writes.publish)

    def finish(self, text: str) -> Turn:
        """Saves the output and publishes it. For a human Turn, completes it."""
        turn = self._save(text, may_complete=True)
        return turn if turn.state in TURN.final else self._store.writer.once_committed(self.publish)

    def fail(self, reason: str) -> Turn:
        """Ends the Turn as an `executor_error`. One that was being stopped ends as stopped."""
        return self._fail(Cause.EXECUTOR_ERROR, reason, None)

    def outage(self, reason: str, retry_after: float | None = None) -> Turn:
        """Fails the Turn and pauses its queue, for `retry_after` seconds or else a back-off."""
        seconds = Omissible(SECONDS).check("retry_after", retry_after)
        return self._fail(Cause.OUTAGE, reason, seconds)

    def report(self, data: object) -> None:
        """Commits the executor's JSON about this run, in place of any earlier. Owners see it."""
        encoded = REPORT.encode("report", data) or "null"
        self._store.writing.refuse_inside("report")
        self._turn = None
        writes.report(self._store, self._started.key, encoded)

    def waiting(self, reason: str) -> Block:
        """For `with` or `async with`, around a wait for the owner: for an approval, say."""
        if not isinstance(reason, str):
            raise wrong_type("reason", "text", reason)
        block = object()
        return Block(
            self._store,
            partial(self._wait_for, block, reason),
            partial(self._wait_for, block, None),
        )

    def _wait_for(self, block: object, reason: str | None) -> None:
        """Blocks can overlap, and the Turn waits until the last has ended."""
        with self._store.writing:
            self._reasons.pop(block, None)
            if reason is not None:
                self._reasons[block] = reason
            latest = next(reversed(self._reasons.values()), None)
            writes.wait_for_owner(self._store, self._started.key, latest)

    def _forget_turn(self, *_: object, **__: object) -> None:
        self._turn = None

    def _keep_unsaved(self, text: object) -> None:
        self._turn, self._unsaved = None, text if isinstance(text, str) else None

    save_output_async = asynchronous(save_output, _keep_unsaved)
    finish_async = asynchronous(finish, _keep_unsaved)
    publish_async = asynchronous(publish, _forget_turn)
    fail_async = asynchronous(fail, _forget_turn)
    outage_async = asynchronous(outage, _forget_turn)
    report_async = asynchronous(report, _forget_turn)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._turn and self._turn.state in TURN.final:
            return
        reason = writes.describe(error) if error else "The claim was left without an answer."
        # A cancelled task or a Ctrl-C is no fault of the executor's, and must pause no queue.
        cause = Cause.EXECUTOR_ERROR if isinstance(error, Exception | None) else Cause.SHUTDOWN
        self._holder.leave(self._started.key, cause, reason, self._unsaved)
        self._turn = None
        # If the store is what failed, the next `claim`, `recover` or `close` tries again.
        if not isinstance(error, Busy | StoreError):
            self._holder.settle()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After an error, a write whose task was cancelled may still be on its way.
        if error or not (self._turn and self._turn.state in TURN.final):
            await in_thread(Claim.__exit__)(self, kind, error, traceback)

    def __repr__(self) -> str:
        return f"<Claim {self._started.key} in {self.session_id}>"

    def _save(self, text: str, *, may_complete: bool) -> Turn:
        if not isinstance(text, str):
            raise wrong_type("output", "text", text)
        self._store.writing.refuse_inside("Saving output")
        try:
            turn = writes.save_output(
                self._store, self._started.key, text, may_complete=may_complete
            )
        except (Busy, StoreError, KeyboardInterrupt):
            self._turn, self._unsaved = None, text
            raise
        self._turn, self._unsaved = turn, None
        return turn

    def _fail(self, cause: Cause, reason: str, retry_after: float | None) -> Turn:
        if not isinstance(reason, str):
            raise wrong_type("reason", "text", reason)
        failure = Failure(cause, reason, retry_after)
        return self._write("fail", partial(writes.fail, failure=failure))

    def _write(self, call: str, write: Callable[[Store, str], Turn]) -> Turn:
        self._store.writing.refuse_inside(call)
        self._turn = None
        self._turn = write(self._store, self._started.key)
        return self._turn
