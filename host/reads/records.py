"""The records that callers see, put together from the store. Nothing here writes."""

from collections.abc import Sequence
from functools import partial

from peerturn.machines import progress
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.turns import shows_reply
from peerturn.machines.progress import Progress, Queue
from peerturn.machines.records import (
    AgendaItem,
    Origin,
    Receipt,
    RequestView,
    Result,
    Revision,
    TranscriptEntry,
    Turn,
)
from peerturn.machines.values.brief import Brief
from peerturn.persistence.store import Store


def turn(store: Store, entry: Entry) -> Turn:
    output = store.texts.output(entry)
    return Turn.of(entry, output.text if output else None)


def receipt(entry: Entry, *, replayed: bool, stopped: Entry | None = None) -> Receipt:
    return Receipt(
        entry.request_id,
        entry.revision,
        entry.digest,
        progress.stage(entry),
        entry.key if entry.turn_state else None,
        replayed,
        entry.turn_state,
        entry.result_key if entry.recovered else None,
        Turn.for_requester(stopped) if stopped else None,
    )


def result(store: Store, entry: Entry, last: Entry | None = None) -> Result:
    """The result of an entry that has one. `last` is its request's last revision, if known."""
    assert entry.result_state is not None
    assert entry.published_at is not None
    if last is None:
        last = store.entries.revisions(entry)[-1] if entry.superseded else entry
    conclusion, brief, parent_request_id, recipient = store.texts.of_result(entry)
    return Result(
        entry.request_id,
        entry.result_key,
        entry.revision,
        entry.current,
        entry.result_state,
        *conclusion,
        entry.recovered,
        str(entry.result_seq),
        recipient,
        parent_request_id,
        last.revision,
        entry.published_at,
        brief,
    )


class Queues:
    """Works out requests' progress, loading each conversation's queue once for a whole page."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._limits = store.settings.limits()
        self._queues: dict[str, Queue] = {}

    def __getitem__(self, session_id: str) -> Queue:
        if session_id not in self._queues:
            entries, holders = self._store.entries, self._store.holders
            head = entries.head(session_id)
            self._queues[session_id] = Queue(
                head,
                holder_lost=head is not None and head.held and holders.is_gone(head.holder),
                count_peer_turns=partial(entries.queued_peer_turns, session_id),
            )
        return self._queues[session_id]

    def progress(self, entry: Entry) -> Progress:
        if entry.result_state:
            return progress.of_result(entry)
        facts = self._store.grants.facts(entry)
        return progress.of_request(entry, facts, self[entry.session_id], self._limits)


def request(
    store: Store, entries: Sequence[Entry], *, outputs: bool, queues: Queues | None = None
) -> RequestView:
    """A request whole. Raw model output is the owner's to see, so it needs `outputs`."""
    queues = Queues(store) if queues is None else queues
    last = entries[-1]
    revisions = tuple(_revision(store, entry, last, outputs=outputs) for entry in entries)
    current = revisions[-1]
    standing = queues.progress(last)
    return RequestView(
        request_id=last.request_id,
        requester=store.requesters.get(last.requester),
        recipient=store.conversations.recipient(last.address),
        parent_request_id=store.sources.parent_request_id(last.source),
        revision=current.revision,
        digest=current.digest,
        brief=current.brief,
        stage=current.stage,
        turn=current.turn,
        result=current.result,
        revisions=revisions,
        results=tuple(revision.result for revision in revisions if revision.result),
        cancellation=store.texts.cancellation(last) if last.cancelled else None,
        created_at=revisions[0].created_at,
        blocked_by=standing.blocked_by,
        next_step=standing.next_step,
        actions=standing.actions,
        turn_ahead=standing.turn_ahead,
    )


def _revision(store: Store, entry: Entry, last: Entry, *, outputs: bool) -> Revision:
    assert entry.revision_state is not None
    sent = store.texts.input(entry)
    its_turn = None
    if entry.turn_state:
        its_turn = turn(store, entry) if outputs else Turn.for_requester(entry)
    return Revision(
        revision=entry.revision,
        digest=entry.digest,
        state=entry.revision_state,
        stage=progress.stage(entry),
        operation_id=sent.operation_id,
        reason=sent.reason,
        brief=Brief.from_canonical(sent.brief),
        created_at=sent.created_at,
        turn=its_turn,
        result=result(store, entry, last) if entry.result_state else None,
    )


def transcript_entry(store: Store, entry: Entry) -> TranscriptEntry:
    shown = Turn.of(entry)
    reply = decision = None
    if shows_reply(entry) and entry.is_peer:
        decision, _, reply = store.texts.conclusion(entry)
    elif shows_reply(entry):
        reply = store.texts.saved_output(entry).text
    label = "Collaborator" if shown.origin is Origin.PEER else "Owner"
    return TranscriptEntry(
        shown.key, shown.origin, label, shown.message, reply, decision, shown.state, shown.queued_at
    )


def agenda_item(store: Store, entry: Entry, queues: Queues) -> AgendaItem:
    return AgendaItem(
        request_id=entry.request_id,
        recipient=store.conversations.recipient(entry.address),
        purpose=entry.message,
        request_revision=entry.revision,
        corrected=entry.revision > 1,
        stage=progress.stage(entry),
        step="consume_peer_result" if entry.unconsumed else "await_peer_result",
        result_key=entry.result_key if entry.unconsumed else None,
        next_step=queues.progress(entry).next_step,
    )
