"""The host's entry to a store."""

import os
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from peerturn.handles.conversation import Conversation
from peerturn.handles.requester import Requester
from peerturn.machines.errors import InvalidInput, NotFound, Pruned
from peerturn.machines.progress import Stage
from peerturn.machines.records import (
    Event,
    Grant,
    Problem,
    Pruning,
    Recovery,
    RequestView,
    Source,
    Turn,
)
from peerturn.machines.status import Status
from peerturn.machines.values import parties
from peerturn.machines.values.fields import (
    FLAG,
    GOAL_ID,
    GOAL_INSTANCE_ID,
    ID,
    PAGE_SIZE,
    SECONDS,
    SEQ,
    TITLE,
    ListOf,
    OneOf,
    Pattern,
    Whole,
    require_object,
    wrong_type,
)
from peerturn.machines.values.limits import Limits
from peerturn.machines.values.parties import PROFILE, Identity
from peerturn.persistence.sqlite.hooks import AfterCommit, BeforeCommit
from peerturn.persistence.store import Store
from peerturn.reads import find, prefixes, records
from peerturn.reads import status as overview
from peerturn.reads.wait import Wait
from peerturn.upkeep import prune as pruning
from peerturn.upkeep import recover as recovering
from peerturn.upkeep import verify as verifying
from peerturn.writes import parties as directory
from peerturn.writes.holder import Holder

if TYPE_CHECKING:
    from sqlite_utils import Database

Before = TypeVar("Before", bound=BeforeCommit)
After = TypeVar("After", bound=AfterCommit)

_EXECUTORS = ListOf(parties.NAME, 0, 100)
_REQUESTER = Pattern("[A-Za-z0-9._:/-]{1,361}", "GOAL/AGENT, or either part")
_STAGES = ListOf(OneOf(*Stage), 0, 100)
_PAGING = Whole(1, 1_000_000)


