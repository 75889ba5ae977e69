"""Holder locks: how a process knows that another's Turn is still being run.

A holder keeps two operating-system locks, and is alive while either is held. The system frees them
when the process dies and never before, so there is no lease to outlive and no clock. One is on a
small file beside the store, which every system can lock. The other is on one byte of the store's
folder, which nobody can delete while the store is in it.
"""

import hashlib
import os
import re
import secrets
import struct
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path

from peerturn.machines.errors import StoreError
from peerturn.persistence.sqlite.files import Files

if sys.platform != "win32":
    import fcntl


class Holders:
    def __init__(self, files: Files | None) -> None:
        self._files = files
        self.name: str | None = None
        """What `own` gives, once this runtime has claimed."""
        self._opened: dict[str, FileIO] = {}
        self._locked: FileIO | None = None

    def own(self) -> str:
        """This runtime's name as a holder. Call it under the write lock, as `sweep` is."""
        self.name = name = self.name or secrets.token_hex(8)
        if self._files:
            self._files.require_in_place()
            if not (self._locked and os.fstat(self._locked.fileno()).st_nlink):
                self._locked = None  # Someone has deleted the file, if there was one.
                self.sweep()
                self.hold(name)
                self._locked = self._opened[name]
        return name

    @property
    def descriptors(self) -> tuple[int, ...]:
        """A child that is handed these keeps this holder alive, if it is killed, until it ends."""
        if not (self._files and self._locked):
            return ()
        return tuple(fd for fd in (self._locked.fileno(), self._files.folder) if fd is not None)

    def hold(self, name: str) -> None:
        """Keeps that name alive until `let_go`. Call it under the write lock."""
        import filelock  # Late, since most commands never need it.

        if self._files is None:
            return
        _lock_byte(self._files, name, "F_OFD_SETLK", "F_RDLCK")
        if earlier := self._opened.get(name):
            earlier.close()
        try:
            self._opened[name] = FileIO(self._path(name), "a")
            self._path(name).chmod(self._files.mode)  # Whoever may open the store may ask.
            filelock.lock_descriptor(self._opened[name].fileno(), poll_interval=0.001)
        except OSError as error:
            raise _unusable(error) from error

    def let_go(self, name: str) -> None:
        if self._files and name in self._opened:
            _lock_byte(self._files, name, "F_OFD_SETLK", "F_UNLCK")
            self._opened.pop(name).close()
            with suppress(OSError):
                self._path(name).unlink()

    def is_gone(self, holder: str | None) -> bool:
        if holder == self.name:
            return False
        if self._files is None:
            return True
        if _lock_byte(self._files, holder, "F_OFD_GETLK", "F_WRLCK"):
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
        self._locked = None
        for name in list(self._opened):
            self.let_go(name)

    def disown(self) -> None:
        """Closes a forked child's copies, which leaves the locks to the parent alone."""
        while self._opened:
            self._opened.popitem()[1].close()
        if self._files:
            self._files.close()

    def _path(self, holder: str | None) -> Path:
        assert self._files
        return Path(f"{self._files.path}-holder-{holder}")


def _lock_byte(files: Files, holder: str | None, command: str, kind: str) -> bool:
    """Runs a lock command on the holder's byte of the folder. Returns whether that is locked.

    These locks belong to the descriptor, so unlike the older kind they outlast the closing of
    another. Where the system has none, the holder's file has to do.
    """
    if sys.platform == "win32" or files.folder is None or not hasattr(fcntl, command):
        return False
    # With the inode, since a backup in the same folder names the same holders.
    digest = hashlib.blake2b(f"{files.inode}/{holder}".encode(), digest_size=7).digest()
    offset, lock = int.from_bytes(digest), getattr(fcntl, kind)
    if sys.platform == "linux":
        layout, fields, kind_at = "hhqqi4x", (lock, os.SEEK_SET, offset, 1, 0), 0
    else:
        layout, fields, kind_at = "qqihh", (offset, 1, 0, lock, os.SEEK_SET), 3
    try:
        answer = fcntl.fcntl(files.folder, getattr(fcntl, command), struct.pack(layout, *fields))
    except OSError:
        return False
    return bool(struct.unpack(layout, answer)[kind_at] != fcntl.F_UNLCK)


def _is_free(file: FileIO) -> bool:
    if sys.platform == "win32":
        import filelock

        return filelock.lock_descriptor(file.fileno(), blocking=False)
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
