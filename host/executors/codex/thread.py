"""One native thread: whether it is free, and opening it as it was."""

import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from peerturn.executors.codex.errors import (
    InATurn,
    PermissionsChanged,
    Refused,
    ThreadBusy,
    UnknownThread,
)
from peerturn.executors.codex.files import Permissions, has_writer
from peerturn.executors.codex.identity import report_of
from peerturn.executors.codex.link import Link
from peerturn.executors.codex.protocol import Call, Json

# The UI keeps to itself what the person queues with Tab, and sends it when a turn has ended.
_RIGHT_OF_WAY_SECONDS = 0.5
_TURNS_PER_PAGE = 5

ACCOUNT = Call("account/read", {})

_OPEN_ELSEWHERE = (
    "The thread is open in a Codex that does not use the shared server. Close it there, or open "
    "it with a plain `codex resume`."
)


class Step(Enum):
    """Those of a Turn that another follows at once."""

    CHECK = auto()
    RUN = auto()


class NativeThread:
    """A thread in one Codex, as it was when it was last `read`."""

    def __init__(self, link: Link, thread_id: str) -> None:
        self.link = link
        self.id = thread_id
        self.facts: Json = {}
        self.passed: Step | None = None
        self.settings: Json = {}
        """Those that `resume` opens it with, if it is closed."""

    def read(self) -> Self:
        self.facts = read_thread(self.link, self.id)
        self.id = self.facts["id"]
        return self

    @property
    def _rollout(self) -> Path | None:
        return Path(self.facts["path"]) if self.facts.get("path") else None

    @property
    def is_loaded(self) -> bool:
        return bool(self.facts["status"]["type"] != "notLoaded")

    @cached_property
    def config(self) -> Json:
        try:
            config: Json = self.link.call(*self._config_call)["config"]
        except Refused as error:
            raise ThreadBusy(
                f"Codex cannot read its settings. Mend them, or update Codex. ({error})"
            ) from None
        return config

    def _about(self, method: str, **params: object) -> Call:
        return Call(method, {"threadId": self.id, **params})

    @property
    def _config_call(self) -> Call:
        return Call("config/read", {"cwd": self.facts["cwd"]})

    @property
    def _queue_call(self) -> Call:
        return self._about("thread/queue/list")

    @property
    def _goal_call(self) -> Call:
        return self._about("thread/goal/get")

    def _turns_call(self, items: str, per_page: int) -> Call:
        return self._about("thread/turns/list", itemsView=items, limit=per_page)

    @property
    def _last_turn_call(self) -> Call:
        return self._turns_call("notLoaded", 1)

    def asking_ahead(self) -> AbstractContextManager[None]:
        """For a block that calls `require_usable` and `report`."""
        calls = [ACCOUNT, self._config_call]
        if not self.is_loaded:
            calls += [self._queue_call, self._goal_call]
        elif self.link.is_attended:
            calls.append(self._last_turn_call)
        return self.link.asking_ahead(*calls)

    def report(self) -> dict[str, str]:
        return report_of(self.facts, self.link.call(*ACCOUNT))

    def require_usable(self) -> None:
        """For a thread at rest. It changes nothing, and raises with whatever would fail a Turn."""
        _ = self.config
        if not self.is_loaded:
            self._require_resumable()
        elif self.link.is_attended:
            self._give_way()

    def require_at_rest(self) -> None:
        if self.facts["status"]["type"] == "active":
            raise InATurn
        if not self.is_loaded and self.link.is_attended:
            raise ThreadBusy("The shared server has only just closed the thread.")
        if not self.is_loaded and is_locked(self.facts):
            raise ThreadBusy(_OPEN_ELSEWHERE)

    def is_in_a_turn_now(self) -> bool:
        return bool(self.read().facts["status"]["type"] == "active")

    def has_queued_messages(self) -> bool:
        """Those from `codex queue`, which whichever Codex has the thread open will run."""
        with suppress(Refused):  # A host's client may not have asked for experimental calls.
            return bool(self.link.call(*self._queue_call)["data"])
        return False

    def resume(self) -> Json:
        """Subscribes to it. A closed one opens with `settings` and the permissions that it had."""
        before = self._permissions()
        params: Json = {}
        if before and not self.is_loaded:
            params = before.to_keep(self.facts["cwd"])
            params["config"] = self.settings | params.get("config", {})
        elif not (before or self.link.is_attended):
            return {}  # The host has only just started it, and is subscribed.
        try:
            resumed = self.link.call(*self._about("thread/resume", excludeTurns=True, **params))
        except Refused as error:
            if "active writer" in str(error):
                raise ThreadBusy(_OPEN_ELSEWHERE) from None
            raise
        if self._permissions() != before:
            raise PermissionsChanged(
                "Codex resumed the thread with other approvals or another sandbox than it had. "
                "Check them in Codex, and connect the conversation again."
            )
        return resumed

    def last_turn(self) -> Json | None:
        return next(self._turns(self._last_turn_call), None)

    def find_turn(self, turn_id: str) -> Json | None:
        turns = self._turns(self._turns_call("full", _TURNS_PER_PAGE))
        return next((turn for turn in turns if turn["id"] == turn_id), None)

    def _turns(self, call: Call) -> Iterator[Json]:
        """Newest first."""
        return pages(self.link, call.method, **call.params)

    def _permissions(self) -> Permissions | None:
        return Permissions.read(self._rollout) if self._rollout else None

    def _require_resumable(self) -> None:
        if self._rollout and "archived_sessions" in self._rollout.parts:
            raise ThreadBusy(f"The thread is archived. Run `codex unarchive {self.id}`.")
        reopen = f"Open it with `codex resume {self.id}`."
        if self._permissions() is None:
            raise ThreadBusy(
                "The thread's record of its permissions is compressed or cannot be read, so they "
                f"could not be kept. {reopen}"
            )
        # Resuming the thread would set the model to work on either of these.
        if self.has_queued_messages():
            raise ThreadBusy(f"A message from `codex queue` is waiting in the thread. {reopen}")
        with suppress(Refused):  # Goals are turned off.
            goal = self.link.call(*self._goal_call)["goal"]
            if goal and goal["status"] == "active":
                raise ThreadBusy("The thread is pursuing a goal. Pause or clear the goal in Codex.")

    def _give_way(self) -> None:
        """Lets a message that the person has queued in the UI begin first."""
        if not (self._rollout and self._rollout.exists()):
            raise ThreadBusy("The thread has no message yet. Send it one in Codex.")
        while (last := self.last_turn()) and (seconds := _right_of_way(last)) > 0:
            time.sleep(seconds)
            if self.is_in_a_turn_now():
                raise InATurn


