"""The host's callbacks, before and after a commit."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from peerturn.machines.lifecycle.tables import can_be_vetoed
from peerturn.machines.records import Event
from peerturn.persistence.sqlite.connection import Connection

if TYPE_CHECKING:
    from sqlite_utils import Database

BeforeCommit = Callable[[Event, "Database"], object]
AfterCommit = Callable[[Event], object]

logger = logging.getLogger("peerturn")


class Hooks:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self.before: list[BeforeCommit] = []
        self.after: list[AfterCommit] = []
        self.running = False
        """A `before` hook is running, on the thread that holds the transaction."""
        self.committed: deque[Event] = deque()
        """Events that the `after` hooks are yet to see."""
        self._delivering = threading.Lock()

    def run_before(self, events: list[Event]) -> None:
        self.running = True
        try:
            for event in events:
                for hook in self.before:
                    self._run_before(hook, event)
        finally:
            self.running = False

    def _run_before(self, hook: BeforeCommit, event: Event) -> None:
        if can_be_vetoed(event.machine, event.trigger):
            with self._db.lend() as database:
                hook(event, database)
            return
        try:
            with self._db.lend() as database, database.atomic():
                hook(event, database)
        except Exception:
            logger.exception("A before_commit hook failed on %s, which it cannot veto", event)

    def run_after(self) -> None:
        """Delivers in order. If a hook or another thread commits meanwhile, that comes next."""
        while self.committed and self._delivering.acquire(blocking=False):
            try:
                while self.committed:
                    self._run_after(self.committed.popleft())
            finally:
                self._delivering.release()

    def _run_after(self, event: Event) -> None:
        for hook in self.after:
            try:
                hook(event)
            except Exception:
                logger.exception("An after_commit hook failed on %s", event)
