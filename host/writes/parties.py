"""Keeping track of who is there: conversations, lifetimes and sources. Call inside a write."""

from collections.abc import Iterable

from peerturn.machines.lifecycle import grants, requests
from peerturn.machines.values import parties
from peerturn.machines.values.parties import Identity, RequesterRef, Unavailable
from peerturn.persistence.store import Store
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.reads import find


def record(
    store: Store, session_id: str, identity: Identity, title: str, *, connected: bool
) -> None:
    """Saves a conversation, and settles who can receive on the threads that it left and joined."""
    before = store.conversations.get(session_id)
    store.conversations.save(session_id, identity, title, connected=connected)
    affected = {session_id, *store.conversations.on_thread(identity)}
    if before:
        affected.update(store.conversations.on_thread(before.identity))
    refresh(store, affected)


def observe(store: Store, session_id: str, identity: Identity) -> None:
    known = find.conversation(store, session_id)
    if identity != known.identity:
        record(store, session_id, identity, known.title, connected=known.connected)


def disconnect(store: Store, session_id: str) -> None:
    known = find.conversation(store, session_id)
    record(store, session_id, known.identity, known.title, connected=False)


def refresh(store: Store, session_ids: Iterable[str]) -> None:
    """Stores why each conversation cannot receive, so that a check reads one column."""
    for session_id in session_ids:
        known = find.conversation(store, session_id)
        if (reason := unavailable(store, known)) is not known.unavailable:
            store.conversations.set_unavailable(session_id, reason)


def unavailable(store: Store, known: ConversationRow) -> Unavailable | None:
    return parties.unavailable(
        known.identity,
        executors=store.settings.executors(),
        connected=known.connected,
        twin=bool(set(store.conversations.on_thread(known.identity)) - {known.session_id}),
    )


def register(
    store: Store, goal_id: str, agent_id: str, wanted: str | None
) -> tuple[int, RequesterRef]:
    live = store.requesters.live_instance(goal_id)
    known = store.requesters.has_lifetime(goal_id, wanted)
    grants.join_lifetime(goal_id, live, wanted, known=known)
    instance = live or store.requesters.start_lifetime(goal_id, wanted)
    ref = RequesterRef(goal_id, instance, agent_id)
    return store.requesters.find(goal_id, agent_id, instance) or (store.requesters.add(ref), ref)


def close_source(store: Store, requester: int, source: int, now: float) -> None:
    store.sources.close(source)
    store.grants.move(grants.lapse(store.grants.of_source(source)), now)
    for entry in store.entries.outstanding_of_source(requester, source):
        requests.abandon(entry)
        store.entries.save(entry, now)
