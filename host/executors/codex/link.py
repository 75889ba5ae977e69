"""JSON-RPC with an app-server, for one caller at a time, whatever carries the messages."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import count
from queue import Empty, SimpleQueue

from peerturn.executors.codex.errors import CodexFailed, LinkLost, Refused, ServerStopping
from peerturn.executors.codex.program import require_version
from peerturn.executors.codex.protocol import Call, Json


class Link(ABC):
    """A subclass puts what arrives in `_inbox`, and at the end the error that says why."""

    is_attended = False
    """A person has the threads open, and answers what Codex asks."""
    is_ours = False
    """Closing the link ends its Codex, and all that is running there."""

    def __init__(self, timeout: float) -> None:
        self.is_lost = False
        self._timeout = timeout
        self._inbox: SimpleQueue[Json | CodexFailed] = SimpleQueue()
        self._unread: deque[Json] = deque()
        self._ids = count(1)
        self._ahead: dict[int, Call] = {}

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _send(self, message: Json) -> None: ...

    @property
    def is_fresh(self) -> bool:
        """Whether a new link would say the same."""
        return not self.is_lost

    def call(self, method: str, params: Json) -> Json:
        """Other messages that come meanwhile are kept for `next_message`."""
        ahead = (sent for sent, call in self._ahead.items() if call == (method, params))
        sent = next(ahead, None) or self.post(method, params)
        self._ahead.pop(sent, None)
        reply = self._reply_to(sent)
        if "error" in reply:
            words = reply["error"]["message"]
            raise ServerStopping() if "Server is draining" in words else Refused(words)
        result: Json = reply["result"]
        return result

    @contextmanager
    def asking_ahead(self, *calls: Call) -> Iterator[None]:
        """Sends these at once, for the block to `call` without waiting for each in turn."""
        self._ahead = {self.post(*call): call for call in calls}
        try:
            yield
        finally:
            self._ahead = {}  # What was not used would be stale later.

    def _reply_to(self, sent: int) -> Json:
        for message in self._unread:
            if is_reply(message, sent):
                self._unread.remove(message)
                return message
        deadline = time.monotonic() + self._timeout
        while message := self._receive(deadline - time.monotonic()):
            if is_reply(message, sent):
                return message
            self._unread.append(message)
        self.is_lost = True
        raise LinkLost(f"Codex did not reply within {self._timeout:g} seconds.")

    def post(self, method: str, params: Json) -> int:
        """A call whose reply comes through `next_message`. It returns the call's id."""
        self._send({"id": (sent := next(self._ids)), "method": method, "params": params})
        return sent

    def next_message(self, seconds: float) -> Json:
        """It is empty if none came in time."""
        return self._unread.popleft() if self._unread else self._receive(seconds)

    def hears(self, method: str, thread_id: str, seconds: float) -> bool:
        """Whether that notification comes in time. What comes before it is dropped."""
        deadline = time.monotonic() + seconds
        while message := self.next_message(deadline - time.monotonic()):
            if message.get("method") == method and message["params"]["threadId"] == thread_id:
                return True
        return False

    def has_unread(self, method: str) -> bool:
        return any(message.get("method") == method for message in self._unread)

    def _receive(self, seconds: float) -> Json:
        try:
            message = self._inbox.get(timeout=max(seconds, 0))
        except Empty:
            return {}
        if isinstance(message, CodexFailed):
            self.is_lost = True
            self._inbox.put(message)
            raise message
        return message

    def _initialize(self) -> None:
        client = {"name": "peerturn", "version": _own_version()}
        greeting = {"clientInfo": client, "capabilities": {"experimentalApi": True}}
        try:
            require_version(self.call("initialize", greeting)["userAgent"])
            self._send({"method": "initialized"})
        except BaseException:
            self.close()
            raise


@cache
def _own_version() -> str:
    return version("peerturn")


def is_reply(message: Json, call_id: int | None) -> bool:
    return "id" in message and message["id"] == call_id and "method" not in message


def in_background(work: Callable[[], object]) -> None:
    """On a daemon thread, unlike a pool's, so that a Codex that hangs cannot hold up an exit."""
    threading.Thread(target=work, name="peerturn-codex", daemon=True).start()
