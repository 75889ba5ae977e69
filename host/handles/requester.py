"""The agent that asks."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from peerturn.handles.asynchronous import asynchronous
from peerturn.handles.resting import Rest
from peerturn.machines import progress
from peerturn.machines.errors import Damaged, QueueFull, unless_damaged
from peerturn.machines.lifecycle import grants, requests
from peerturn.machines.lifecycle.discovery import Discovery, is_answered
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.requests import Basis
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.records import Agenda, Receipt, RequestView, Result, Results
from peerturn.machines.values import keys
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.fields import (
    CURSOR,
    DIGEST,
    ID,
    KEY,
    PAGE_SIZE,
    REVISION_NUMBER,
    SECONDS,
    SENTENCES,
    ListOf,
    Omissible,
    wrong_type,
)
from peerturn.machines.values.parties import NAME, Recipient, RequesterRef
from peerturn.persistence.sqlite.paging import onward
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.reads import sources as listing
from peerturn.reads.wait import Wait
from peerturn.writes import requests as writes
from peerturn.writes import sources

logger = logging.getLogger("peerturn")

_NAME = Omissible(NAME)
_EXPIRES_IN = Omissible(SECONDS)
_REQUEST_IDS = ListOf(ID, 1, 1_000)


class Requester:
    """A handle from `Runtime.register`, bound to one Agent in one lifetime of a Goal."""

    def __init__(self, store: Store, row_id: int, ref: RequesterRef) -> None:
        self._store = store
        self._id = row_id
        self.ref = ref
        self.goal_id = ref.goal_id
        self.goal_instance_id = ref.goal_instance_id
        self.agent_id = ref.agent_id

    def open_source(
        self, parent_request_id: str, purpose: str, *, operator: str | None = None
    ) -> Source:
        """Declares the parent request on whose behalf it asks. Owners see the purpose.

        With `operator`, only the conversations of that operator can list it or allow it.
        """
        ID.check("parent_request_id", parent_request_id)
        purpose = SENTENCES.check("purpose", purpose)
        _NAME.check("operator", operator)
        with self._store.writing as now:
            sources.open_source(self._store, self._id, parent_request_id, purpose, operator, now)
            return find.source(self._store, parent_request_id)[1]

    def ask_for_grant(self, parent_request_id: str, *, to: str | None = None) -> Source:
        """Shows owners that a source wants a grant, from the conversation named `to` or any.

        A new source waits already. One that an owner has revoked never waits again.
        """
        _NAME.check("to", to)
        with self._store.writing as now:
            sources.ask_for_grant(self._store, self.ref, parent_request_id, to, now)
            return find.source(self._store, parent_request_id)[1]

    def close_source(self, parent_request_id: str) -> Source:
        """Closes a source for good. Its grants lapse; its results can still be read."""
        with self._store.writing as now:
            sources.close_source(self._store, self._id, self.ref, parent_request_id, now)
            return find.source(self._store, parent_request_id)[1]

    def sources(self, *, limit: int | None = None, after: str | None = None) -> list[Source]:
        """Its open sources, oldest first. `after` is the last one's id."""
        with self._store.reading:
            return listing.page(self._store, limit, after, requester=self._id)

    def grants(self, parent_request_id: str) -> list[Grant]:
        """Every grant that one of its sources was ever given, oldest first."""
        store = self._store
        with store.reading:
            source_id, source = find.source(store, parent_request_id)
            grants.require_own(source, self.ref)
            return store.grants.of_source(source_id, store.clock())

    def discover(self, parent_request_id: str) -> Discovery:
        """The conversations that this source may ask now."""
        with self._store.reading:
            return records.discovery(self._store, self.ref, parent_request_id)

    def wait_for_grant(self, parent_request_id: str, *, timeout: float | None) -> Discovery:
        """`discover`, once the source has the grant that it wants, or an owner has said no."""
        return _granted(self._grant_wait(parent_request_id, timeout).result(), timeout)

    async def wait_for_grant_async(
        self, parent_request_id: str, *, timeout: float | None
    ) -> Discovery:
        return _granted(await self._grant_wait(parent_request_id, timeout).result_async(), timeout)

    def request(
        self,
        parent_request_id: str,
        recipient: Recipient | Mapping[str, Any],
        operation_id: str,
        brief: Brief | Mapping[str, Any],
        *,
        expires_in: float | None = None,
    ) -> Receipt:
        """Stores a request and queues its Turn. Repeating the call is always safe.

        Unanswered after `expires_in` seconds, it fails as `expired`. A retry keeps the deadline.
        """
        _EXPIRES_IN.check("expires_in", expires_in)
        ID.check("parent_request_id", parent_request_id)
        request_id = keys.request_id(self.ref, ID.check("operation_id", operation_id))
        to, brief = Recipient.from_json(recipient), Brief.from_json(brief)
        with self._store.writing as now:
            receipt = writes.request(
                self._store,
                self._id,
                request_id,
                parent_request_id,
                to,
                operation_id,
                brief,
                expires_in,
                now,
            )
        return _admitted(receipt)

    def revise(
        self,
        request_id: str,
        operation_id: str,
        *,
        expected_revision: int,
        expected_digest: str,
        brief: Brief | Mapping[str, Any],
        reason: str,
        expires_in: float | None = None,
    ) -> Receipt:
        """Supersedes the current revision, and queues a new one, with its own deadline."""
        _EXPIRES_IN.check("expires_in", expires_in)
        basis, reason = _control(operation_id, expected_revision, expected_digest, reason)
        brief = Brief.from_json(brief)
        store = self._store
        with store.writing as now:
            entries = find.request(store, request_id, self._id)
            receipt = writes.revise(
                store, entries, operation_id, basis, brief, reason, expires_in, now
            )
        return _admitted(receipt)

    def cancel(
        self,
        request_id: str,
        operation_id: str,
        *,
        expected_revision: int,
        expected_digest: str,
        reason: str,
    ) -> Receipt:
        """Ends the request and stops its unfinished Turns. Published results stay."""
        basis, reason = _control(operation_id, expected_revision, expected_digest, reason)
        with self._store.writing as now:
            entries = find.request(self._store, request_id, self._id)
            return writes.cancel(self._store, entries, operation_id, basis, reason, now)

    def inspect(self, request_id: str) -> RequestView:
        """The request as it stands, without any Turn's raw output. It marks nothing."""
        with self._store.reading:
            return records.request(self._store, self._routed(request_id), outputs=False)

    def wait(self, request_id: str, *, timeout: float | None) -> RequestView:
        """Waits until the current revision has a result, or is failed, cancelled or pending.

        It returns at once if the request is blocked by a `cycle`.
        """
        return self._rest([request_id], timeout).result()

    async def wait_async(self, request_id: str, *, timeout: float | None) -> RequestView:
        """`wait` for asyncio. Cancelling it changes nothing."""
        return await self._rest([request_id], timeout).result_async()

    def wait_any(self, request_ids: Iterable[str], *, timeout: float | None) -> RequestView:
        """`wait`, for the first of several requests that is at rest."""
        return self._rest(_several(request_ids), timeout).result()

    async def wait_any_async(
        self, request_ids: Iterable[str], *, timeout: float | None
    ) -> RequestView:
        return await self._rest(_several(request_ids), timeout).result_async()

    def read(
        self, *, request_id: str | None = None, limit: int = 20, after: str | None = None
    ) -> Results:
        """Unconsumed results, oldest first, marked read. `after` is the last one's `cursor`.

        One that is damaged is left out and unmarked, and named in the page's `damaged`.
        """
        with self._store.writing as now:
            page = self._page(request_id, PAGE_SIZE.check("limit", limit), after, read_at=now)
        for each in page.damaged:
            logger.warning("Request %s: %s", each, progress.AFTER_DAMAGE)
        return page

    def peek(
        self, *, request_id: str | None = None, limit: int = 20, after: str | None = None
    ) -> Results:
        """What `read` would return. It marks nothing."""
        with self._store.reading:
            return self._page(request_id, PAGE_SIZE.check("limit", limit), after)

    def has_results(self, *, request_id: str | None = None, after: str | None = None) -> bool:
        """Whether `read` would return anything, or raise for damage. It marks nothing."""
        with self._store.reading:
            return bool(unless_damaged(lambda: self._page(request_id, 1, after), True))

    def consume(self, request_id: str, result_key: str = "conclusion") -> Result:
        """Records that a result, already read, has been dealt with."""
        ID.check("result_key", result_key)
        store = self._store
        with store.writing as now:
            entries = find.request(store, request_id, self._id)
            entry = requests.consume(entries, result_key)
            store.entries.save(entry, now)
            return records.result(store, entry, entries[-1])

    def agenda(self, *, limit: int = 20) -> Agenda:
        """What is outstanding, results first. It starts, resends and marks nothing."""
        with self._store.reading:
            return records.agenda(self._store, self._id, PAGE_SIZE.check("limit", limit))

    open_source_async = asynchronous(open_source)
    ask_for_grant_async = asynchronous(ask_for_grant)
    close_source_async = asynchronous(close_source)
    request_async = asynchronous(request)
    revise_async = asynchronous(revise)
    cancel_async = asynchronous(cancel)
    read_async = asynchronous(read)
    consume_async = asynchronous(consume)

    def __repr__(self) -> str:
        return f"<Requester {self.agent_id} of {self.goal_id}>"

    def _routed(self, request_id: str) -> list[Entry]:
        entries = find.request(self._store, request_id, self._id)
        requests.require_route(entries[-1])
        return entries

    def _page(
        self, request_id: str | None, limit: int, after: str | None, read_at: float | None = None
    ) -> Results:
        store, page = self._store, Results()
        seq = 0 if after is None else int(CURSOR.check("after", after))
        while room := limit - len(page):
            entries = self._unconsumed(request_id, room, seq)
            for entry in entries:
                if read_at is not None:
                    requests.read(entry)
                if (result := records.sound_result(store, entry)) is None:
                    page.damaged += (entry.request_id,)
                    continue
                if read_at is not None:
                    store.entries.save(entry, read_at)
                page.append(result)
            if len(entries) < room:
                break
            seq = onward(seq, entries[-1].result_seq)
        if request_id and page.damaged and not page:  # Its caller awaits nothing else.
            raise Damaged(f"Request {request_id}: {progress.AFTER_DAMAGE}")
        return page

    def _unconsumed(self, request_id: str | None, limit: int, seq: int) -> list[Entry]:
        if request_id is None:
            return self._store.entries.results(self._id, seq, limit)
        readable = filter(requests.is_readable, self._routed(request_id))
        return [entry for entry in readable if entry.result_seq > seq][:limit]

    def _rest(self, request_ids: list[str], timeout: float | None) -> Rest[RequestView]:
        checked = [ID.check("request_id", each) for each in request_ids]
        return Rest(
            self._store,
            checked,
            lambda each: self._routed(each)[-1],
            self.inspect,
            timeout,
            self._id,
        )

    def _grant_wait(self, parent_request_id: str, timeout: float | None) -> Wait[Discovery]:
        def look() -> Discovery | None:
            with self._store.reading:
                found = self.discover(parent_request_id)
                source = find.source(self._store, parent_request_id)[1]
            return found if is_answered(source, found) else None

        self._store.writing.refuse_inside("wait_for_grant")
        return Wait(self._store, look, timeout, [ID.check("parent_request_id", parent_request_id)])


def _several(request_ids: Iterable[str]) -> list[str]:
    if isinstance(request_ids, str) or not isinstance(request_ids, Iterable):
        raise wrong_type("request_ids", "a list of request ids", request_ids)
    return list(_REQUEST_IDS.check("request_ids", list(request_ids)))


def _control(operation_id: str, revision: int, digest: str, reason: str) -> tuple[Basis, str]:
    KEY.check("operation_id", operation_id)
    basis = Basis(
        REVISION_NUMBER.check("expected_revision", revision),
        DIGEST.check("expected_digest", digest),
    )
    return basis, SENTENCES.check("reason", reason)


def _admitted(receipt: Receipt) -> Receipt:
    """Raised after the commit, because a request that meets a full queue is kept."""
    if receipt.stage is progress.Stage.PENDING:
        raise QueueFull(receipt.request_id)
    return receipt


def _granted(found: Discovery | None, timeout: float | None) -> Discovery:
    if found is None:
        raise TimeoutError(f"No owner has answered after {timeout:g} seconds. Wait again.")
    return found
