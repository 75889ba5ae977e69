"""Holder locks: how a process knows that another's Turn is still being run.

A runtime that claims keeps an operating-system lock on a small file beside the store. The system
frees it when the process dies and never before, so there is no lease to outlive and no clock.
"""

import os
import re
import secrets
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path

from peerturn.machines.errors import StoreError


class Holders:
    def __init__(self, store: Path | None) -> None:
        self._store = store
        self.name: str | None = None
        """What `own` gives, once this runtime has claimed."""
        self._file: FileIO | None = None

    def own(self) -> str:
        """This runtime's name as a holder. Call it under the write lock, as `sweep` is."""
        name = self.name or secrets.token_hex(8)
        if self._store and not (self._file and os.fstat(self._file.fileno()).st_nlink):
            self.disown()  # Someone has deleted the file, if there was one.
            self.sweep()
            self._hold(self._path(name), self._store)
        self.name = name
        return name

    def is_gone(self, holder: str | None) -> bool:
        if holder == self.name:
            return False
        try:
            with FileIO(self._path(holder)) as file:
                return _is_free(file)
        except FileNotFoundError:
            return True
        except OSError as error:
            raise _unusable(error) from error

    def sweep(self) -> None:
        """Deletes dead holders' files. Under the write lock, none is made but not yet locked."""
        if self._store is None:
            return
        pattern = re.compile(re.escape(self._path("").name) + "([0-9a-f]{16})")
        # Only tidiness depends on this, so nothing that goes wrong here is an error.
        with suppress(OSError):
            for match in filter(None, map(pattern.fullmatch, os.listdir(self._store.parent))):
                self.tidy(match[1])

    def tidy(self, holder: str | None) -> None:
        """Deletes one holder's file if it is dead. Call it under the write lock."""
        with suppress(OSError, StoreError):
            if self.is_gone(holder):
                self._path(holder).unlink()

    def release(self) -> None:
        self.disown()
        if self.name and self._store:
            with suppress(OSError):
                self._path(self.name).unlink()

    def disown(self) -> None:
        """Closes the lock's file. In a forked child that leaves the lock to the parent alone."""
        if self._file:
            self._file.close()
            self._file = None

    def _hold(self, path: Path, store: Path) -> None:
        import filelock  # Late, since most commands never need it.

        try:
            self._file = FileIO(path, "a")
            path.chmod(store.stat().st_mode & 0o666)  # Whoever may open the store may ask.
            filelock.lock_descriptor(self._file.fileno(), poll_interval=0.001)
        except OSError as error:
            self.disown()
            raise _unusable(error) from error

    def _path(self, holder: str | None) -> Path:
        return Path(f"{self._store}-holder-{holder}")


def _is_free(file: FileIO) -> bool:
    if sys.platform == "win32":
        import filelock

        return filelock.lock_descriptor(file.fileno(), blocking=False)
    import fcntl

    # Shared, which filelock cannot do, so that two who ask do not take each other for the holder.
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _unusable(error: OSError) -> StoreError:
    return StoreError(
        f"Cannot use the holder lock {error.filename or 'file'}: {error.strerror}. "
        "Keep the store in a writable folder on a local disk."
    )
