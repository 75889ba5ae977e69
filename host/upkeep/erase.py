"""`Runtime.erase`: removing a conversation, first from the tables and then from the files."""

from attrs import evolve

from peerturn.machines import asking
from peerturn.machines.errors import DAMAGED
from peerturn.machines.lifecycle import grants
from peerturn.machines.lifecycle.entry import Lane
from peerturn.machines.lifecycle.queue import ErasedRun
from peerturn.machines.lifecycle.sources import Source
from peerturn.persistence.store import Store
from peerturn.persistence.tables import erase as rows
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.reads import find
from peerturn.writes import conversations, owner, sources

_ERASED = "(erased)"


def erase(store: Store, session_id: str) -> bool:
    store.writing.refuse_inside("erase")
    with store.writing as now:
        if known := store.conversations.get(session_id):
            _end_its_work(store, known)
            rows.erase(store.db, session_id)
            store.settings.note_erasure()
            conversations.refresh(store, store.conversations.on_thread(known.identity))
            _forget_its_title(store, known)
            for run in store.queues.erased_runs():
                if now >= run.until:
                    store.queues.end_erased_run(run.key)
    return finish_erasing(store) or known is not None


def finish_erasing(store: Store) -> bool:
    """Scrubs the files, if this or any earlier erasure has yet to, and says whether it did."""
    with store.reading:
        erasure = store.settings.unscrubbed_erasure()
    if erasure is not None:
        store.scrub()
        with store.writing:
            store.settings.note_scrubbed(erasure)
    return erasure is not None


def _end_its_work(store: Store, known: ConversationRow) -> None:
    # A level of its own, so that hooks see these events while the conversation is still there.
    with store.writing as now:
        for lane in (Lane.HELD, Lane.QUEUED, Lane.OWED, Lane.FAILED, Lane.DROPPED):
            for entry in store.entries.in_lane(lane, known.session_id):
                if entry.held:
                    thread = store.conversations.thread(entry.ran_on or known.address)
                    store.queues.add_erased_run(ErasedRun.of(entry, thread, now))
                owner.stop(store, entry, now, force=True)
        store.grants.move(grants.revoke(store.grants.states(None, known.session_id)), now)
        _forget_its_questions(store, known.session_id, now)


def _forget_its_questions(store: Store, session_id: str, now: float) -> None:
    for name, quotes_a_brief in store.sources.that_may_quote_briefs(session_id):
        source_id, source = find.source(store, name)
        if asking.may_be_a_question(source, quotes_a_brief=quotes_a_brief):
            requester = store.sources.requester(source_id)
            sources.close_source(store, requester, source.requester, name, now)
            store.sources.reword(source_id, evolve(source, purpose=_ERASED, to=None))


def _forget_its_title(store: Store, erased: ConversationRow) -> None:
    """A source that named it by its title now names its id, unless it could mean another.

    Where the title or the name is damaged, nothing shows that the two were not the same.
    """
    for source_id, source in store.sources.naming_a_conversation():
        if source.damaged:
            store.sources.reword(source_id, evolve(source, to=None))
            continue
        if not _may_be_named(erased, source):
            continue
        others = (find.conversation(store, each) for each in store.conversations.session_ids())
        if not any(_is_named(other, source) for other in others):
            store.sources.reword(source_id, evolve(source, to=erased.session_id))


def _may_be_named(known: ConversationRow, source: Source) -> bool:
    if known.title is not DAMAGED:
        return _is_named(known, source)
    return not known.identity_intact or grants.is_visible_to(source, known.identity.operator)


def _is_named(known: ConversationRow, source: Source) -> bool:
    is_visible = grants.is_visible_to(source, known.identity.operator)
    return is_visible and grants.is_meant_for(source, known.session_id, known.title)
