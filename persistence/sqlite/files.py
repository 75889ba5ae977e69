"""The store's files: that they can be used, and that they are still where they were."""

import os
import re
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path

from peerturn.machines.errors import StoreError
from peerturn.persistence.sqlite.blocks import Holding, OwnedLock
from peerturn.persistence.sqlite.folder import Folder

MAKE_WRITABLE = "Make it, its folder and any -wal and -shm files writable, then open it again."

creating = OwnedLock()

# SQLite goes on writing to a file that has lost its name, so a writer looks this often.
_CHECK_SECONDS = 0.05
_OPEN = "open"


class StoreGone(StoreError):
    """The store is no longer at its path. Unlike a full disk, that does not pass."""


class Files:
    """Never opens the store's own file: closing it again would drop SQLite's locks on it."""

    def __init__(self, path: Path, *, readonly: bool) -> None:
        self.path = path
        if os.path.isdir(path):
            raise StoreError(f"{path} is a folder, and a store is a file. Name a file inside it.")
        if not readonly:
            _create_privately(path)
        try:
            self._status = path.stat()
        except OSError as error:
            raise StoreError(
                f"There is no store at {path}. "
                "Check the path, or connect a conversation to create one (`peerturn connect` does)."
            ) from error
        self._require_one_name()
        if not readonly and not is_writable(path):
            # SQLite would open it to read, and leave behind a log that stays read-only for good.
            raise StoreError(f"The store {path} is read-only. {MAKE_WRITABLE}")
        self.inode = self._status.st_ino
        self.mode = self._status.st_mode & 0o666
        self._checked_at = time.monotonic()
        self._log: FileIO | None = None
        self._folder = Folder(path, self.inode)
        self._require_the_log_in_use()

    def watch_log(self) -> None:
        """Call it once SQLite has the log open. It has no lock on that file."""
        self._log = FileIO(f"{self.path}-wal")
        self._log_status = os.fstat(self._log.fileno())
        self._folder.mark(self._identify_log())
        self._folder.mark(_OPEN)

    def log_size(self) -> int:
        return self._log.seek(0, os.SEEK_END) if self._log else 0

    def require_together(self) -> None:
        """Refuses a write that nobody could find again. In a moved folder it can be found."""
        if (now := time.monotonic()) > self._checked_at + _CHECK_SECONDS:
            self._require_in_folder()
            self._checked_at = now

    def require_in_place(self) -> None:
        self._require_in_folder()
        if not _is(self._status, str(self.path), None):
            raise StoreGone(
                f"The folder of the store {self.path} was moved. Nothing is lost, but no more "
                "Turns start here. Open the store at its new path."
            )

    def require_at_its_path(self) -> None:
        """For every start. It leaves the log alone, since a `stat` of that slows the next sync."""
        if not _is(self._status, str(self.path), None):
            self.require_in_place()

    def close(self) -> None:
        if self._log:
            self._log.close()
        self._folder.close()

    def _require_in_folder(self) -> None:
        folder = self._folder.descriptor
        name = str(self.path) if folder is None else self.path.name
        if not _is(self._status, name, folder):
            raise StoreGone(f"The store {self.path} was deleted or replaced. Open it again.")
        if self._log and not _is(self._log_status, f"{name}-wal", folder):
            raise StoreGone(
                f"The store's log {self.path}-wal was deleted or replaced. Close every runtime "
                "that has the store open, which writes the log back, and then open it again."
            )

    def _identify_log(self) -> tuple[int, ...] | None:
        try:
            return tuple(os.stat(f"{self.path}{suffix}").st_ino for suffix in ("-wal", "-shm"))
        except OSError:
            return None

    def _require_the_log_in_use(self) -> None:
        """With any other log than those who have it open, this would be a second store."""
        is_marked = self._folder.is_marked_by_another
        for _ in range(3):  # They may be closing it, and others opening it, at this moment.
            if not is_marked(_OPEN) or is_marked(self._identify_log()):
                return
        raise StoreError(
            f"The store {self.path} is open elsewhere, and has lost its -wal or -shm file since. "
            "Undo any renaming, close every runtime that has it open, and then open it again."
        )

    def _require_one_name(self) -> None:
        """SQLite finds the log by the name, so under two it would be two stores in one file."""
        if self._status.st_nlink > 1:
            raise StoreError(
                f"The store {self.path} has a hard link, and using it under two names would "
                "corrupt it. Delete the name that has no -wal file beside it, or either if none "
                "has (`find -samefile` lists them). A symbolic link is safe."
            )
        if _is_mount_point(self.path):
            raise StoreError(
                f"The store {self.path} is mounted by itself, without the log and the locks "
                "beside it, and using it so would corrupt it. Mount its whole folder."
            )


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _is(known: os.stat_result, name: str, folder: int | None) -> bool:
    try:
        return os.path.samestat(known, os.stat(name, dir_fd=folder))
    except OSError:
        return False


def _is_mount_point(path: Path) -> bool:
    """`os.path.ismount` misses a bind mount within one file system."""
    if sys.platform != "linux":
        return False
    name = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
    try:
        mounts = Path("/proc/self/mountinfo").read_bytes()
    except OSError:
        return False
    return any(line.split(b" ")[4:5] == [name] for line in mounts.split(b"\n"))


def _create_privately(path: Path) -> None:
    # The file is opened only if it is new, and no other thread connects until it is closed again.
    try:
        with Holding(creating), suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise StoreError(
            f"Cannot create the store {path}: {error.strerror}. "
            "Check that its folder exists and is writable."
        ) from error
