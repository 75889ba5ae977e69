"""The whole store: what reads it, and with that its commits, hooks, waiters and migration."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress

from peerturn.machines.errors import Busy, StoreError
from peerturn.persistence import schema
from peerturn.persistence.news import News
from peerturn.persistence.readable import CLOSED, ReadableStore
from peerturn.persistence.sqlite.hooks import Hooks
from peerturn.persistence.sqlite.poller import Poller
from peerturn.persistence.sqlite.scrub import scrub
from peerturn.persistence.sqlite.transactions import Transaction, Writing
from peerturn.persistence.sqlite.writer import Writer
from peerturn.persistence.tables.events import Events
from peerturn.persistence.tables.prune import Upkeep

logger = logging.getLogger("peerturn")

# Whoever migrates holds this name, so that others can tell it from a writer that is stuck.
_MIGRATOR = "f" * 16
_MIGRATION_POLL_SECONDS = 0.02


class Store(ReadableStore):
    """Every query runs inside `with store.reading:` or `with store.writing as now:`."""

    def __init__(
        self, path: str, *, readonly: bool, busy_timeout: float, clock: Callable[[], float]
    ) -> None:
        super().__init__(path, busy_timeout=busy_timeout, readonly=readonly, clock=clock)
        self.events = Events(self.db)
        self.upkeep = Upkeep(self.db)
        self.hooks = Hooks(self.db, self.events)
        self.writer = Writer(self)
        self.news = News(self, self.events)
        self.poller = Poller(self)
        self.db.on_commit = self.poller.committed
        try:
            if not readonly:
                self._prepare_to_write()
        except BaseException:
            self.close()
            raise

    @property
    def writing(self) -> Writing:
        return Writing(self.gate, self.hooks, self.clock)

    def transaction(self) -> Transaction:
        return Transaction(self.gate, self.hooks, self.clock)

    def _prepare_to_write(self) -> None:
        self.db.prepare_to_write()
        self.db.rows("PRAGMA temp_store = FILE")  # What a migration sorts can outgrow memory.
        self._await_migration()
        while not schema.is_current(self.db):
            try:
                self._migrate()
            except Busy:
                if not (self._await_migration() or schema.is_current(self.db)):
                    raise
        self.db.rows("PRAGMA temp_store = MEMORY")  # For what a savepoint would undo.

    def _migrate(self) -> None:
        with self.writing:
            if not schema.is_current(self.db):
                self.holders.hold(_MIGRATOR)
                schema.migrate(self.db)
        with suppress(Busy), self.writing:
            pass  # Beginning copies a long log back, for which others should wait too.
        self.holders.let_go(_MIGRATOR)

    def _await_migration(self) -> bool:
        """Waits for as long as another is migrating, and returns whether there was one."""
        waited = False
        while not self.holders.is_gone(_MIGRATOR):
            if not waited:
                logger.info("Waiting for another process to upgrade the store %s", self.db.path)
            waited = True
            time.sleep(_MIGRATION_POLL_SECONDS)
        return waited

    def scrub(self) -> None:
        """Leaves no byte of any deleted row in the store's files. Its time grows with the store."""
        self.gate.require_open()
        self.writing.refuse_inside("Erasing")
        if self.db.path:
            self.require_in_place()
            # On a connection of its own, so that this process's readers go on.
            with closing(_open(str(self.db.path), self.db.busy_timeout)) as apart:
                scrub(apart.db, lambda: apart.writing)

    def close(self) -> None:
        if self.gate.shut_because not in (None, CLOSED):
            return
        self.writing.refuse_inside("close")
        self.writer.flush()
        self.hooks.run_after()  # What a signal kept them from hearing.
        super().close()


def upgrade(path: str, busy_timeout: float = 10.0) -> None:
    """Migrates an older store in place, unless that would fail or cut off a live holder.

    It never creates a store, and raises what `readonly=True` would where there is none.
    """
    with closing(ReadableStore(path, busy_timeout=busy_timeout)) as store:
        holders = store.holders
        if store.was_current or not all(map(holders.is_gone, holders.with_files())):
            return
    try:
        _open(path, busy_timeout).close()
    except (Busy, StoreError) as error:
        logger.info("The store was not upgraded. %s", error)


def _open(path: str, busy_timeout: float) -> Store:
    return Store(path, readonly=False, busy_timeout=busy_timeout, clock=time.time)
