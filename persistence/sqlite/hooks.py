"""The host's callbacks, before and after a commit."""

import logging
from collections import deque
from collections.abc import Callable
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, Protocol

from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.tables import can_be_vetoed
from peerturn.persistence.sqlite.blocks import Holding, OwnedLock
from peerturn.persistence.sqlite.connection import Connection, refuse_if_forbidden

if TYPE_CHECKING:
    from sqlite_utils import Database

BeforeCommit = Callable[[Event, "Database"], object]
AfterCommit = Callable[[Event], object]
_Told = deque[tuple[Event, Context]]
"""Events, each with the context of the call that made it."""

logger = logging.getLogger("peerturn")


class Journal(Protocol):
    def last_seq(self) -> int: ...

    def after(self, seq: int) -> list[Event]: ...


class Hooks:
    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db = db
        self.journal = journal
        self.before: list[BeforeCommit] = []
        self.after: list[AfterCommit] = []
        self._announced: _Told = deque()
        """The open transaction's events that the `before` hooks have seen."""
        self.committed: deque[_Told] = deque()
        """Each commit's events that the `after` hooks are yet to see."""
        self._delivering = OwnedLock()

    def run_before(self, since: int, postpone: Callable[[BaseException], None]) -> None:
        """Shows the hooks the events after that seq. `postpone` gets an exit that has to wait."""
        told = self._announced[-1][0].seq if self._announced else 0
        events, context = self.journal.after(max(since, told)), copy_context()
        self._announced += [(event, context) for event in events]
        for event in events:
            for hook in self.before:
                if can_be_vetoed(event.machine, event.trigger):
                    self._call(hook, event)
                else:
                    self._call_without_veto(hook, event, postpone)

    def _call(self, hook: BeforeCommit, event: Event) -> None:
        try:
            hook(event, self._db.lend())
        except Exception as error:
            refuse_if_forbidden(error)
            raise

    def _call_without_veto(
        self, hook: BeforeCommit, event: Event, postpone: Callable[[BaseException], None]
    ) -> None:
        self._db.begin_savepoint("hook")
        try:
            self._call(hook, event)
            self._db.release_savepoint("hook")
        except BaseException as error:
            self._db.undo_savepoint("hook")
            if isinstance(error, Exception):
                logger.exception("A before_commit hook failed on %s, which it cannot veto", event)
            else:
                postpone(error)

    def forget_after(self, seq: int) -> None:
        """Those events were rolled back."""
        while self._announced and self._announced[-1][0].seq > seq:
            self._announced.pop()

    def note_commit(self) -> None:
        # Repeated after a signal, it queues the same events twice, and they are emptied once.
        if self._announced:
            self.committed.append(self._announced)
            self._announced = deque()

    def run_after(self) -> None:
        """Delivers in order. If a hook or another thread commits meanwhile, that comes next.

        An exit or a cancellation from a hook is raised once every event has been delivered.
        """
        exits: list[BaseException] = []
        while self.committed:
            with Holding(self._delivering, 0) as is_ours:
                if not is_ours:
                    break
                while self.committed:
                    if events := self.committed[0]:
                        self._deliver(*events.popleft(), exits)
                    else:
                        self.committed.popleft()
        if exits:
            raise exits[0]

    def _deliver(self, event: Event, context: Context, exits: list[BaseException]) -> None:
        for hook in self.after:
            try:
                context.run(hook, event)
            except Exception:
                logger.exception("An after_commit hook failed on %s", event)
            except BaseException as error:
                exits.append(error)
