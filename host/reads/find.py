"""Finding what a caller names, or saying why it is not there."""

from peerturn.machines.errors import NotFound, Pruned
from peerturn.machines.lifecycle import grants
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.values import keys
from peerturn.machines.values.fields import DIGEST, ID, KEY
from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables.conversations import ConversationRow


def conversation(store: ReadableStore, session_id: str) -> ConversationRow:
    if found := store.conversations.get(ID.check("session_id", session_id)):
        return found
    raise NotFound(f"There is no conversation {session_id}. Check the id, or connect it.")


def source(
    store: ReadableStore, parent_request_id: str, operator: str | None = None
) -> tuple[int, Source]:
    """A source. Given an operator, one that is kept for any other is not found."""
    found = store.sources.find(ID.check("parent_request_id", parent_request_id))
    if found[0] is None or not (operator is None or grants.is_visible_to(found[1], operator)):
        raise NotFound(
            f"There is no source {parent_request_id}. Check the id, or have its requester open it."
        )
    return found


def own_open_source(
    store: ReadableStore, parent_request_id: str, requester: RequesterRef
) -> tuple[int, Source]:
    found = store.sources.find(ID.check("parent_request_id", parent_request_id))
    grants.require_own_open(found[1], requester)
    assert found[0] is not None
    return found


def request(
    store: ReadableStore,
    request_id: str,
    requester: int | None = None,
    session_id: str | None = None,
) -> list[Entry]:
    """A request's revisions. Given a requester or a conversation, any other's is not found."""
    ID.check("request_id", request_id)
    entries = store.entries.of_request(request_id) if DIGEST.regex.fullmatch(request_id) else []
    if not entries:
        require_unpruned(store, keys.turn_key(request_id))
    elif requester in (None, entries[0].requester) and session_id in (None, entries[0].session_id):
        return entries
    raise NotFound(f"There is no request {request_id}. Use the id from its receipt.")


def turn(store: ReadableStore, key: str, session_id: str | None = None) -> Entry:
    """A Turn. Given a conversation, any other's Turn is not found."""
    entry = store.entries.by_key(KEY.check("turn_key", key))
    if entry is None:
        is_peer = key.startswith(keys.PEER_PREFIX)
        require_unpruned(store, keys.turn_key(keys.request_of(key)) if is_peer else key)
    elif entry.turn_state and session_id in (None, entry.session_id):
        return entry
    place = f" in conversation {session_id}" if session_id else ""
    raise NotFound(f"There is no Turn {key}{place}. Check the key.")


def work(store: ReadableStore, name: str, argument: str = "name") -> list[Entry]:
    """The revisions of a request given by its id, or else the one Turn that has this key."""
    is_digest = DIGEST.regex.fullmatch(KEY.check(argument, name))
    if is_digest and (
        store.entries.was_used(keys.turn_key(name)) or not store.entries.was_used(name)
    ):
        return request(store, name)
    return [turn(store, name)]


def require_unpruned(store: ReadableStore, key: str) -> None:
    if store.entries.was_pruned(key):
        erased = store.entries.was_erased(key)
        fate = "was erased with its conversation" if erased else "was finished and has been pruned"
        raise Pruned(
            f"{key.removeprefix(keys.PEER_PREFIX)} {fate}. "
            "It will not run again: use a new id for new work."
        )


def held_once(store: ReadableStore, key: str) -> Entry:
    """The entry of a Turn that was claimed, and so can be missing only by having been deleted."""
    return store.entries.by_key(key) or turn(store, key)
