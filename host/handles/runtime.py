"""The host's entry to a store."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import MINYEAR, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from peerturn.handles.asynchronous import asynchronous, in_thread
from peerturn.handles.conversation import Conversation
from peerturn.handles.following import Following, require_function
from peerturn.handles.looking import Looking, check_requester
from peerturn.handles.requester import Requester
from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.records import Problem, Pruning, Recovery
from peerturn.machines.values import parties
from peerturn.machines.values.fields import (
    FLAG,
    GOAL_ID,
    ID,
    SECONDS,
    TITLE,
    ListOf,
    Omissible,
    require_object,
    wrong_type,
)
from peerturn.machines.values.limits import Limits
from peerturn.machines.values.parties import PROFILE, Identity
from peerturn.persistence.sqlite.connection import damaged
from peerturn.persistence.store import Store
from peerturn.reads import find
from peerturn.upkeep.erase import erase
from peerturn.upkeep.prune import prune
from peerturn.upkeep.recover import recover
from peerturn.upkeep.verify import verify
from peerturn.writes import conversations, serving, sources
from peerturn.writes.holder import Holder

if TYPE_CHECKING:
    from sqlite_utils import Database

_EXECUTORS = ListOf(parties.NAME, 0, 100)


class Runtime(Looking, Following):
    """Opens or creates a store. Threads may share it, and many processes may open one file.

    `limits` and `executors` are kept in the store; omitted, they are inherited. A write that
    cannot get the store's lock within `busy_timeout` seconds raises `Busy`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        limits: Limits | None = None,
        executors: Sequence[str] | None = None,
        clock: Callable[[], float] = time.time,
        readonly: bool = False,
        busy_timeout: float = 10.0,
    ) -> None:
        if not isinstance(limits, Limits | None):
            raise wrong_type("limits", "a Limits", limits)
        if executors is not None:
            executors = _EXECUTORS.check("executors", executors)
        store = Store(
            _file_name(path),
            readonly=FLAG.check("readonly", readonly),
            busy_timeout=min(SECONDS.check("busy_timeout", busy_timeout), 86_400),
            clock=require_function("clock", clock),
        )
        super().__init__(store)
        self._holder = Holder(store)
        try:
            with self._store.reading:
                self.id = self._store.settings.runtime_id()
                """The store's random identity."""
            self._configure(limits, executors)
        except BaseException:
            self.close()
            raise

    @property
    def path(self) -> Path | None:
        """The store's file, with links resolved, or `None` in memory."""
        return self._store.db.path

    @property
    def limits(self) -> Limits:
        with self._store.reading:
            return self._store.settings.limits()

    @property
    def executors(self) -> tuple[str, ...]:
        with self._store.reading:
            return self._store.settings.executors()

    def connect(
        self, session_id: str, identity: Identity, *, title: str = "", replace: bool = False
    ) -> Conversation:
        """Reports a live conversation. `replace` disconnects others on its native thread."""
        ID.check("session_id", session_id)
        identity, title = parties.require_identity(identity), TITLE.check("title", title)
        store = self._store
        with store.writing as now:
            serving.end_lost_reservations(store, now, session_id)
            conversations.connect(
                store, session_id, identity, title, FLAG.check("replace", replace)
            )
        return Conversation(self._holder, session_id)

    def add_executor(self, name: str) -> None:
        """Lists an executor, so that its conversations can receive."""
        parties.NAME.check("executor", name)
        with self._store.writing:
            if name not in (listed := self._store.settings.executors()):
                longer = _EXECUTORS.check("executors", [*listed, name])
                conversations.configure_executors(self._store, longer)

    def first_report(self, identity: Identity, report: Mapping[str, str]) -> dict[str, str]:
        """What an executor first reported about an identity. The first call records `report`.

        It lets an `observe` tell a real change from a host's own words for the same thing.
        """
        store, identity = self._store, parties.require_identity(identity)
        for name, value in require_object("report", report).items():
            parties.NAME.check(f"report.{parties.NAME.check('A key of report', name)}", value)
        with store.reading:
            first = store.conversations.report(identity)
        if first is None:
            with store.writing:
                store.conversations.add_report(identity, report)
                if (first := store.conversations.report(identity)) is None:
                    raise damaged(f"the first report on thread {identity.native_thread} is lost")
        return first

    def register(
        self,
        goal_id: str,
        agent_id: str,
        *,
        goal_instance_id: str | None = None,
        profile: str = PROFILE,
        session_id: str | None = None,
    ) -> Requester:
        """Joins an Agent to the Goal's live lifetime, or starts one.

        `session_id` is the conversation that it speaks from, by which a cycle is noticed.
        """
        Omissible(ID).check("session_id", session_id)
        check_requester(goal_id, agent_id, goal_instance_id)
        parties.require_profile(profile)
        with self._store.writing:
            found = sources.register(self._store, goal_id, agent_id, goal_instance_id, session_id)
        return Requester(self._store, *found)

    def end_goal(self, goal_id: str) -> None:
        """Ends the Goal's lifetime for good, and closes its sources."""
        with self._store.writing as now:
            sources.end_goal(self._store, GOAL_ID.check("goal_id", goal_id), now)

    def decline(self, parent_request_id: str) -> Source:
        """Answers a waiting source with no. It can still be allowed, and can ask again."""
        with self._store.writing as now:
            sources.decline(self._store, parent_request_id, now)
            return find.source(self._store, parent_request_id)[1]

    def transaction(self) -> AbstractContextManager["Database"]:
        """Commits several calls and the host's own SQL together. It nests, within one thread."""
        return self._store.transaction()

    def recover(self) -> Recovery:
        """Settles Turns that are overdue or have lost their holder, and publishes owed results."""
        return recover(self._holder)

    def verify(self) -> list[Problem]:
        """Checks the rows against the journal, the digests, the routes and SQLite's integrity."""
        return verify(self._store)

    def prune(
        self,
        before: float | datetime,
        *,
        dry_run: bool = False,
        progress: Callable[[float], object] | None = None,
    ) -> Pruning:
        """Deletes work that had finished by `before`. `progress` is told the fraction done.

        It keeps every request with a live Turn, an owed or unconsumed result, or a failure that
        its requester can still act on. A retry of what it deleted gets `Pruned`.
        """
        moment = SECONDS.check("before", _in_seconds(before))
        if progress is not None:
            require_function("progress", progress)
        return prune(self._store, moment, FLAG.check("dry_run", dry_run), progress)

    def erase(self, session_id: str) -> bool:
        """`Conversation.erase` by id, so that one that was cut short can be repeated.

        It says whether anything was left to remove.
        """
        return erase(self._store, ID.check("session_id", session_id))

    def close(self) -> None:
        """Closes the store. A Turn that it still holds is then settled by the next to look."""
        self._holder.close()

    connect_async = asynchronous(connect)
    add_executor_async = asynchronous(add_executor)
    first_report_async = asynchronous(first_report)
    register_async = asynchronous(register)
    end_goal_async = asynchronous(end_goal)
    decline_async = asynchronous(decline)
    recover_async = in_thread(recover)
    erase_async = in_thread(erase)
    prune_async = in_thread(prune)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Runtime {self.path or 'in memory'}>"

    def _configure(self, limits: Limits | None, executors: Sequence[str] | None) -> None:
        if limits in (None, self.limits) and executors in (None, self.executors):
            return
        store = self._store
        with store.writing:
            if limits is not None:
                store.settings.set_limits(limits)
            if executors is not None:
                conversations.configure_executors(store, executors)


def _file_name(path: object) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str):
        raise wrong_type("path", "a file's path", path)
    if not name or "\0" in name:
        raise InvalidInput('path is empty or holds a NUL. Give a file\'s path, or ":memory:".')
    return name


def _in_seconds(moment: float | datetime) -> float:
    if not isinstance(moment, datetime):
        return moment
    try:
        return max(0.0, moment.timestamp())
    except (ValueError, OverflowError):  # The local time of the first or the last day there is.
        return 0.0 if moment.year == MINYEAR else math.inf
