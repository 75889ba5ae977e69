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
            config: Json = self.link.call("config/read", {"cwd": self.facts["cwd"]})["config"]
        except Refused as error:
            raise ThreadBusy(
                f"Codex cannot read its settings. Mend them, or update Codex. ({error})"
            ) from None
        return config

    def call(self, method: str, **params: object) -> Json:
        return self.link.call(method, {"threadId": self.id, **params})

    def asking_ahead(self) -> AbstractContextManager[None]:
        """For a block that calls `require_free` and `report`."""
        self.require_at_rest()  # A busy thread is looked at again and again.
        about = {"threadId": self.id}
        calls = [ACCOUNT, Call("config/read", {"cwd": self.facts["cwd"]})]
        if not self.is_loaded:
            calls += [Call("thread/queue/list", about), Call("thread/goal/get", about)]
        elif self.link.is_attended:
            calls.append(Call("thread/turns/list", about | {"itemsView": "notLoaded", "limit": 1}))
        return self.link.asking_ahead(*calls)

    def report(self) -> dict[str, str]:
        return report_of(self.facts, self.link.call(*ACCOUNT))

    def require_free(self) -> None:
        """It changes nothing, and raises `ThreadBusy` with whatever would fail a Turn."""
        self.require_at_rest()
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
            return bool(self.call("thread/queue/list")["data"])
        return False

    def resume(self, settings: Json) -> Json:
        """Subscribes to it. A closed one opens with `settings` and the permissions that it had."""
        before = self._permissions()
        params: Json = {}
        if before and not self.is_loaded:
            params = before.to_keep(self.facts["cwd"])
            params["config"] = settings | params.get("config", {})
        elif not (before or self.link.is_attended):
            return {}  # The host has only just started it, and is subscribed.
        try:
            resumed = self.call("thread/resume", excludeTurns=True, **params)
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

    def turns(self, items: str = "notLoaded", per_page: int = 1) -> Iterator[Json]:
        """Newest first."""
        return pages(
            self.link, "thread/turns/list", threadId=self.id, itemsView=items, limit=per_page
        )

    def find_turn(self, turn_id: str) -> Json | None:
        turns = self.turns("full", _TURNS_PER_PAGE)
        return next((turn for turn in turns if turn["id"] == turn_id), None)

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
            if (goal := self.call("thread/goal/get")["goal"]) and goal["status"] == "active":
                raise ThreadBusy("The thread is pursuing a goal. Pause or clear the goal in Codex.")

    def _give_way(self) -> None:
        """Lets a message that the person has queued in the UI begin first."""
        if not (self._rollout and self._rollout.exists()):
            raise ThreadBusy("The thread has no message yet. Send it one in Codex.")
        while (last := next(self.turns(), None)) and (seconds := _right_of_way(last)) > 0:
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
