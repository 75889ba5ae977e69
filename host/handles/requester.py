"""The agent that asks."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from peerturn.machines import progress
from peerturn.machines.errors import QueueFull
from peerturn.machines.lifecycle import grants, requests
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.requests import Basis
from peerturn.machines.records import Agenda, Discovery, Receipt, RequestView, Result, Source
from peerturn.machines.values import keys
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.fields import (
    CURSOR,
    DIGEST,
    ID,
    KEY,
    PAGE_SIZE,
    REVISION_NUMBER,
    SENTENCES,
)
from peerturn.machines.values.parties import Recipient, RequesterRef
from peerturn.persistence.store import Store
from peerturn.reads import find, records
from peerturn.reads.wait import Wait
from peerturn.writes import parties
from peerturn.writes import requests as operations


class Requester:
    """A handle from `Runtime.register`, bound to one Agent in one lifetime of a Goal."""

    def __init__(self, store: Store, row_id: int, ref: RequesterRef) -> None:
        self._store = store
        self._id = row_id
        self.ref = ref
        self.goal_id = ref.goal_id
        self.goal_instance_id = ref.goal_instance_id
        self.agent_id = ref.agent_id

    def open_source(self, parent_request_id: str, purpose: str) -> Source:
        """Declares the parent request on whose behalf it asks. Owners see the purpose."""
        ID.check("parent_request_id", parent_request_id)
        purpose = SENTENCES.check("purpose", purpose)
        store = self._store
        with store.writing as now:
            _, existing = store.sources.find(parent_request_id)
            live = store.requesters.is_live(self._id)
            grants.open_source(existing, self.ref, purpose, goal_live=live)
            if existing is None:
                store.sources.add(parent_request_id, self._id, purpose, now)
            return find.source(store, parent_request_id)[1]

    def close_source(self, parent_request_id: str) -> Source:
        """Closes a source for good. Its grants lapse; its results can still be read."""
        store = self._store
        with store.writing as now:
            source_id, source = find.source(store, parent_request_id)
            grants.require_own(source, self.ref)
            parties.close_source(store, self._id, source_id, now)
            return find.source(store, parent_request_id)[1]

    def sources(self) -> list[Source]:
        """Its open sources, oldest first."""
        with self._store.reading:
            return list(self._store.sources.open(self._id).values())

    def discover(self, parent_request_id: str) -> Discovery:
        """The conversations that this source may ask now."""
        store = self._store
        with store.reading:
            source_id, source = store.sources.find(ID.check("parent_request_id", parent_request_id))
            grants.require_own_open(source, self.ref)
            assert source_id is not None
            given = store.grants.of_source(source_id).values()
            known = (find.conversation(store, grant.recipient.session_id) for grant in given)
            return grants.discover(
                (grant, each.title, each.unavailable)
                for grant, each in zip(given, known, strict=True)
            )

    def request(
        self,
        parent_request_id: str,
        recipient: Recipient | Mapping[str, Any],
        operation_id: str,
        brief: Brief | Mapping[str, Any],
    ) -> Receipt:
        """Stores a request and queues its Turn. Repeating the call is always safe."""
        ID.check("parent_request_id", parent_request_id)
        request_id = keys.request_id(self.ref, ID.check("operation_id", operation_id))
        to, brief = Recipient.from_json(recipient), Brief.from_json(brief)
        with self._store.writing as now:
            receipt = operations.request(
                self._store, self._id, request_id, parent_request_id, to, operation_id, brief, now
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
    ) -> Receipt:
        """Supersedes the current revision, and queues a new one at the tail."""
        basis, reason = _control(operation_id, expected_revision, expected_digest, reason)
        brief = Brief.from_json(brief)
        store = self._store
        with store.writing as now:
            entries = find.request(store, request_id, self._id)
            receipt = operations.revise(store, entries, operation_id, basis, brief, reason, now)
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
            return operations.cancel(self._store, entries, operation_id, basis, reason, now)

    def inspect(self, request_id: str) -> RequestView:
        """The request as it stands, without any Turn's raw output. It marks nothing."""
        with self._store.reading:
            return records.request(self._store, self._routed(request_id), outputs=False)

    def wait(self, request_id: str, *, timeout: float | None) -> RequestView:
        """Waits until the current revision has a result, or is failed, cancelled or pending."""
        return _in_time(self._wait(request_id, timeout).result(), request_id, timeout)

    async def wait_async(self, request_id: str, *, timeout: float | None) -> RequestView:
        """`wait` for asyncio. Cancelling it changes nothing."""
        return _in_time(await self._wait(request_id, timeout).result_async(), request_id, timeout)

    def read(
        self, *, request_id: str | None = None, limit: int = 20, after: str | None = None
    ) -> list[Result]:
        """Unconsumed results, oldest first, marked read. `after` is the last one's `cursor`."""
        store = self._store
        with store.writing as now:
            entries = self._unconsumed(request_id, PAGE_SIZE.check("limit", limit), after)
            for entry in entries:
                requests.read(entry)
                store.entries.save(entry, now)
            return [records.result(store, entry) for entry in entries]

    def has_results(self, *, request_id: str | None = None, after: str | None = None) -> bool:
        """Whether `read` would return anything. It marks nothing."""
        with self._store.reading:
            return bool(self._unconsumed(request_id, 1, after))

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
        store = self._store
        PAGE_SIZE.check("limit", limit)
        with store.reading:
            entries = store.entries.results(self._id, 0, limit)
            entries += store.entries.awaited(self._id, limit - len(entries))
            misrouted = [entry for entry in store.entries.misrouted(self._id) if entry.outstanding]
            total = store.entries.count_outstanding(self._id)
            queues = records.Queues(store)
            return Agenda(
                items=tuple(records.agenda_item(store, entry, queues) for entry in entries),
                omitted_count=total - len(misrouted) - len(entries),
                scan_complete=not misrouted,
                unavailable_count=len({entry.request_id for entry in misrouted}),
            )

    def __repr__(self) -> str:
        return f"<Requester {self.agent_id} of {self.goal_id}>"

    def _routed(self, request_id: str) -> list[Entry]:
        entries = find.request(self._store, request_id, self._id)
        requests.require_route(entries[-1])
        return entries

    def _unconsumed(self, request_id: str | None, limit: int, after: str | None) -> list[Entry]:
        seq = 0 if after is None else int(CURSOR.check("after", after))
        if request_id is None:
            return self._store.entries.results(self._id, seq, limit)
        readable = filter(requests.is_readable, self._routed(request_id))
        return [entry for entry in readable if entry.result_seq > seq][:limit]

    def _wait(self, request_id: str, timeout: float | None) -> Wait[RequestView]:
        self._store.writing.refuse_inside("wait")
        return Wait(self._store, partial(self._if_at_rest, request_id), timeout)

    def _if_at_rest(self, request_id: str) -> RequestView | None:
        with self._store.reading:
            in_flight = progress.stage(self._routed(request_id)[-1]).in_flight
            return None if in_flight else self.inspect(request_id)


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


def _in_time(view: RequestView | None, request_id: str, timeout: float | None) -> RequestView:
    if view is None:
        raise TimeoutError(
            f"Request {request_id} is still under way after {timeout:g} seconds. "
            "Wait again, or inspect it for what blocks it."
        )
    return view
