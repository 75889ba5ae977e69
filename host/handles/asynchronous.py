"""Derives a handle's async calls from its plain ones, so that each is written once."""

import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial, update_wrapper
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from peerturn.persistence.store import Store


class _Handle(Protocol):
    _store: Store


Handle = TypeVar("Handle", bound=_Handle)
Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def asynchronous(
    method: Callable[Concatenate[Handle, Arguments], Value],
    if_lost: Callable[..., object] | None = None,
) -> Callable[Concatenate[Handle, Arguments], Coroutine[Any, Any, Value]]:
    """The async form of a call that can share a commit. The store's writer runs it.

    Cancelled before it begins, it writes nothing. With `if_lost` it goes on all the same, and
    `if_lost` is given the call's arguments if it could not be committed.
    """

    async def call(self: Handle, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        lost = partial(if_lost, self, *args, **kwargs) if if_lost else None
        write = partial(method, self, *args, **kwargs)
        return await self._store.writer.run(write, insist=bool(lost), if_lost=lost)

    _name_after(method, call)
    return call


def in_thread(
    method: Callable[Concatenate[Handle, Arguments], Value],
) -> Callable[Concatenate[Handle, Arguments], Coroutine[Any, Any, Value]]:
    """The async form of a call that makes commits of its own. Cancelled, it goes on."""

    async def call(self: Handle, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        import asyncio  # Late, since it is slow to import and most programs never need it.

        self._store.writing.refuse_inside("An async call")
        return await asyncio.wrap_future(aside(self._store, partial(method, self, *args, **kwargs)))

    _name_after(method, call)
    return call


def aside(store: Store, function: Callable[[], Value]) -> Future[Value]:
    """Runs a function after the async calls made so far, on a thread that exit waits for."""
    future: Future[Value] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            store.writer.flush()
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], name="peerturn-aside").start()
    return future


class Block:
    """For `with` and `async with`: one write on the way in, and another on the way out."""

    def __init__(
        self, store: Store, enter: Callable[[], object], leave: Callable[[], object]
    ) -> None:
        self._store = store
        self._enter = enter
        self._leave = leave

    def __enter__(self) -> None:
        self._enter()

    def __exit__(self, *_: object) -> None:
        self._leave()

    async def __aenter__(self) -> None:
        import asyncio

        try:
            await self._store.writer.run(self._enter)
        except asyncio.CancelledError:  # The write may have begun.
            self._store.writer.submit(self._leave)
            raise

    async def __aexit__(self, *_: object) -> None:
        await self._store.writer.run(self._leave, insist=True)


def _name_after(method: Callable[..., object], call: Callable[..., object]) -> None:
    update_wrapper(call, method)
    call.__name__ += "_async"
    call.__qualname__ += "_async"
