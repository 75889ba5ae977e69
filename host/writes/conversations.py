"""Keeping track of conversations, and of which can receive. Call inside a write."""

from collections.abc import Iterable, Sequence

from peerturn.machines.values import parties
from peerturn.machines.values.parties import Identity, Unavailable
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


def connect(store: Store, session_id: str, identity: Identity, title: str, replace: bool) -> None:
    for twin in store.conversations.on_thread(identity) if replace else ():
        disconnect(store, twin)
    if not title and (known := store.conversations.get(session_id)):
        title = known.title
    record(store, session_id, identity, title, connected=True)


def observe(store: Store, session_id: str, identity: Identity) -> None:
    known = find.conversation(store, session_id)
    if identity != known.identity:
        record(store, session_id, identity, known.title, connected=known.connected)


def configure_executors(store: Store, executors: Sequence[str]) -> None:
    store.settings.set_executors(executors)
    refresh(store, store.conversations.session_ids())


def disconnect(store: Store, session_id: str) -> None:
    known = find.conversation(store, session_id)
    store.conversations.disconnect(session_id)
    refresh(store, {session_id, *store.conversations.on_thread(known.identity)})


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
