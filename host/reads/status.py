"""`Runtime.status`: one page of every conversation's work. Call inside a read."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from peerturn.machines import progress
from peerturn.machines import status as rules
from peerturn.machines.errors import DAMAGED, NotFound, unless_damaged
from peerturn.machines.lifecycle.entry import Entry, Lane, Origin
from peerturn.machines.lifecycle.sources import Grant
from peerturn.machines.lifecycle.states import GrantState
from peerturn.machines.lifecycle.tables import GRANT
from peerturn.machines.progress import Stage
from peerturn.machines.status import (
    IN_ORDER_OF_ARRIVAL,
    MOST_COUNTED,
    UNFINISHED,
    ConversationStatus,
    Status,
    StatusItem,
)
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables import status as queries
from peerturn.reads import find, sources
from peerturn.reads.queues import Queues

_WAITING = 5
# A page's conversations share these.
_ITEMS = 20
_FINISHED_ITEMS = 5
_GRANTS = 5


def status(
    store: ReadableStore,
    session_id: str | None,
    requester: str | None,
    stages: Collection[Stage],
    limit: int | None,
    page: int,
    conversations: int,
) -> Status:
    reader = _Reader(store, requester, stages)
    if session_id is not None:
        limit = limit or _ITEMS
        shown = [reader.conversation(session_id, (page - 1) * limit, limit, most_finished=None)]
        more = False
    else:
        start = (page - 1) * conversations
        session_ids = list(islice(reader.session_ids(), start, start + conversations + 1))
        sharing = min(len(session_ids), conversations) or 1
        most_finished = None if limit or reader.work.filtered else _FINISHED_ITEMS // sharing
        shown = [
            reader.conversation(each, 0, limit or max(1, _ITEMS // sharing), most_finished)
            for each in session_ids[:conversations]
        ]
        # By name within a page, so that conversations do not swap places as their work moves.
        shown.sort(key=lambda each: (not any(each.counts.values()), each.session_id))
        more = len(session_ids) > conversations
    shown_to = find.conversation(store, session_id) if session_id else None
    waiting = sources.page(
        store, _WAITING + 1, None, waiting=True, newest_first=True, shown_to=shown_to
    )
    return Status(
        conversations=tuple(shown),
        more_conversations=more,
        total_conversations=reader.work.count_sessions(),
        page=page,
        waiting=tuple(waiting[:_WAITING]),
        more_waiting=len(waiting) > _WAITING,
    )


def grants(
    store: ReadableStore, session_id: str | None, limit: int, *, lapsed: bool
) -> list[Grant]:
    states = [state for state in GrantState if lapsed or state not in GRANT.final]
    found, now = queries.grants(store.db, session_id, states, limit), store.clock()
    return [store.grants.by_id(grant, now) for grant in found]


class _Reader:
    """Reads the work that matches one set of filters."""

    def __init__(
        self, store: ReadableStore, requester: str | None, stages: Collection[Stage]
    ) -> None:
        self._store = store
        self._queues = Queues(store)
        like = list(rules.revisions_at(stages)) if stages else None
        self._lanes = {*Lane, None} if like is None else {entry.lane for entry in like}
        self._unfinished = [lane for lane in UNFINISHED if lane in self._lanes]
        self.work = queries.Overview(store.db, _requesters(store, requester), like)

    def session_ids(self) -> Iterator[str]:
        seen = set()
        for session_id in self._by_urgency():
            if session_id not in seen:
                seen.add(session_id)
                yield session_id

    def _by_urgency(self) -> Iterator[str]:
        if Lane.FAILED in self._lanes:  # Other work may move by itself, but not these.
            yield from self.work.sessions_withholding(among=MOST_COUNTED)
        for lane in self._unfinished:
            yield from self.work.sessions_in(lane)
        if None in self._lanes:
            for session_id in self.work.sessions():
                if not self.work.filtered or self.work.finished(session_id, 1):
                    yield session_id
        elif Lane.DROPPED in self._lanes:
            yield from self.work.sessions_in(Lane.DROPPED)

    def conversation(
        self, session_id: str, start: int, limit: int, most_finished: int | None
    ) -> ConversationStatus:
        store, line = self._store, self._queues[session_id]
        known, counts = line.known, dict.fromkeys(UNFINISHED, 0)
        counts |= self.work.counts(self._unfinished, session_id, MOST_COUNTED + 1)
        end = start + limit
        ids: list[int] = []
        for lane in filter(counts.get, UNFINISHED):
            oldest_first = lane in IN_ORDER_OF_ARRIVAL
            ids += self.work.in_lane(
                lane, session_id, end + 1 - len(ids), oldest_first=oldest_first
            )
        if most_finished is not None:
            end = min(end, len(ids) + most_finished)
        if len(ids) <= end:
            ids += self._finished(session_id, end + 1 - len(ids))
        entries = filter(None, map(store.entries.by_id, ids[start:end]))
        given = grants(store, session_id, _GRANTS + 1, lapsed=False)
        return ConversationStatus(
            session_id=session_id,
            title=known.title,
            identity=known.identity,
            connected=known.connected,
            unavailable=known.unavailable,
            twins=tuple(sorted({*store.conversations.on_thread(known.identity)} - {session_id})),
            head=line.head.key if line.head else None,
            counts=counts,
            items=tuple(item(store, entry, self._queues) for entry in entries),
            more_items=len(ids) > end,
            grants=tuple(given[:_GRANTS]),
            more_grants=len(given) > _GRANTS,
            served=line.served,
            paused_until=line.pause.until if line.paused else None,
        )

    def _finished(self, session_id: str, limit: int) -> list[int]:
        if None in self._lanes:
            return self.work.finished(session_id, limit)
        if Lane.DROPPED in self._lanes:
            return self.work.in_lane(Lane.DROPPED, session_id, limit, oldest_first=False)
        return []


def item(store: ReadableStore, entry: Entry, queues: Queues) -> StatusItem:
    standing, detail = queues.progress(entry), entry.detail
    place = queries.place(store.db, entry) if entry.queued else None
    if place == 1 and not store.texts.has_sound_input(entry):  # It holds up all the others.
        detail = DAMAGED
    shown = partial(
        StatusItem,
        session_id=entry.session_id,
        message=entry.message,
        place=place,
        turn_key=entry.key if entry.turn_state else None,
        turn_state=entry.turn_state,
        cause=entry.cause,
        blocked_by=standing.blocked_by,
        next_step=standing.next_step,
        actions=standing.actions,
        turn_ahead=standing.turn_ahead,
        blocked_detail=standing.detail,
        blocked_until=standing.until,
    )
    if not entry.is_peer:
        return shown(origin=Origin.HUMAN, created_at=entry.queued_at or 0.0, detail=detail)
    conclusion = None
    if entry.result_state:
        conclusion = unless_damaged(lambda: store.texts.conclusion(entry), None)
    return shown(
        origin=Origin.PEER,
        created_at=store.texts.sent_at(entry),
        detail=DAMAGED if entry.result_state and not conclusion else detail,
        request_id=entry.request_id,
        requester=store.requesters.get(entry.requester),
        parent_request_id=store.sources.parent_request_id(entry.source),
        revision=entry.revision,
        stage=progress.stage(entry),
        result_key=entry.result_key if entry.result_state else None,
        result_state=entry.result_state,
        decision=conclusion.decision if conclusion else None,
        recovered=entry.recovered,
        answer_state=entry.answer_state,
        expires_at=entry.expires_at,
        dismissed=entry.dismissed,
    )


def _requesters(store: ReadableStore, name: str | None) -> list[int] | None:
    if name is None:
        return None
    if found := queries.requesters_named(store.db, name):
        return found
    raise NotFound(f"There is no requester {name}. Name one as GOAL/AGENT, or by either part.")
