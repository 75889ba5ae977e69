"""A holder is alive from its first claim until its process ends, whatever happens to its file."""

import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from peerturn import Runtime
from support import stored
from support.patience import until

HOLD = """
import signal, subprocess, sys
from peerturn import Runtime
runtime = Runtime(sys.argv[1])
claim = runtime.conversation("session-1").claim()
handed = runtime._store.holders.descriptors
options = {"pass_fds": handed} if sys.argv[2] == "handed" else {"close_fds": False}
subprocess.Popen(["cat"], **options)
print(flush=True)
signal.pause()
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs a lock on a folder.")


@contextmanager
def holder_with_a_child(path, locks="kept"):
    """The child program lives until the holder's standard input is closed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, path, locks], **pipes) as process:
        process.stdout.readline()
        try:
            yield process
        finally:
            process.kill()


def looks_lost(path, receipt):
    with Runtime(path, readonly=True) as newcomer:
        return newcomer.request(receipt.request_id).blocked_by == "holder_lost"


@on_linux
def test_a_holder_without_its_file_is_alive_until_killed_and_its_child_keeps_nothing(scene, path):
    receipt = scene.ask()
    with holder_with_a_child(path) as holder:
        stored.holder_files(path)[0].unlink()
        assert not looks_lost(path, receipt)
        assert not scene.runtime.recover()

        holder.kill()
        holder.wait()
        assert looks_lost(path, receipt)


def test_a_child_that_was_handed_the_locks_keeps_a_killed_holder_alive(scene, path):
    receipt = scene.ask()
    with holder_with_a_child(path, "handed") as holder:
        holder.kill()
        holder.wait()
        assert not looks_lost(path, receipt)

        holder.communicate()
        until(lambda: looks_lost(path, receipt))


@on_linux
def test_closing_another_descriptor_of_the_folder_frees_no_holder(scene, path):
    receipt = scene.ask()
    scene.conversation.claim()
    stored.holder_files(path)[0].unlink()

    os.close(os.open(path.parent, os.O_RDONLY))
    Runtime(path).close()

    assert not looks_lost(path, receipt)
    scene.runtime.close()
    assert looks_lost(path, receipt)


def test_a_holder_that_has_only_its_file_is_alive_as_version_1s_are(scene, path):
    receipt = scene.ask()
    with Runtime(path) as earlier:
        earlier.conversation("session-1").claim()
        [file] = stored.holder_files(path)

    with file.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert not looks_lost(path, receipt)
    assert looks_lost(path, receipt)


def test_a_holder_of_the_store_does_not_hold_a_backup_in_the_same_folder(scene, path):
    receipt = scene.ask()
    scene.conversation.claim()
    stored.query(path, "VACUUM INTO ?", str(backup := path.with_name("backup.db")))

    assert looks_lost(backup, receipt)
