"""What a writing connection need not read again, because nothing can have changed it."""

from collections.abc import Hashable
from typing import Any

_MOST = 32  # Few, since a value can be a megabyte of text.


class Recall:
    """Values that this connection read or wrote, kept from one write transaction to the next.

    It errs towards forgetting. Everything goes when another connection has committed, when a
    host's SQL has run, when anything is rolled back, and on any write of our own that does not
    say otherwise. Outside a write transaction nothing is recalled.
    """

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._mark: object = None
        self._trusted = False

    def resume(self, mark: object) -> None:
        """The write lock is held. `mark` differs from the last if anyone else has written."""
        if mark != self._mark:
            self._kept.clear()
        self._trusted = True

    def suspend(self, mark: object = None) -> None:
        """Nothing is recalled until the next transaction, and then only if `mark` still holds."""
        self._mark, self._trusted = mark, False

    def forget(self) -> None:
        self._kept.clear()

    def get(self, key: Hashable) -> Any:
        return self._kept.get(key) if self._trusted else None

    def keep(self, key: Hashable, value: object) -> None:
        if self._trusted:
            if len(self._kept) >= _MOST:
                self._kept.clear()
            self._kept[key] = value
