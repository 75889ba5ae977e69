"""Requesters, their sources, and the grants that owners give those. Call inside a write."""

from collections import defaultdict

from attrs import evolve

from peerturn.machines.errors import NotFound
from peerturn.machines.lifecycle import grants, requests, turns
from peerturn.machines.lifecycle.entry import Entry, Lane
from peerturn.machines.lifecycle.machine import Move
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.values.parties import RequesterRef
from peerturn.persistence.store import Store
from peerturn.reads import find


def register(
    store: Store, goal_id: str, agent_id: str, wanted: str | None, session_id: str | None
) -> tuple[int, RequesterRef]:
    live = store.requesters.live_instance(goal_id)
    known = store.requesters.has_lifetime(goal_id, wanted)
    grants.join_lifetime(goal_id, live, wanted, known=known)
    instance = live or store.requesters.start_lifetime(goal_id, wanted)
    ref = RequesterRef(goal_id, instance, agent_id)
    found = store.requesters.find(goal_id, agent_id, instance) or (store.requesters.add(ref), ref)
    if session_id is not None:
        store.requesters.link(found[0], session_id)
    return found


def end_goal(store: Store, goal_id: str, now: float) -> None:
    if not store.requesters.has_lifetime(goal_id):
        raise NotFound(f"There is no Goal {goal_id}. Check the id.")
    for requester in store.requesters.end_lifetime(goal_id):
        unanswered = defaultdict(list)
        for entry in store.entries.unanswered(requester):
            unanswered[entry.source].append(entry)
        for source_id, source in store.sources.open(requester=requester):
            _close(store, source_id, source, unanswered[source_id], now)


def open_source(
    store: Store, requester: int, name: str, purpose: str, operator: str | None, now: float
) -> None:
    ref, live = store.requesters.get(requester), store.requesters.is_live(requester)
    existing = store.sources.find(name)[1]
    if creation := grants.open_source(existing, ref, purpose, operator, goal_live=live):
        source = store.sources.add(name, requester, purpose, operator, now)
        store.sources.move(source, creation, now)


def ask_for_grant(store: Store, ref: RequesterRef, name: str, to: str | None, now: float) -> None:
    source_id, source = find.own_open_source(store, name, ref)
    given = store.grants.states(source_id, None).values()
    store.sources.move(source_id, move := grants.ask(source, given), now)
    if (move or source.waiting) and to != source.to:
        store.sources.reword(source_id, evolve(source, to=to))


def decline(store: Store, name: str, now: float) -> None:
    source_id, source = find.source(store, name)
    _stop_waiting(store, source_id, source, grants.answer(source), now)


def close_source(store: Store, requester: int, ref: RequesterRef, name: str, now: float) -> None:
    source_id, source = find.source(store, name)
    grants.require_own(source, ref)
    _close(store, source_id, source, store.entries.unanswered(requester, source_id), now)


def allow(
    store: Store, session_id: str, name: str, turns_per_hour: int | None, now: float
) -> Grant:
    known = find.conversation(store, session_id)
    operator = known.true_identity().operator
    source_id, source = find.source(store, name, operator)
    given = store.grants.find(source_id, known.address)
    state = given.state if given else None
    move = grants.allow(state, source, known.unavailable, operator)
    if given is None:
        assert move is not None
        grant = store.grants.add(source_id, known.address, move, now)
    else:
        grant = given.id
        store.grants.move({grant: move} if move else {}, now)
    store.grants.set_budget(grant, turns_per_hour)
    answer = grants.answer_by_allowing(source, session_id, known.title)
    _stop_waiting(store, source_id, source, answer, now)
    return store.grants.by_id(grant, now)


def revoke(store: Store, session_id: str, name: str, now: float) -> Grant | None:
    source_id, _ = find.source(store, name)
    given = store.grants.states(source_id, session_id)
    if not given and (known := store.conversations.get(session_id)):
        find.source(store, name, known.identity.operator)
    store.grants.move(grants.revoke(given), now)
    for lane in (Lane.QUEUED, Lane.OWED):
        for entry in store.entries.of_source_in_lane(source_id, lane, session_id):
            turns.revoke(entry, store.grants.facts(entry, now), now)
            store.entries.save(entry, now)
    return store.grants.by_id(max(given), now) if given else None


def _stop_waiting(
    store: Store, source_id: int, source: Source, move: Move | None, now: float
) -> None:
    """The name that it wanted may be a conversation's title, which must not outlive its use."""
    store.sources.move(source_id, move, now)
    if move and source.to:
        store.sources.reword(source_id, evolve(source, to=None))


def _close(
    store: Store, source_id: int, source: Source, unanswered: list[Entry], now: float
) -> None:
    _stop_waiting(store, source_id, source, grants.close(source), now)
    store.grants.move(grants.lapse(store.grants.states(source_id, None)), now)
    for entry in unanswered:
        requests.abandon(entry)
        store.entries.save(entry, now)
