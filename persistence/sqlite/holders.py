"""Holder locks: how a process knows that another's Turn is still being run.

A holder keeps two operating-system locks, and is alive while either is held. The system frees them
when the process dies and never before, so there is no lease to outlive and no clock. One is on a
small file beside the store, which every system can lock. The other is a mark on the store's
folder, which nobody can delete while the store is in it.
"""

import os
import re
import secrets
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path

from peerturn.machines.errors import StoreError
from peerturn.persistence.sqlite.files import Files
from peerturn.persistence.sqlite.folder import Folder


class Holders:
    def __init__(self, files: Files | None) -> None:
        self._files = files
        self._folder = Folder(files.path, files.inode) if files else None
        self.name: str | None = None
        """What `own` gives, once this runtime has claimed."""
        self._opened: dict[str, FileIO] = {}
        self._locked: FileIO | None = None

    def own(self) -> str:
        """This runtime's name as a holder. Call it under the write lock, as `sweep` is."""
        self.name = name = self.name or secrets.token_hex(8)
        if self._files:
            self._files.require_at_its_path()
            if not (self._locked and os.fstat(self._locked.fileno()).st_nlink):
                self._locked = None  # Someone has deleted the file, if there was one.
                self.sweep()
                self.hold(name)
                self._locked = self._opened[name]
        return name

    @property
    def descriptors(self) -> tuple[int, ...]:
        """A child that is handed these keeps this holder alive, if it is killed, until it ends."""
        if not (self._folder and self._locked):
            return ()
        return tuple(
            fd for fd in (self._locked.fileno(), self._folder.descriptor) if fd is not None
        )

    def hold(self, name: str) -> None:
        """Keeps that name alive until `let_go`. Call it under the write lock."""
        import filelock  # Late, since most commands never need it.

        if not (self._files and self._folder):
            return
        self._folder.mark(name)
        if earlier := self._opened.get(name):
            earlier.close()
        try:
            self._opened[name] = FileIO(self._path(name), "a")
            self._path(name).chmod(self._files.mode)  # Whoever may open the store may ask.
            filelock.lock_descriptor(self._opened[name].fileno(), poll_interval=0.001)
        except OSError as error:
            raise _unusable(error) from error

    def let_go(self, name: str) -> None:
        if self._folder and name in self._opened:
            self._folder.unmark(name)
            self._opened.pop(name).close()
            with suppress(OSError):
                self._path(name).unlink()

    def is_gone(self, holder: str | None) -> bool:
        if holder == self.name:
            return False
        if self._folder is None:
            return True
        if self._folder.is_marked_by_another(holder):
            return False
        try:
            with FileIO(self._path(holder)) as file:
                return _is_free(file)
        except FileNotFoundError:
            return True
        except OSError as error:
            raise _unusable(error) from error

    def with_files(self) -> list[str]:
        """The holders, alive or dead, that have a file beside the store."""
        if self._files is None:
            return []
        pattern = re.compile(re.escape(self._path("").name) + "([0-9a-f]{16})")
        try:
            names = os.listdir(self._files.path.parent)
        except OSError:
            return []
        return [match[1] for match in map(pattern.fullmatch, names) if match]

    def sweep(self) -> None:
        """Deletes dead holders' files. Under the write lock, none is made but not yet locked."""
        for holder in self.with_files():
            self.tidy(holder)

    def tidy(self, holder: str | None) -> None:
        """Deletes one holder's file if it is dead. Call it under the write lock."""
        with suppress(OSError, StoreError):  # Only tidiness depends on it.
            if self._files and self.is_gone(holder):
                self._path(holder).unlink()

    def release(self) -> None:
        for name in list(self._opened):
            self.let_go(name)
        self.disown()

    def disown(self) -> None:
        """Closes the descriptors. In a forked child that leaves the locks to the parent alone."""
        self._locked = None
        while self._opened:
            self._opened.popitem()[1].close()
        if self._folder:
            self._folder.close()

    def _path(self, holder: str | None) -> Path:
        assert self._files
        return Path(f"{self._files.path}-holder-{holder}")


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
