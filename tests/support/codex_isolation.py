"""Runs a function in a network and a PID namespace of its own, with a cleared environment.

Codex then reaches nothing but loopback, and its daemon, which outlives every client, ends with
the function.
"""

import ctypes
import os
import pickle
import signal
import subprocess
import tempfile
import traceback
from functools import cache
from pathlib import Path

_NEW_MOUNTS, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_SET_PARENT_DEATH_SIGNAL = 1
_KEPT = ("PATH", "PYTHONPATH", "PEERTURN_")
_libc = ctypes.CDLL(None, use_errno=True)


@cache
def can_isolate():
    trial = "unshare --map-root-user --net --pid --fork --mount-proc ip link set lo up"
    return subprocess.run(trial, shell=True, capture_output=True).returncode == 0


def isolated(function):
    """What `function` returns, which must be picklable."""
    with tempfile.TemporaryFile() as outcome:

        def enter():
            _unshare()
            _in_a_child(be_init)

        def be_init():
            subprocess.run("mount -t proc proc /proc && ip link set lo up", shell=True, check=True)
            _in_a_child(perform, reap_orphans=True)

        def perform():
            kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}
            os.environ.clear()  # No account, key or proxy of the developer's goes with it.
            os.environ.update(kept, LANG="C.UTF-8")
            pickle.dump(function(), outcome)
            outcome.flush()

        _in_a_child(enter)
        outcome.seek(0)
        return pickle.load(outcome)


def _unshare():
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_NEW_USERS | _NEW_MOUNTS | _NEW_PIDS | _NEW_NETWORK):
        raise OSError(ctypes.get_errno(), "unshare")
    maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)


def _in_a_child(function, *, reap_orphans=False):
    if (child := os.fork()) == 0:
        try:
            _libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
            function()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    try:
        while os.waitpid(-1 if reap_orphans else child, 0)[0] != child:
            pass
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
