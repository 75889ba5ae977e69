"""Which Codex a thread is reached through."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from peerturn.executors.codex.errors import ServerStopping
from peerturn.executors.codex.link import Link, in_background
from peerturn.executors.codex.own_server import Launch, OwnServer
from peerturn.executors.codex.protocol import Call
from peerturn.executors.codex.shared_server import SharedServer
from peerturn.executors.codex.thread import NativeThread, Step

# Longer than a worker takes between the steps of a Turn, or between two looks at a busy thread.
_KEEP_SECONDS = 2.0
# A restarted server opens its threads again, and must not find them locked.
_REOPEN_SECONDS = 3.0


class ThroughHost:
    """The host's client, for every thread."""

    def __init__(self, new_link: Callable[[], Link]) -> None:
        self._new_link = new_link

    @contextmanager
    def thread(
        self, thread_id: str, *, after: Step | None = None, ahead: Sequence[Call] = ()
    ) -> Iterator[NativeThread]:
        link = self._new_link()
        with link.asking_ahead(*ahead):
            yield NativeThread(link, thread_id).read()

    def unlock(self, thread_id: str) -> None:
        return

    def let_go(self, thread_id: str, *, wait: bool = True) -> None:
        return


class ThroughServers:
    """The shared server if it has the thread open, and otherwise an app-server of our own.

    The shared one would keep a closed thread locked for a minute, with nobody to answer approvals.
    A link is kept for a moment after each use, so that one serves all the steps of a Turn.
    """

    def __init__(self, launch: Launch, timeout: float) -> None:
        self._launch, self._timeout = launch, timeout
        self._kept: dict[str, tuple[NativeThread, threading.Timer]] = {}
        self._last_open: dict[str, float] = {}
        self._lock = threading.Lock()

    @contextmanager
    def thread(
        self, thread_id: str, *, after: Step | None = None, ahead: Sequence[Call] = ()
    ) -> Iterator[NativeThread]:
        """It is looked for anew, unless it has only just passed the step `after`.

        The block's calls that are named in `ahead` are answered while the thread is being read.
        """
        kept = self._take(thread_id)
        go_on = kept and after and kept.passed is after
        if kept and not (kept.link.is_fresh and (go_on or kept.link.is_ours)):
            kept.link.close()
            kept = None
        thread = kept if kept and go_on else self._find(thread_id, kept)
        is_read = thread is not kept and bool(thread.facts)
        try:
            with thread.link.asking_ahead(*ahead):
                yield thread if is_read else thread.read()
        finally:
            if thread.link.is_attended:
                self._last_open[thread_id] = time.monotonic()
            self._keep(thread_id, thread)

    def unlock(self, thread_id: str) -> None:
        """Frees the thread for any other Codex, and keeps our own if that can be done."""
        if thread := self._take(thread_id):
            if isinstance(thread.link, OwnServer) and not thread.link.unload(thread_id):
                thread.link.close()
            else:
                self._keep(thread_id, thread)

    def let_go(self, thread_id: str, *, wait: bool = True) -> None:
        """Closes the link. That ends a Codex of our own, and whatever it had running."""
        if not (thread := self._take(thread_id)):
            return
        if wait:
            thread.link.close()
        else:
            in_background(thread.link.close)

    def _find(self, thread_id: str, ours: NativeThread | None) -> NativeThread:
        with ExitStack() as unused:
            if ours:
                unused.callback(ours.link.close)
            if opened := self._open_in_shared_server(thread_id):
                return opened
            if time.monotonic() - self._last_open.get(thread_id, -math.inf) < _REOPEN_SECONDS:
                raise ServerStopping
            unused.pop_all()
        link = ours.link if ours else OwnServer(self._launch, self._timeout)
        return NativeThread(link, thread_id)

    def _open_in_shared_server(self, thread_id: str) -> NativeThread | None:
        if shared := SharedServer.if_running(self._launch.home, self._timeout):
            with ExitStack() as unused:
                unused.callback(shared.close)
                if (thread := NativeThread(shared, thread_id).read()).is_loaded:
                    unused.pop_all()
                    return thread
        return None

    def _keep(self, thread_id: str, thread: NativeThread) -> None:
        timer = threading.Timer(_KEEP_SECONDS, self.let_go, [thread_id])
        timer.daemon = True
        with self._lock:
            is_first = self._kept.setdefault(thread_id, (thread, timer))[0] is thread
        if is_first:
            timer.start()
        else:
            thread.link.close()

    def _take(self, thread_id: str) -> NativeThread | None:
        with self._lock:
            thread, timer = self._kept.pop(thread_id, (None, None))
        if timer:
            timer.cancel()
        return thread
