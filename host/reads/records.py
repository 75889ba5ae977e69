"""The records that callers see, put together from the store. Nothing here writes."""

from collections.abc import Sequence

from attrs import evolve

from peerturn.machines import progress
from peerturn.machines.errors import DAMAGED, unless_damaged
from peerturn.machines.lifecycle.discovery import Discovery, discover
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.turns import shows_reply
from peerturn.machines.records import (
    Agenda,
    AgendaItem,
    Cancellation,
    Receipt,
    RequestView,
    Result,
    Revision,
    TranscriptEntry,
    Turn,
)
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.data import decode
from peerturn.machines.values.output import Decision, Output
from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.sqlite.connection import damaged
from peerturn.persistence.tables.texts import Input
from peerturn.reads import find
from peerturn.reads.queues import Queues


def turn(store: ReadableStore, entry: Entry) -> Turn:
    return turn_with(store, entry, store.texts.output(entry))


def turn_with(store: ReadableStore, entry: Entry, output: Output | None) -> Turn:
    """For a caller who has the output at hand."""
    text = output.text if output else None
    if entry.has_data or entry.has_report:
        return Turn.of(
            entry, text, decode(store.texts.data(entry)), decode(store.texts.report(entry))
        )
    return Turn.of(entry, text)


def shown_turn(store: ReadableStore, entry: Entry) -> Turn:
    """`turn`, with its damaged texts marked. It is for a list, and for a Turn that must end."""
    output = unless_damaged(lambda: store.texts.output(entry), Output(DAMAGED, 0))
    report = unless_damaged(lambda: decode(store.texts.report(entry)), DAMAGED)
    return Turn.of(entry, output.text if output else None, _shown_data(store, entry), report)


def _shown_data(store: ReadableStore, entry: Entry) -> object:
    return unless_damaged(lambda: decode(store.texts.data(entry)), DAMAGED)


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


def result(store: ReadableStore, entry: Entry, last: Entry | None = None) -> Result:
    """The result of an entry that has one. `last` is its request's last revision, if known."""
    if entry.result_state is None or entry.published_at is None:
        raise damaged(f"Turn {entry.key} is listed with a result, and has none")
    if last is None:
        last = store.entries.revisions(entry)[-1] if entry.superseded else entry
    parent_request_id, recipient = store.texts.route(entry)
    return Result(
        entry.request_id,
        entry.result_key,
        entry.revision,
        entry.current,
        entry.result_state,
        *store.texts.conclusion(entry),
        entry.recovered,
        str(entry.result_seq),
        recipient,
        parent_request_id,
        last.revision,
        entry.published_at,
        store.texts.input(entry).brief,
    )


def sound_result(store: ReadableStore, entry: Entry, last: Entry | None = None) -> Result | None:
    return unless_damaged(lambda: result(store, entry, last), None)


def request(store: ReadableStore, entries: Sequence[Entry], *, outputs: bool) -> RequestView:
    """A request whole. Only with `outputs` does it quote the model or the executor."""
    last = entries[-1]
    revisions = tuple(_whole_revision(store, entry, last, outputs=outputs) for entry in entries)
    cancelled = cancellation(store, last) if last.cancelled else None
    return _view(store, last, revisions, cancelled, Queues(store), outputs=outputs)


def shown_request(store: ReadableStore, entries: Sequence[Entry], queues: Queues) -> RequestView:
    """The owner's `request`, with its damaged texts marked."""
    last, cancelled = entries[-1], None
    revisions = tuple(_shown_revision(store, entry, last) for entry in entries)
    if last.cancelled:
        stand_in = Cancellation(DAMAGED, DAMAGED, 0.0)
        cancelled = unless_damaged(lambda: cancellation(store, last), stand_in)
    return _view(store, last, revisions, cancelled, queues, outputs=True)


def cancellation(store: ReadableStore, entry: Entry) -> Cancellation | None:
    stored = store.texts.cancellation(entry)
    return Cancellation(*stored) if stored else None


def _view(
    store: ReadableStore,
    last: Entry,
    revisions: tuple[Revision, ...],
    cancellation: Cancellation | None,
    queues: Queues,
    *,
    outputs: bool,
) -> RequestView:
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
        cancellation=cancellation,
        created_at=revisions[0].created_at,
        blocked_by=standing.blocked_by,
        next_step=standing.next_step,
        actions=standing.actions,
        turn_ahead=standing.turn_ahead,
        blocked_detail=standing.detail if outputs else None,
        blocked_until=standing.until,
        answer_state=last.answer_state,
        expires_at=last.expires_at,
        dismissed=last.dismissed,
    )


