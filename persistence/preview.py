"""Reading an older store without changing it: through a private copy that is migrated instead."""

import sqlite3

from peerturn.persistence import schema
from peerturn.persistence.sqlite.connection import MEMORY, Connection, connect


class Preview(Connection):
    """The copy is taken again when the store has changed, and dropped once that is migrated."""

    def __init__(self, original: Connection) -> None:
        super().__init__(MEMORY, readonly=True, busy_timeout=original.busy_timeout)
        self.path, self.files = original.path, original.files
        self._original = original
        self._copied_at: int | None = None

    def data_version(self) -> int:
        return self._original.data_version()

    def begin_reading(self) -> None:
        original = self._original
        if self.raw is not original.raw and (version := self.data_version()) != self._copied_at:
            stale = self.raw
            self.use(original.raw if schema.is_current(original) else self._migrated_copy())
            self._copied_at = version
            stale.close()
        super().begin_reading()

    def close(self) -> None:
        super().close()
        self._original.close()

    def _migrated_copy(self) -> sqlite3.Connection:
        copy = Connection(MEMORY, readonly=False, busy_timeout=0)
        copy.use(connect(""))  # A file without a name, since a store can outgrow memory.
        try:
            self._original.raw.backup(copy.raw)
        except sqlite3.Error as error:
            raise self.explain(error) from error
        copy.try_to_begin_writing()
        schema.migrate(copy)
        copy.commit()
        return copy.raw
