"""`with` blocks that end even when Ctrl-C lands in their own `__enter__` or `__exit__`.

A signal's exception can be raised before the first line of any Python function, so no `try` in
`__exit__` is enough. But a `with` statement looks `__exit__` up before it enters, and alone holds
what it got until it is left, by whichever way. So each gets a callable of its own, and a weak
reference to that tells at once of a block that was left without having ended.
"""

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

Given = TypeVar("Given")

Exit = Callable[[type[BaseException] | None, BaseException | None, Any], None]


class _WatchedExit:
    def __get__(self, block: "Block[Any] | None", owner: "type[Block[Any]]") -> Exit:
        if block is None:  # `ExitStack` asks the class.
            return owner.leave  # type: ignore[return-value]
        leave = partial(block.leave)  # A bound method would be let go of before it ran.
        if not block.entered:
            block.watch = weakref.ref(leave, block.finish)
        return leave


class Block(Generic[Given]):
    """Serves one `with` statement."""

    entered = False
    watch: "weakref.ref[Exit] | None" = None

    def begin(self) -> Given:
        raise NotImplementedError

    def end(self) -> None:
        """Gives back what `begin` took. Either may have been cut short anywhere before."""
        raise NotImplementedError

    @property
    def is_abandoned(self) -> bool:
        """It was left, and a second signal cut short the ending of it."""
        return self.watch is not None and self.watch() is None

    def __enter__(self) -> Given:
        self.entered = True
        try:
            return self.begin()
        except BaseException:
            self.finish()
            raise

    __exit__ = _WatchedExit()

    def leave(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.finish()

    def finish(self, _: object = None) -> None:
        self.end()
        self.watch = None


class OwnedLock:
    """A lock that knows whether this thread has it, which a flag set afterwards might not."""

    def __init__(self) -> None:
        lock = threading.RLock()
        self.acquire = lock.acquire
        self.release = lock.release
        self.is_mine: Callable[[], bool] = lock._is_owned  # type: ignore[attr-defined]


class Holding(Block[bool]):
    """Takes a lock if it is free within `seconds`, and gives whether it did."""

    _takes = False

    def __init__(self, lock: OwnedLock, seconds: float = -1) -> None:
        self._lock = lock
        self._seconds = seconds

    def begin(self) -> bool:
        self._takes = not self._lock.is_mine()
        return self._takes and self._lock.acquire(True, self._seconds)

    def end(self) -> None:
        if self._takes and self._lock.is_mine():
            self._lock.release()