class Runtime:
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
        self._store = Store(
            _file_name(path),
            readonly=FLAG.check("readonly", readonly),
            busy_timeout=min(SECONDS.check("busy_timeout", busy_timeout), 86_400),
            clock=_callable("clock", clock),
        )
        self._holder = Holder(self._store)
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
        with store.writing:
            if FLAG.check("replace", replace):
                for twin in store.conversations.on_thread(identity):
                    directory.disconnect(store, twin)
            if not title and (known := store.conversations.get(session_id)):
                title = known.title
            directory.record(store, session_id, identity, title, connected=True)
        return Conversation(self._holder, session_id)

    def first_report(self, identity: Identity, report: Mapping[str, str]) -> dict[str, str]:
        """What an executor first reported about an identity. The first call records `report`.

        It lets an `observe` tell a real change from a host's own words for the same thing.
        """
        store, identity = self._store, parties.require_identity(identity)
        for name, value in require_object("report", report).items():
            parties.NAME.check(f"report.{parties.NAME.check('A key of report', name)}", value)
        while True:
            with store.reading:
                if (first := store.conversations.report(identity)) is not None:
                    return first
            with store.writing:
                store.conversations.add_report(identity, report)

    def register(
        self,
        goal_id: str,
        agent_id: str,
        *,
        goal_instance_id: str | None = None,
        profile: str = PROFILE,
    ) -> Requester:
        """Joins an Agent to the Goal's live lifetime, or starts one."""
        _check_requester(goal_id, agent_id, goal_instance_id)
        parties.require_profile(profile)
        with self._store.writing:
            found = directory.register(self._store, goal_id, agent_id, goal_instance_id)
        return Requester(self._store, *found)

    def end_goal(self, goal_id: str) -> None:
        """Ends the Goal's lifetime for good, and closes its sources."""
        store = self._store
        with store.writing as now:
            if not store.requesters.has_lifetime(GOAL_ID.check("goal_id", goal_id)):
                raise NotFound(f"There is no Goal {goal_id}. Check the id.")
            for requester in store.requesters.end_lifetime(goal_id):
                for source in store.sources.open(requester):
                    directory.close_source(store, requester, source, now)

    def conversation(self, session_id: str) -> Conversation:
        with self._store.reading:
            find.conversation(self._store, session_id)
        return Conversation(self._holder, session_id)

    def conversations(self) -> list[Conversation]:
        """All of them, connected or not, by session id."""
        with self._store.reading:
            session_ids = self._store.conversations.session_ids()
        return [Conversation(self._holder, session_id) for session_id in session_ids]

    def requester(
        self, goal_id: str, agent_id: str, *, goal_instance_id: str | None = None
    ) -> Requester:
        """A registered Agent in the lifetime named, or else in the latest that it joined."""
        _check_requester(goal_id, agent_id, goal_instance_id)
        with self._store.reading:
            found = self._store.requesters.find(goal_id, agent_id, goal_instance_id)
        if found is None:
            raise NotFound(
                f"Agent {agent_id} is not registered in Goal {goal_id}. Check the ids, or register "
                "it (`peerturn source open` does)."
            )
        return Requester(self._store, *found)

    def source(self, parent_request_id: str) -> Source:
        """Any source, open or closed."""
        with self._store.reading:
            return find.source(self._store, parent_request_id)[1]

    def request(self, request_id: str) -> RequestView:
        """Any request, with its Turns' raw output. It marks nothing."""
        with self._store.reading:
            entries = find.request(self._store, request_id)
            return records.request(self._store, entries, outputs=True)

    def turn(self, key: str) -> Turn:
        with self._store.reading:
            return records.turn(self._store, find.turn(self._store, key))

    def sources(self) -> list[Source]:
        """Every requester's open sources, oldest first."""
        with self._store.reading:
            return list(self._store.sources.open().values())

    def grants(
        self, session_id: str | None = None, *, lapsed: bool = False, limit: int = 100
    ) -> list[Grant]:
        """The first grants of one conversation or of all. Lapsed ones only with `lapsed`."""
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            if session_id is not None:
                find.conversation(self._store, session_id)
            return overview.grants(
                self._store, session_id, limit, lapsed=FLAG.check("lapsed", lapsed)
            )

    def status(
        self,
        session_id: str | None = None,
        *,
        requester: str | None = None,
        stages: Sequence[Stage | str] = (),
        limit: int | None = None,
        page: int = 1,
    ) -> Status:
        """One consistent page of the store, unfinished work first. It marks nothing.

        A page holds a few conversations with `limit` items each or, given a session, `limit` items
        of that one. `requester` is `GOAL/AGENT` or either part. A filter leaves out human Turns.
        """
        if requester is not None:
            _REQUESTER.check("requester", requester)
        if limit is not None:
            _PAGING.check("limit", limit)
        _PAGING.check("page", page)
        wanted = set(map(Stage, _STAGES.check("stages", stages)))
        with self._store.reading:
            return overview.status(self._store, session_id, requester, wanted, limit, page)

    def resolve(self, kind: prefixes.Kind, prefix: str) -> str:
        """The one id that is `prefix` or starts with it, or `NotFound` or `InvalidInput`.

        For a Turn's key, a request's prefix serves too, with `/N` to name a revision.
        """
        with self._store.reading:
            return prefixes.resolve(self._store, kind, prefix)

    def complete(self, kind: prefixes.Kind, prefix: str, *, limit: int = 100) -> list[str]:
        """The first ids that start with `prefix`, each of which `resolve` takes."""
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            return prefixes.complete(self._store, kind, prefix, limit, pruned=False)

    @contextmanager
    def transaction(self) -> Iterator["Database"]:
        """Commits several calls and the host's own SQL together. It nests, within one thread."""
        with self._store.writing.reserved(), self._store.db.lend() as database:
            yield database

    def before_commit(self, hook: Before) -> Before:
        """Calls `hook(event, db)` inside the transaction. An exception rolls the call back.

        It cannot veto what already happened: saved output, or a Turn's failure, completion or
        stop. There its own writes are undone and the exception is logged.
        """
        self._store.hooks.before.append(_callable("hook", hook))
        return hook

    def after_commit(self, hook: After) -> After:
        """Calls `hook(event)` after the commit, in order. An exception is logged."""
        self._store.hooks.after.append(_callable("hook", hook))
        return hook

    def events(self, after: int | None = None, *, limit: int = 1000) -> list[Event]:
        """A page of the journal after the seq `after`, or from where it is whole.

        It raises `Pruned` if any event after `after` has been deleted.
        """
        PAGE_SIZE.check("limit", limit)
        with self._store.reading:
            whole_after = self._store.settings.pruned_through()
            if after is not None and SEQ.check("after", after) < whole_after:
                raise Pruned(
                    f"Events after seq {after} have been pruned. "
                    f"Rebuild from the current state, and go on after seq {whole_after}."
                )
            return self._store.journal.after(after or whole_after, limit)

    def latest_events(self, limit: int = 100) -> list[Event]:
        """The end of the journal, oldest first. `follow` goes on from the last one's seq."""
        store = self._store
        with store.reading:
            start = store.journal.last_seq() - PAGE_SIZE.check("limit", limit)
            return store.journal.after(max(start, store.settings.pruned_through()), limit)

    def follow(self, after: int | None = None) -> Iterator[Event]:
        """The journal as it grows, whichever process writes it. It never ends."""
        while events := self._next_events(after).result():
            yield from events
            after = events[-1].seq

    async def follow_async(self, after: int | None = None) -> AsyncIterator[Event]:
        """`follow` for asyncio."""
        while events := await self._next_events(after).result_async():
            for event in events:
                yield event
            after = events[-1].seq

    def timeline(self, request_id: str) -> list[Event]:
        """Every event of one request and of its grant, in order."""
        store = self._store
        with store.reading:
            entries = find.request(store, request_id)
            _, _, of_grant = store.grants.find(entries[-1].source, entries[-1].address)
            return store.journal.chains([of_grant or 0, *(entry.last_event for entry in entries)])

    def recover(self) -> Recovery:
        """Settles Turns whose holder is gone, and publishes owed results. It starts no model."""
        return recovering.recover(self._holder)

    def verify(self) -> list[Problem]:
        """Checks the rows against the journal, the digests, the routes and SQLite's integrity."""
        return verifying.verify(self._store)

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
        moment = SECONDS.check(
            "before", before.timestamp() if isinstance(before, datetime) else before
        )
        if progress is not None:
            _callable("progress", progress)
        return pruning.prune(self._store, moment, FLAG.check("dry_run", dry_run), progress)

    def close(self) -> None:
        """Closes the store. A Turn that it still holds is then settled by the next to look."""
        self._holder.close()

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
                store.settings.set_executors(executors)
                directory.refresh(store, store.conversations.session_ids())

    def _next_events(self, after: int | None) -> Wait[list[Event]]:
        self._store.writing.refuse_inside("follow")
        page = partial(self.events, after)
        return Wait(self._store, lambda: page() or None, None)


Function = TypeVar("Function", bound=Callable[..., object])


def _callable(name: str, function: Function) -> Function:
    if not callable(function):
        raise wrong_type(name, "a function", function)
    if iscoroutinefunction(function):
        raise InvalidInput(f"{name} is async, and would never be awaited. Use a plain function.")
    return function


def _file_name(path: object) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str):
        raise wrong_type("path", "a file's path", path)
    if not name or "\0" in name:
        raise InvalidInput('path is empty or holds a NUL. Give a file\'s path, or ":memory:".')
    return name


def _check_requester(goal_id: str, agent_id: str, goal_instance_id: str | None) -> None:
    GOAL_ID.check("goal_id", goal_id)
    ID.check("agent_id", agent_id)
    if goal_instance_id is not None:
        GOAL_INSTANCE_ID.check("goal_instance_id", goal_instance_id)
