"""A call that was handed to the writer, and how its caller is answered."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, Any

from attrs import define, field

if TYPE_CHECKING:
    import asyncio


@define(eq=False, repr=False, slots=False)
class Call:
    function: Callable[[], object]
    future: "Future[Any] | asyncio.Future[None]"
    insists: bool = True
    """It goes on though its task is cancelled."""
    if_lost: Callable[[], object] | None = None
    context: Context = field(factory=copy_context)
    since: float = field(factory=time.monotonic)
    begun: bool = False
    sequel: Callable[[], object] | None = None
    """What takes the place of `function` in the next commit, if this one does not end the call."""
    value: Any = None
    error: BaseException | None = None

    @property
    def is_unwanted(self) -> bool:
        return not self.insists and self.future.cancelled()

    def lose(self, error: BaseException) -> None:
        self.value, self.sequel, self.error = None, None, error
        if self.if_lost:
            with suppress(TypeError):  # It is given the call's own arguments, which may be wrong.
                self.if_lost()


def answer(calls: list[Call]) -> None:
    """Each loop is woken once, so that its tasks come back in time to share the next commit."""
    by_loop: defaultdict[asyncio.AbstractEventLoop, list[asyncio.Future[None]]] = defaultdict(list)
    for call in calls:
        if not isinstance(call.future, Future):
            by_loop[call.future.get_loop()].append(call.future)
        elif call.error is None:
            call.future.set_result(call.value)
        else:
            call.future.set_exception(call.error)
    for loop, futures in by_loop.items():
        with suppress(RuntimeError):  # The loop is closed, so nobody waits.
            loop.call_soon_threadsafe(_wake, futures)


def _wake(futures: "list[asyncio.Future[None]]") -> None:
    for future in futures:
        if not future.cancelled():
            future.set_result(None)
