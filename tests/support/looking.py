"""Looks at a `Rig`'s store from every side, and reports in the model's terms."""

from peerturn import RouteMismatch, SourceUnavailable
from peerturn.reads import serving
from support.rig import PRIVATE, conclusion, purpose, shown


def views(rig):
    return {rig.requests[view.request_id]: view for view in rig.owner.requests(limit=1000)}


def look(rig, views, open_claims):
    turns = {rig.turn_of(turn.key): turn for turn in reversed(rig.owner.turns(limit=1000))}
    agenda = rig.requester.agenda(limit=1000)
    assert (agenda.omitted_count, agenda.scan_complete) == (0, not agenda.unavailable_count)
    return {
        "source": rig.client.source(rig.name).state,
        "revisions": {
            (request, each.revision): (each.state, each.stage, _result(rig, each.result))
            for request, view in views.items()
            for each in view.revisions
        },
        "answers": {request: view.answer_state for request, view in views.items()},
        "inspectable": sorted(name for name, view in views.items() if _inspects(rig, view)),
        "turns": {
            name: (*shown(turn), _kind(rig, name, turn.output)) for name, turn in turns.items()
        },
        "reported": {name for name, turn in turns.items() if turn.report},
        "queue": tuple(name for name, turn in turns.items() if turn.state == "queued"),
        "replies": set(_replies(rig, turns)),
        "should_stop": {turn: rig.claims[turn].should_stop() for turn in open_claims},
        "grants": {
            rig.address_of[grant.recipient]: (grant.state, grant.turns_per_hour)
            for grant in rig.owner.grants()
        },
        "discovery": _discovery(rig),
        "agenda": {
            ((rig.requests[item.request_id], item.request_revision), item.result_key)
            for item in agenda.items
        },
        "unavailable_count": agenda.unavailable_count,
    }


def as_a_worker(rig):
    """Whether a worker would try the queue, and the Turns it would observe for and read back."""
    store, among = rig.host._store, [rig.name]
    with store.reading:
        waiting = serving.waiting_conversations(store, "", None, rig.name, among, 1)
        unverified = serving.unverified(store, rig.name, among).get(rig.name, ())
        lost = [turn.key for turn in serving.lost(store, rig.name, among)]
    return bool(waiting), set(map(rig.turn_of, unverified)), set(map(rig.turn_of, lost))


def _result(rig, result):
    if result and rig.answered(result):
        return result.state, result.key, result.current, result.recovered
    return None


def _kind(rig, turn, text):
    return text and next(kind for kind in ("valid", "invalid") if rig.text(turn, kind) == text)


def _inspects(rig, view):
    try:
        seen = rig.requester.inspect(view.request_id)
    except RouteMismatch:
        return False
    assert (seen.stage, seen.results, seen.actions) == (view.stage, view.results, view.actions)
    turns = [each.turn for each in seen.revisions if each.turn]
    assert not any(turn.output or turn.report for turn in turns), "Promise 7: output leaked"
    told = [seen.blocked_detail, seen.next_step, *(turn.detail for turn in turns)]
    assert PRIVATE not in repr(told), "Promise 7: the executor's words leaked"
    return True


def _replies(rig, turns):
    for entry in rig.owner.transcript(limit=1000):
        turn = rig.turn_of(entry.turn_key)
        assert entry.message == purpose(turn)
        if entry.reply:
            assert entry.reply == (conclusion(turn) if turn[1] else turns[turn].output)
            yield turn


def _discovery(rig):
    try:
        found = rig.requester.discover(rig.name)
    except SourceUnavailable:
        return None
    return [rig.address_of[each.recipient] for each in found.recipients], found.unavailable
