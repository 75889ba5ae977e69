"""Which Codex a thread is reached through."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from peerturn.executors.codex.errors import LinkLost, ServerStopping
from peerturn.executors.codex.link import Link, in_background
from peerturn.executors.codex.own_server import Launch, OwnServer
from peerturn.executors.codex.shared_server import SharedServer
from peerturn.executors.codex.thread import NativeThread

# Longer than a worker takes between the steps of a Turn, or between two looks at a busy thread.
_KEEP_SECONDS = 2.0
# A restarted server opens its threads again, and must not find them locked.
_REOPEN_SECONDS = 3.0


class ThroughHost:
    """The host's client, for every thread."""

    def __init__(self, new_link: Callable[[], Link]) -> None:
        self._new_link = new_link

    @contextmanager
    def thread(self, thread_id: str) -> Iterator[NativeThread]:
        yield NativeThread(self._new_link(), thread_id)

    def unlock(self, thread_id: str) -> None:
        return

    def let_go(self, thread_id: str, *, wait: bool = True) -> None:
        return


class ThroughServers:
    """The shared server if it has the thread open, and otherwise an app-server of our own.

    The shared one would keep a closed thread locked for a minute, with nobody to answer approvals.
    Our own is kept for a moment after each use, so that one serves all the steps of a Turn.
    """

    def __init__(self, launch: Launch, timeout: float) -> None:
        self._launch, self._timeout = launch, timeout
        self._kept: dict[str, tuple[OwnServer, threading.Timer]] = {}
        self._last_open: dict[str, float] = {}
        self._lock = threading.Lock()

    @contextmanager
    def thread(self, thread_id: str) -> Iterator[NativeThread]:
        if shared := SharedServer.if_running(self._launch.home, self._timeout):
            with closing(shared):
                if (thread := NativeThread(shared, thread_id)).is_loaded:
                    try:
                        yield thread
                    finally:
                        self._last_open[thread_id] = time.monotonic()
                    return
        if time.monotonic() - self._last_open.get(thread_id, -math.inf) < _REOPEN_SECONDS:
            raise ServerStopping
        server = self._take(thread_id)
        if server and not server.is_fresh:
            server.close()
            server = None
        server = server or OwnServer(self._launch, self._timeout)
        try:
            yield NativeThread(server, thread_id)
        except LinkLost:
            server.close()
            raise
        finally:
            self._keep(thread_id, server)

    def unlock(self, thread_id: str) -> None:
        """Frees the thread for any other Codex, and keeps our own if that can be done."""
        if server := self._take(thread_id):
            if server.unload(thread_id):
                self._keep(thread_id, server)
            else:
                server.close()

    def let_go(self, thread_id: str, *, wait: bool = True) -> None:
        """Ends our own Codex, and whatever it had running."""
        if server := self._take(thread_id):
            server.close() if wait else in_background(server.close)

    def _keep(self, thread_id: str, server: OwnServer) -> None:
        timer = threading.Timer(_KEEP_SECONDS, self.let_go, [thread_id])
        timer.daemon = True
        with self._lock:
            is_first = self._kept.setdefault(thread_id, (server, timer))[0] is server
        if is_first:
            timer.start()
        else:
            server.close()

    def _take(self, thread_id: str) -> OwnServer | None:
        with self._lock:
            server, timer = self._kept.pop(thread_id, (None, None))
        if timer:
            timer.cancel()
        return server