def _right_of_way(turn: Json) -> float:
    """For how many more seconds the person goes first, after this turn."""
    ended, now = turn.get("completedAt") or 0, time.time()
    if not 0 <= now - ended < 1 + _RIGHT_OF_WAY_SECONDS:
        return 0
    # That is in whole seconds, but the id is a UUIDv7, which begins with the millisecond.
    began = uuid.UUID(turn["id"]).int >> 80
    exactly = (began + (turn.get("durationMs") or 0)) / 1000
    return float(min(max(ended, exactly), ended + 1)) + _RIGHT_OF_WAY_SECONDS - now


def read_thread(link: Link, thread_id: str) -> Json:
    try:
        thread: Json = link.call("thread/read", {"threadId": thread_id})["thread"]
    except Refused as error:
        raise UnknownThread(
            f"Codex has no thread {thread_id}. See `peerturn threads`, and check CODEX_HOME. "
            f"({error})"
        ) from None
    return thread


def is_locked(thread: Json) -> bool:
    return bool(thread.get("path")) and has_writer(Path(thread["path"]), thread["id"])


def pages(link: Link, method: str, **params: object) -> Iterator[Any]:
    """The entries of a list, each page asked for when it is reached."""
    while True:
        page = link.call(method, params)
        yield from page["data"]
        if not page.get("nextCursor"):
            return
        params["cursor"] = page["nextCursor"]
