"""What a holder says of itself: whom it serves, and what keeps it from a conversation."""

from collections.abc import Sequence

from peerturn.machines.errors import OperationConflict
from peerturn.machines.lifecycle import queue, turns
from peerturn.machines.lifecycle.entry import Lane
from peerturn.machines.values.output import shorten
from peerturn.persistence.store import Store
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.writes import conversations


def enrol(
    store: Store, executor: str | None, sessions: Sequence[str] | None, *, exclusive: bool
) -> int:
    """Records that this holder serves these conversations. Returns a token for `withdraw`."""
    with store.writing as now:
        holder = store.holders.own()
        forget_the_dead(store)
        for session_id in sessions or () if exclusive else ():
            end_lost_reservations(store, now, session_id)
            if any(other != holder for other, _ in store.servers.reservations(session_id)):
                raise OperationConflict(
                    f"Conversation {session_id} is open in another process. Close it there first."
                )
        return store.servers.add(holder, executor, sessions, exclusive=exclusive)


def withdraw(store: Store, token: int) -> None:
    with store.writing:
        store.servers.withdraw(token)


def note_occupied(store: Store, session_id: str, words: str | None) -> None:
    with store.writing:
        note = None if words is None else (store.holders.own(), shorten(words))
        if note != store.servers.occupied(session_id) and store.conversations.get(session_id):
            store.servers.set_occupied(session_id, note)


def step_up(store: Store, known: ConversationRow) -> str | None:
    """This holder's name, if it may serve the conversation. To claim by hand is to serve it."""
    holder = store.holders.own()
    servers = store.servers.of_conversation(known.session_id, known.identity.executor)
    if holder in queue.entitled(servers):
        return holder
    if any(server.exclusive for server in servers):
        return None
    for server in servers:
        if store.holders.is_gone(server.holder):
            store.servers.forget(server.holder)
    store.servers.add(holder, None, [known.session_id], exclusive=False)
    return holder


def forget_the_dead(store: Store) -> None:
    for holder in filter(store.holders.is_gone, store.servers.holders()):
        store.servers.forget(holder)


def lost_reservations(store: Store, session_id: str | None = None) -> list[tuple[str, str]]:
    reservations = store.servers.reservations(session_id)
    return [(holder, session) for holder, session in reservations if store.holders.is_gone(holder)]


def end_lost_reservations(store: Store, now: float, session_id: str | None = None) -> None:
    """An exclusive holder is its conversation's connection, which has died with it."""
    for holder, session in lost_reservations(store, session_id):
        store.servers.unreserve(holder, session)
        if store.conversations.get(session):
            conversations.disconnect(store, session)
        for entry in store.entries.in_lane(Lane.QUEUED, session):
            turns.orphan(entry, now)
            store.entries.save(entry, now)
