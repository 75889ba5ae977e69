"""Disks that fail. All but `unprivileged` change their process, so use them in `isolated` tests."""

import ctypes
import errno
import os
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_NEW_MOUNTS, _NEW_USERS = 0x0002_0000, 0x1000_0000
_READ_ONLY, _REMOUNT = 1, 32
_NOBODY = 65_534


class SmallDisk:
    """Two megabytes of memory, mounted over a folder where no other process sees them."""

    def __init__(self, folder):
        self._folder = folder
        self._libc = ctypes.CDLL(None, use_errno=True)
        user, group = os.getuid(), os.getgid()
        if sys.platform != "linux" or self._libc.unshare(_NEW_USERS | _NEW_MOUNTS):
            pytest.skip("This system gives a process no private mounts.")
        try:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"0 {user} 1")
            Path("/proc/self/gid_map").write_text(f"0 {group} 1")
            self._mount(0)
        except PermissionError:
            pytest.skip("This system gives a process no private mounts.")

    @contextmanager
    def full(self):
        assert os.path.ismount(self._folder)
        ballast = self._folder / "ballast"
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            ballast.write_bytes(bytes(3 * 2**20))
        yield
        ballast.unlink()

    @contextmanager
    def read_only(self):
        self._mount(_REMOUNT | _READ_ONLY)
        yield
        self._mount(_REMOUNT)

    def _mount(self, flags):
        if self._libc.mount(b"tmpfs", bytes(self._folder), b"tmpfs", flags, b"size=2m"):
            raise OSError(ctypes.get_errno(), "mount failed")


@contextmanager
def files_limited_to(size):
    """A write past that offset in any file fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def unprivileged(*owned):
    """Permissions do not bind root, so root acts as nobody, who is first given these files."""
    if os.geteuid():
        yield
        return
    for path in owned:
        os.chown(path, _NOBODY, -1)
    os.seteuid(_NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)
