"""Marks on the store's folder: locks on single bytes of it, which have no file to delete.

They belong to the descriptor, so unlike the older kind of lock they outlast the closing of another.
Where the system has none, nothing is ever marked, and the holders' files have to do.
"""

import hashlib
import os
import struct
import sys
import weakref
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class Folder:
    """The folder that a store is in, wherever that is moved to."""

    def __init__(self, store: Path, inode: int) -> None:
        self._inode = inode  # A backup in the same folder names the same holders.
        self.descriptor: int | None = None
        with suppress(OSError):
            descriptor = os.open(store.parent, os.O_RDONLY)
            self._close = weakref.finalize(self, os.close, descriptor)
            self._close.atexit = False
            self.descriptor = descriptor

    def mark(self, name: object) -> None:
        """It lasts until `unmark`, `close` or the end of the process."""
        self._lock(name, "F_OFD_SETLK", "F_RDLCK")

    def unmark(self, name: object) -> None:
        self._lock(name, "F_OFD_SETLK", "F_UNLCK")

    def is_marked_by_another(self, name: object) -> bool:
        return self._lock(name, "F_OFD_GETLK", "F_WRLCK")

    def close(self) -> None:
        if self.descriptor is not None:
            self.descriptor = None
            self._close()

    def _lock(self, name: object, command: str, kind: str) -> bool:
        if sys.platform == "win32" or self.descriptor is None or not hasattr(fcntl, command):
            return False
        digest = hashlib.blake2b(f"{self._inode}/{name}".encode(), digest_size=7).digest()
        offset, lock = int.from_bytes(digest), getattr(fcntl, kind)
        if sys.platform == "linux":  # Each system orders the fields of `struct flock` its own way.
            layout, fields, kind_at = "hhqqi4x", (lock, os.SEEK_SET, offset, 1, 0), 0
        else:
            layout, fields, kind_at = "qqihh", (offset, 1, 0, lock, os.SEEK_SET), 3
        try:
            found = fcntl.fcntl(
                self.descriptor, getattr(fcntl, command), struct.pack(layout, *fields)
            )
        except OSError:
            return False
        return bool(struct.unpack(layout, found)[kind_at] != fcntl.F_UNLCK)
