"""Who may use the connection when: one thread at a time, inside a transaction."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from peerturn.machines.errors import UsageError
from peerturn.machines.records import Event
from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.sqlite.hooks import Hooks
from peerturn.persistence.tables.journal import Journal

_entered: ContextVar[tuple[object, ...]] = ContextVar("peerturn_transactions", default=())


class Gate:
    """Admits one thread at a time to the connection, until it is shut."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.lock = threading.RLock()
        self.shut_because: str | None = None

    def enter(self) -> None:
        # Before the lock too: after a fork it may be held by a thread that no longer exists.
        if not self.shut_because:
            if not self.lock.acquire(True, self._db.busy_timeout):
                raise self._db.busy()
            if not self.shut_because:
                return
            self.lock.release()
        self.require_open()

    def require_open(self) -> None:
        if self.shut_because:
            raise UsageError(self.shut_because)


class Reading:
    """A context in which every query sees one state of the store. It never blocks a writer."""

    def __init__(self, db: Connection, gate: Gate) -> None:
        self._db = db
        self._gate = gate
        self._began: list[bool] = []

    def __enter__(self) -> None:
        self._gate.enter()
        try:
            outermost = not self._db.raw.in_transaction
            if outermost:
                self._db.begin_reading()
            self._began.append(outermost)
        except BaseException:
            self._gate.lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            if self._began.pop() and not self._gate.shut_because:
                self._db.end_reading()
        finally:
            self._gate.lock.release()


class Writing:
    """A context that commits or leaves nothing behind, and gives the time.

    It nests, as savepoints. Hooks see a level's events when that level ends, so a level must not
    move anything before it opens another.
    """

    def __init__(
        self, db: Connection, gate: Gate, journal: Journal, hooks: Hooks, clock: Callable[[], float]
    ) -> None:
        self._db = db
        self._gate = gate
        self._journal = journal
        self._hooks = hooks
        self._clock = clock
        self._levels: list[int | None] = []
        """For each open level, the last seq before it, if there are hooks to tell."""
        self._announced: list[Event] = []
        self._thread: int | None = None
        self._reservation: object = None
        self._changes = 0
        self.commits = 0
        """How many transactions have changed something."""

    @property
    def is_open_here(self) -> bool:
        return self._thread is not None and self._thread == threading.get_ident()

    def refuse_inside(self, call: str) -> None:
        """Refuses a call whose effect must not be rolled back, or that would wait on itself."""
        if self.is_open_here:
            raise UsageError(
                f"{call} cannot run inside a transaction or a before_commit hook. Call it outside."
            )

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """A level for a host's own block, which keeps out the other tasks on its thread.

        If the block awaited, their calls would join it, return, and then be rolled back with it.
        """
        with self:
            outer, entered = self._reservation, _entered.get()
            self._reservation = object()
            _entered.set((*entered, self._reservation))
            try:
                yield
            finally:
                self._reservation = outer
                _entered.set(entered)

    def __enter__(self) -> float:
        if not self._try_to_open_level():
            since = time.monotonic()
            while not self._try_to_open_level():
                self._db.pause(since)  # Outside the gate, so that this process's readers go on.
        try:
            if self._hooks.before or self._hooks.after:
                self._levels[-1] = self._journal.last_seq()
            return float(self._clock())
        except BaseException as error:
            self.__exit__(type(error))
            raise

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._keep()
            else:
                self._undo()
        finally:
            self._levels.pop()
            outermost = not self._levels
            if outermost:
                self._thread = None
            self._gate.lock.release()
        if outermost and self._hooks.committed:
            self._hooks.run_after()

    def _try_to_open_level(self) -> bool:
        self._gate.enter()
        try:
            if self._levels:
                self._nest()
            elif not self._db.try_to_begin_writing():
                self._gate.lock.release()
                return False
            self._thread = threading.get_ident()
            self._levels.append(None)
        except BaseException:
            if not self._levels:
                self._db.rollback()
            self._gate.lock.release()
            raise
        return True

    def _nest(self) -> None:
        if self._hooks.running:
            raise UsageError(
                "A before_commit hook may not call the runtime's writes. Use after_commit."
            )
        if self._reservation and self._reservation not in _entered.get():
            raise UsageError(
                "Another task on this thread has a transaction open, so nothing was written. "
                "Do not await inside a transaction."
            )
        self._db.require_transaction()
        self._db.write_work("SAVEPOINT peerturn")

    def _keep(self) -> None:
        self._gate.require_open()  # A forked child must not end its parent's transaction.
        try:
            if (since := self._levels[-1]) is not None:
                self._announce(since)
                self._gate.require_open()
            self._db.require_transaction()
            if len(self._levels) > 1:
                self._db.write_work("RELEASE peerturn")
                return
            self._db.commit()
        except BaseException:
            self._undo()
            raise
        if (changes := self._db.raw.total_changes) != self._changes:
            self._changes = changes
            self.commits += 1
        if self._announced:
            self._hooks.committed.extend(self._announced)
            self._announced.clear()

    def _announce(self, since: int) -> None:
        events = self._journal.after(max(since, self._announced[-1].seq if self._announced else 0))
        self._announced += events
        self._hooks.run_before(events)

    def _undo(self) -> None:
        if self._gate.shut_because:
            return
        self._db.recall.forget()
        if len(self._levels) == 1:
            self._announced.clear()
            self._db.rollback()
        elif self._db.raw.in_transaction:
            if (since := self._levels[-1]) is not None:
                self._announced = [event for event in self._announced if event.seq <= since]
            self._db.write("ROLLBACK TO peerturn")
            self._db.write("RELEASE peerturn")
