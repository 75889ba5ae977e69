"""Blocks that commit or leave nothing behind."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

from peerturn.machines.errors import StoreError, UsageError
from peerturn.persistence.sqlite.blocks import Given
from peerturn.persistence.sqlite.connection import refuse_if_forbidden
from peerturn.persistence.sqlite.gate import Gate, Level
from peerturn.persistence.sqlite.hooks import Hooks

if TYPE_CHECKING:
    from sqlite_utils import Database

_entered: ContextVar[tuple[object, ...]] = ContextVar("peerturn_transactions", default=())


class _Change(Level[Given]):
    """It nests, as savepoints.

    Hooks see a level's events when that level ends, so a level must not move anything before it
    opens another.
    """

    kept = False
    """It was committed, or joined the level around it, even if the block then raised."""
    _depth = 0
    _since: int | None = None
    """The last seq before it, if there are hooks to tell."""
    _owner: object = None
    """The host's innermost own block, if it is inside one."""
    _announcing = False
    _keeping = False
    _postponed: BaseException | None = None
    """What a hook raised that must neither be swallowed nor undo the commit."""

    def __init__(self, gate: Gate, hooks: Hooks, clock: Callable[[], float]) -> None:
        self._gate = gate
        self._hooks = hooks
        self._clock = clock

    @property
    def commits(self) -> int:
        """How many transactions have changed something."""
        return self._gate.db.commits

    @property
    def is_open_here(self) -> bool:
        return self._gate.is_inside() and isinstance(self._gate.levels[0], _Change)

    def refuse_inside(self, call: str) -> None:
        """Refuses a call whose effect must not be rolled back, or that would wait on itself."""
        if self.is_open_here and not isinstance(self._gate.levels[-1], Shared):
            raise UsageError(
                f"{call} cannot run inside a transaction or a before_commit hook. Call it outside."
            )

    def _open(self) -> None:
        if self._gate.is_inside():
            self._nest()
        else:
            self._take_the_write_lock(time.monotonic())
        if self._hooks.before or self._hooks.after:
            self._since = self._hooks.journal.last_seq()

    def _take_the_write_lock(self, since: float) -> None:
        gate, db = self._gate, self._gate.db
        while not (
            gate.try_to_enter(self, max(0.0, since + db.busy_timeout - time.monotonic()))
            and db.try_to_begin_writing()
        ):
            self.end()  # So that this process's readers go on meanwhile.
            db.pause(since)

    def _nest(self) -> None:
        gate = self._gate
        gate.require_open()
        outer = gate.levels[-1]
        if not isinstance(outer, _Change):
            raise UsageError("A write cannot begin in the middle of a read. Call it afterwards.")
        if outer._announcing:
            raise UsageError(
                "A before_commit hook may not call the runtime's writes. Use after_commit."
            )
        if outer._owner and outer._owner not in _entered.get():
            raise UsageError(
                "Another task on this thread has a transaction open, so nothing was written. "
                "Do not await inside a transaction."
            )
        self._owner, self._depth = outer._owner, len(gate.levels)
        gate.levels.append(self)
        gate.db.begin_savepoint(self._depth)

    def leave(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if kind is None:
                self._keep()
        finally:
            self.finish()
            if self._hooks.committed and not self._depth:
                self._hooks.run_after()
            if self._postponed:
                raise self._postponed

    def _keep(self) -> None:
        gate = self._gate
        gate.require_open()  # A forked child must not end its parent's transaction.
        gate.is_inside()  # Nothing of an abandoned level inside it is kept.
        if self._since is not None:
            self._announcing = True
            self._hooks.run_before(self._since, self._postpone)
            gate.require_open()
        gate.db.require_transaction()
        try:
            self._keeping = True
            if self._depth:
                gate.db.release_savepoint(self._depth)
            else:
                gate.db.commit()
            self.kept = True
        except StoreError:
            self._keeping = False
            raise

    def _postpone(self, error: BaseException) -> None:
        """Has the call's outermost level raise it, once that is kept."""
        levels = self._gate.levels
        outermost = levels[1 if isinstance(levels[0], Shared) else 0]
        assert isinstance(outermost, _Change)
        outermost._postponed = outermost._postponed or error

    def undo(self) -> None:
        db = self._gate.db
        if not self.kept:
            # A signal can come between the keeping and the noting of it, so SQLite is asked.
            keeping, self._keeping = self._keeping, False
            was_open = db.undo_savepoint(self._depth) if self._depth else db.rollback()
            self.kept = keeping and not was_open
        if self._depth:
            if not self.kept and self._since is not None:
                self._hooks.forget_after(self._since)
        elif self.kept:
            self._hooks.note_commit()
        else:
            self._hooks.forget_after(0)


class Writing(_Change[float]):
    """A write of peerturn's own. It gives the time."""

    def begin(self) -> float:
        self._open()
        return float(self._clock())

    def shared(self, since: float) -> "Shared":
        """In its place, a commit for several calls, the first of which has waited `since` then."""
        shared = Shared(self._gate, self._hooks, self._clock)
        shared.waiting_since = since
        return shared


class Shared(_Change[None]):
    """Calls in it act as they would alone. It runs no hook, so if it raises it has kept nothing."""

    waiting_since: float

    def begin(self) -> None:
        if self._gate.is_inside():
            raise UsageError("A shared commit cannot begin inside a transaction. Call it outside.")
        self._take_the_write_lock(self.waiting_since)

    def leave(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if kind is None:
                self._keep()
        finally:
            self.finish()


class Transaction(_Change["Database"]):
    """A host's own block. It gives the database, and keeps out the other tasks on its thread.

    If the block awaited, their calls would join it, return, and then be rolled back with it.
    """

    def begin(self) -> "Database":
        self._open()
        self._owner = self
        _entered.set((*_entered.get(), self))
        return self._gate.db.lend()

    def leave(self, kind: object, error: BaseException | None, traceback: object) -> None:
        super().leave(kind, error, traceback)
        refuse_if_forbidden(error)

    def end(self) -> None:
        super().end()
        _entered.set(tuple(block for block in _entered.get() if block is not self))
