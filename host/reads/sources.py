"""Lists of sources, and of the conversations that could allow one."""

from itertools import islice

from peerturn.machines.lifecycle import grants
from peerturn.machines.lifecycle.sources import Source
from peerturn.machines.values.fields import FLAG, PAGE_SIZE, Omissible
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.reads import find


def page(
    store: ReadableStore,
    limit: int | None,
    after: str | None,
    *,
    waiting: bool = False,
    newest_first: bool = False,
    requester: int | None = None,
    shown_to: ConversationRow | None = None,
) -> list[Source]:
    operator = shown_to.identity.operator if shown_to else None
    rows = store.sources.open(
        None if after is None else find.source(store, after, operator)[0],
        requester=requester,
        operator=operator,
        waiting=FLAG.check("waiting", waiting),
        newest_first=FLAG.check("newest_first", newest_first),
    )
    sources = (source for _, source in rows)
    if shown_to and waiting:
        name = shown_to.session_id, shown_to.title
        sources = (source for source in sources if grants.is_meant_for(source, *name))
    return list(islice(sources, Omissible(PAGE_SIZE).check("limit", limit)))


def wanted_conversations(store: ReadableStore, parent_request_id: str) -> list[str]:
    """Those that could answer a waiting source by allowing it."""
    _, source = find.source(store, parent_request_id)
    every = (find.conversation(store, each) for each in store.conversations.connected())
    return [
        known.session_id
        for known in every
        if known.identity_intact
        and grants.may_allow(source, known.unavailable, known.identity.operator)
        and grants.is_meant_for(source, known.session_id, known.title)
    ]