def _whole_revision(store: ReadableStore, entry: Entry, last: Entry, *, outputs: bool) -> Revision:
    its_turn = None
    if entry.turn_state:
        its_turn = turn(store, entry) if outputs else Turn.for_requester(entry)
    its_result = result(store, entry, last) if entry.result_state else None
    sent = store.texts.input(entry)
    return _revision(entry, sent, Brief.from_canonical(sent.brief), its_turn, its_result)


def _shown_revision(store: ReadableStore, entry: Entry, last: Entry) -> Revision:
    if sent := unless_damaged(lambda: store.texts.input(entry), None):
        brief = Brief.from_canonical(sent.brief)
    else:
        brief = Brief(
            purpose=entry.message, context=DAMAGED, acceptance=[DAMAGED], return_requirement=DAMAGED
        )
        sent = Input(DAMAGED, DAMAGED, DAMAGED, store.texts.sent_at(entry))
    its_turn = shown_turn(store, entry) if entry.turn_state else None
    its_result = sound_result(store, entry, last) if entry.result_state else None
    if its_turn and entry.result_state and not its_result:
        its_turn = evolve(its_turn, detail=DAMAGED)
    return _revision(entry, sent, brief, its_turn, its_result)


def _revision(
    entry: Entry, sent: Input, brief: Brief, its_turn: Turn | None, its_result: Result | None
) -> Revision:
    if entry.revision_state is None:
        raise damaged(f"Turn {entry.key} is listed as a revision, and is not one")
    return Revision(
        revision=entry.revision,
        digest=entry.digest,
        state=entry.revision_state,
        stage=progress.stage(entry),
        operation_id=sent.operation_id,
        reason=sent.reason,
        brief=brief,
        created_at=sent.created_at,
        turn=its_turn,
        result=its_result,
    )


def transcript_entry(store: ReadableStore, entry: Entry) -> TranscriptEntry:
    shown = Turn.of(entry)
    decision, reply = unless_damaged(lambda: _reply(store, entry), (None, DAMAGED))
    return TranscriptEntry(
        turn_key=shown.key,
        origin=shown.origin,
        label="Collaborator" if entry.is_peer else "Owner",
        message=shown.message,
        reply=reply,
        decision=decision,
        state=shown.state,
        at=shown.queued_at,
        requester=store.requesters.get(entry.requester) if entry.is_peer else None,
        cause=shown.cause,
        detail=shown.detail,
        data=_shown_data(store, entry),
    )


def _reply(store: ReadableStore, entry: Entry) -> tuple[Decision | None, str | None]:
    if shows_reply(entry) and entry.is_peer:
        decision, _, text = store.texts.conclusion(entry)
        return decision, text
    output = store.texts.output(entry) if shows_reply(entry) else None
    return None, output.text if output else None


def agenda(store: ReadableStore, requester: int, limit: int) -> Agenda:
    entries = store.entries.results(requester, 0, limit)
    entries += store.entries.awaited(requester, limit - len(entries))
    misrouted = [entry for entry in store.entries.misrouted(requester) if entry.outstanding]
    queues = Queues(store)
    return Agenda(
        items=tuple(_agenda_item(store, entry, queues) for entry in entries),
        omitted_count=max(
            0, store.requesters.outstanding(requester) - len(misrouted) - len(entries)
        ),
        scan_complete=not misrouted,
        unavailable_count=len({entry.request_id for entry in misrouted}),
    )


def _agenda_item(store: ReadableStore, entry: Entry, queues: Queues) -> AgendaItem:
    item = AgendaItem(
        request_id=entry.request_id,
        recipient=store.conversations.recipient(entry.address),
        purpose=entry.message,
        request_revision=entry.revision,
        corrected=entry.revision > 1,
        stage=progress.stage(entry),
        step=progress.agenda_step(entry),
        result_key=entry.result_key if entry.unconsumed else None,
        next_step=queues.progress(entry).next_step,
    )
    if entry.unconsumed and not sound_result(store, entry):
        return evolve(item, step=progress.REPLACE_DAMAGED_RESULT, next_step=progress.AFTER_DAMAGE)
    return item


def discovery(store: ReadableStore, requester: RequesterRef, parent_request_id: str) -> Discovery:
    source_id, _ = find.own_open_source(store, parent_request_id, requester)
    given = store.grants.of_source(source_id, store.clock())
    known = (find.conversation(store, grant.recipient.session_id) for grant in given)
    return discover(
        (grant, each.title, each.unavailable) for grant, each in zip(given, known, strict=True)
    )
