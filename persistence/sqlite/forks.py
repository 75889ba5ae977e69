"""What happens to open stores when the process forks: the child gives them up."""

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from peerturn.machines.errors import UsageError
from peerturn.persistence.sqlite.connection import creating

if TYPE_CHECKING:
    from peerturn.persistence.store import Store

open_stores: "weakref.WeakSet[Store]" = weakref.WeakSet()
_paused: "list[Store]" = []
_unlockable: "dict[Path | None, Store]" = {}
"""Inherited in mid-transaction, and kept here so that nothing ever closes them."""


def require_lockable(path: str) -> None:
    if Path(os.path.realpath(path)) in _unlockable:
        raise UsageError(
            "This process was forked in the middle of a transaction on this store, so SQLite "
            "cannot lock it here. Start the process with spawn."
        )


def _before() -> None:
    """Lets other threads finish their transactions, and keeps them from starting more."""
    creating.acquire()
    for store in list(open_stores):
        if store.gate.lock.acquire(timeout=store.db.busy_timeout):
            _paused.append(store)


def _resume() -> None:
    while _paused:
        _paused.pop().gate.lock.release()
    creating.release()


def _in_child() -> None:
    for store in list(open_stores):
        if not store.abandon_in_child(idle=store in _paused):
            _unlockable[store.db.path] = store
    open_stores.clear()
    _resume()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_resume, after_in_child=_in_child)
