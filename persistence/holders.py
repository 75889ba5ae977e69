"""Holder locks: how a process knows that another's Turn is still being run.

A runtime that claims keeps an operating-system lock on a small file beside the store. The system
frees it when the process dies and never before, so there is no lease to outlive and no clock.
"""

import os
import re
import secrets
from contextlib import suppress
from io import FileIO
from pathlib import Path

from peerturn.machines.errors import StoreError


class Holders:
    def __init__(self, store: Path | None) -> None:
        self._store = store
        self._own: str | None = None
        self._file: FileIO | None = None

    def own(self) -> str:
        """This runtime's name as a holder. Call it under the write lock, as `sweep` is."""
        if self._own is None:
            name = secrets.token_hex(8)
            if self._store:
                self.sweep()
                self._hold(self._path(name))
            self._own = name
        return self._own

    def is_gone(self, holder: str | None) -> bool:
        if holder == self._own:
            return False
        try:
            with FileIO(self._path(holder)) as file:
                return _try_to_lock(file)
        except FileNotFoundError:
            return True
        except OSError as error:
            raise _unusable(error) from error

    def sweep(self) -> None:
        """Deletes dead holders' files. Under the write lock, none is made but not yet locked."""
        if self._store is None:
            return
        pattern = re.compile(re.escape(self._path("").name) + "([0-9a-f]{16})")
        with suppress(OSError):  # Only tidiness depends on it.
            for name in os.listdir(self._store.parent):
                if (match := pattern.fullmatch(name)) and self.is_gone(match[1]):
                    self._path(match[1]).unlink(missing_ok=True)

    def release(self) -> None:
        self.disown()
        if self._own and self._store:
            with suppress(OSError):
                self._path(self._own).unlink()

    def disown(self) -> None:
        """Closes the lock's file. In a forked child that leaves the lock to the parent alone."""
        if self._file:
            self._file.close()

    def _hold(self, path: Path) -> None:
        try:
            self._file = FileIO(path, "x")
            _try_to_lock(self._file)
        except OSError as error:
            raise _unusable(error) from error

    def _path(self, holder: str | None) -> Path:
        return Path(f"{self._store}-holder-{holder}")


def _try_to_lock(file: FileIO) -> bool:
    import filelock  # Late, since most commands never need it.

    return filelock.lock_descriptor(file.fileno(), blocking=False)


def _unusable(error: OSError) -> StoreError:
    return StoreError(
        f"Cannot use the holder lock {error.filename or 'file'}: {error.strerror}. "
        "Keep the store in a writable folder on a local disk."
    )
