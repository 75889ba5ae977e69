"""Turning the start of an id into the id."""

import re
from typing import Literal

from peerturn.machines.errors import InvalidInput, NotFound
from peerturn.machines.values.fields import OneOf, Pattern
from peerturn.machines.values.keys import PEER_PREFIX
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables import prefixes
from peerturn.reads import find

Kind = Literal["request", "turn", "session", "source", "goal"]

_NOUNS = {
    "request": ("request", "`peerturn status` lists them"),
    "turn": ("Turn", "`peerturn status` lists them"),
    "session": ("conversation", "`peerturn status` lists them, and `peerturn connect` adds one"),
    "source": ("source", "`peerturn sources` lists them, and `peerturn source open` adds one"),
    "goal": ("Goal", "`peerturn sources` lists each requester as GOAL/AGENT"),
}
_KIND = OneOf(*_NOUNS)
_START = Pattern("[A-Za-z0-9._:/-]{1,200}", "the start of an id: letters, digits and . _ : -")
_MOST_LISTED = 5


def complete(
    store: ReadableStore, kind: Kind, prefix: str, limit: int, *, pruned: bool
) -> list[str]:
    """For a Turn it gives the keys of human Turns and the ids of requests."""
    _KIND.check("kind", kind)
    if prefix != "":
        _START.check(kind, prefix)
    found = prefixes.starting(store.db, kind, prefix, limit, pruned=pruned)
    if kind == "turn":
        found += complete(store, "request", prefix, limit - len(found), pruned=pruned)
    return found


def resolve(store: ReadableStore, kind: Kind, prefix: str) -> str:
    _START.check(_KIND.check("kind", kind), prefix)
    if kind == "turn":
        return _turn_key(store, prefix)
    if kind == "request":  # The name of one of its Turns serves too.
        prefix = re.sub(f"^{PEER_PREFIX}|(/|-r)[0-9]+$", "", prefix) or prefix
    return _only(store, kind, prefix)


def _only(store: ReadableStore, kind: Kind, prefix: str) -> str:
    # Pruned ids count, or a prefix that someone noted down could come to mean other work.
    found = complete(store, kind, prefix, _MOST_LISTED + 1, pruned=True)
    noun, where = _NOUNS[kind]
    if prefix in found:
        return prefix
    if not found:
        raise NotFound(f"There is no {noun} {prefix}. Check the id: {where}.")
    if len(found) > 1:
        shown = len(prefix) + 24
        names = [name if len(name) <= shown else f"{name[:shown]}…" for name in found]
        listed = ", ".join(names[:_MOST_LISTED]) + (" and more" if names[_MOST_LISTED:] else "")
        raise InvalidInput(f"{prefix} is ambiguous: it starts {listed}. Type more of the id.")
    return found[0]


def _turn_key(store: ReadableStore, text: str) -> str:
    """A request stands for its unfinished Turn, and `REQUEST/2` for that of its revision 2."""
    if store.entries.by_key(text):
        return text
    prefix, slash, revision = text.removeprefix(PEER_PREFIX).partition("/")
    name = _only(store, "request" if slash else "turn", prefix or text)
    if store.entries.by_key(name) or store.entries.was_pruned(name):
        return name
    entries = find.request(store, name)
    if slash:
        meant = [entry for entry in entries if str(entry.revision) == revision]
    else:
        meant = [entry for entry in entries if entry.live]
        meant = meant or entries[-1:]
    if len(meant) > 1:
        choices = " or ".join(f"{prefix}/{entry.revision}" for entry in meant)
        raise InvalidInput(f"Request {prefix} has two unfinished Turns. Name one: {choices}.")
    if not meant or not meant[0].turn_state:
        raise NotFound(f"{text} has no Turn. See `peerturn show {prefix}`.")
    return meant[0].key
