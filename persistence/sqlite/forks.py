"""What happens to open stores when the process forks: the child gives them up."""

import os
import weakref
from pathlib import Path

from peerturn.machines.errors import UsageError
from peerturn.persistence.sqlite.files import creating
from peerturn.persistence.sqlite.gate import Gate
from peerturn.persistence.sqlite.holders import Holders

_open: "weakref.WeakKeyDictionary[Gate, Holders]" = weakref.WeakKeyDictionary()
_paused: list[Gate] = []
_unlockable: dict[Path | None, Gate] = {}
"""Inherited in mid-transaction, and kept here so that nothing ever closes them."""


def watch(gate: Gate, holders: Holders) -> None:
    _open[gate] = holders


def forget(gate: Gate) -> None:
    _open.pop(gate, None)


def require_lockable(path: str) -> None:
    if Path(os.path.realpath(path)) in _unlockable:
        raise UsageError(
            "This process was forked in the middle of a transaction on this store, so SQLite "
            "cannot lock it here. Start the process with spawn."
        )


def _before() -> None:
    """Lets other threads finish their transactions, and keeps them from starting more."""
    creating.acquire()
    for reference in _open.keyrefs():
        if (gate := reference()) and gate.lock.acquire(timeout=gate.db.busy_timeout):
            _paused.append(gate)


def _resume() -> None:
    while _paused:
        _paused.pop().lock.release()
    creating.release()


def _in_child() -> None:
    for gate, holders in list(_open.items()):
        gate.shut_because = "A runtime cannot cross a fork. Open another in this process."
        holders.disown()
        if gate.db.files:
            gate.db.files.close()
        # SQLite keeps one record of a file's locks for a process, and a child inherits the record
        # without the locks. Closing clears it, but would also end a transaction of the parent's.
        if gate in _paused and not gate.levels:
            gate.db.close()
        else:
            _unlockable[gate.db.path] = gate
    _open.clear()
    _resume()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_resume, after_in_child=_in_child)
