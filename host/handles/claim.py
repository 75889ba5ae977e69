"""One held Turn, in the hands of whoever runs the model."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from peerturn.machines.errors import Busy, StoreError
from peerturn.machines.lifecycle import turns
from peerturn.machines.lifecycle.tables import TURN, Cause
from peerturn.machines.records import Turn
from peerturn.machines.values import answer
from peerturn.machines.values.fields import wrong_type
from peerturn.machines.values.parties import Identity
from peerturn.persistence.store import Store
from peerturn.persistence.tables.conversations import decode_identity
from peerturn.reads import find, records
from peerturn.writes import turns as execution
from peerturn.writes.holder import Holder


class Claim:
    """A started Turn. Until it ends, its conversation runs no other.

    As a context manager it ends a Turn that its block left held: a running one fails, and saved
    output is published.
    """

    def __init__(self, holder: Holder, started: execution.Started) -> None:
        entry = started.entry
        self._holder = holder
        self._store = holder.store
        self._started = entry
        self._identity = started.identity
        self._turn: Turn | None = started.turn
        self._unsaved: str | None = None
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
    def identity(self) -> Identity:
        """The conversation's identity when the Turn started."""
        return decode_identity(self._identity)

    @property
    def response_schema(self) -> dict[str, Any] | None:
        """The JSON Schema that a peer Turn's output must fit, and `None` for a human Turn."""
        entry = self._started
        return answer.response_schema(entry.revision, entry.digest) if entry.is_peer else None

    def should_stop(self) -> bool:
        """Whether the Turn is being interrupted, or has ended. It writes nothing."""
        with self._store.reading:
            entry = self._store.entries.by_key(self._started.key)
        return entry is None or turns.should_stop(entry)

    def save_output(self, text: str) -> Turn:
        """Commits a peer Turn's raw output, before anything judges it."""
        return self._save(text, may_complete=False)

    def publish(self) -> Turn:
        """Checks, validates and publishes. A lost race shows in the Turn's state."""
        return self._write("publish", execution.publish)

    def finish(self, text: str) -> Turn:
        """Saves the output and publishes it. For a human Turn, completes it."""
        turn = self._save(text, may_complete=True)
        return turn if turn.state in TURN.final else self.publish()

    def fail(self, reason: str) -> Turn:
        """Ends the Turn as an `executor_error`. One that was being stopped ends as stopped."""
        if not isinstance(reason, str):
            raise wrong_type("reason", "text", reason)
        return self._write(
            "fail", partial(execution.fail, cause=Cause.EXECUTOR_ERROR, detail=reason)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._turn and self._turn.state in TURN.final:
            return
        reason = execution.describe(error) if error else "The claim was left without an answer."
        self._holder.leave(self._started.key, reason, self._unsaved)
        self._turn = None
        # If the store is what failed, the next `claim`, `recover` or `close` tries again.
        if not isinstance(error, Busy | StoreError):
            self._holder.settle()

    def __repr__(self) -> str:
        return f"<Claim {self._started.key} in {self.session_id}>"

    def _save(self, text: str, *, may_complete: bool) -> Turn:
        if not isinstance(text, str):
            raise wrong_type("output", "text", text)
        self._store.writing.refuse_inside("Saving output")
        try:
            turn = execution.save_output(
                self._store, self._started.key, text, may_complete=may_complete
            )
        except (Busy, StoreError):
            self._unsaved = text
            raise
        self._turn, self._unsaved = turn, None
        return turn

    def _write(self, call: str, write: Callable[[Store, str], Turn]) -> Turn:
        self._store.writing.refuse_inside(call)
        self._turn = None
        self._turn = write(self._store, self._started.key)
        return self._turn
