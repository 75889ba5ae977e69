"""Accounts for every event: its call asked for it, or one of `COUPLINGS` explains it."""

from peerturn.machines import COUPLINGS

_JUDGING = "turn.publish turn.fail answer.doubt"
_RUNNING = f"turn.save_output turn.salvage turn.complete {_JUDGING}"
_STOPPING = "turn.interrupt turn.fail answer.give_up revision.dismiss"
_ASKING = "revision.admit answer.recover"
_ENDING = "fail", "outage", "leave", "claim", "run_twin"

# What each call is about. None of these is an effect of one machine on another.
OWN_MOVES = {
    "allow": "grant.create grant.allow",
    "decline": "source.answer",
    "revoke": "grant.revoke",
    "release": "answer.release",
    "dismiss": "revision.dismiss",
    "submit": "turn.create",
    "stop": _STOPPING,
    "erase": f"{_STOPPING} grant.revoke",
    "observe": "answer.verify",
    "check_answers": "answer.verify answer.recover",
    "recover": f"{_JUDGING} turn.interrupt answer.recover answer.give_up",
    "claim": f"{_JUDGING} turn.start",
    "run_twin": _JUDGING,
    "interrupt": "turn.interrupt",
    "read_back": "answer.doubt answer.recover",
    **dict.fromkeys(("save_output", "publish", "finish", "fail", "outage", "leave"), _RUNNING),
    "ask_for_grant": "source.ask",
    "close_source": "source.close",
    "end_goal": "source.close",
    "request": _ASKING,
    "revise": f"{_ASKING} revision.supersede",
    "cancel": "revision.cancel",
    "read": "result.read",
    "consume": "result.consume",
}
_CAUSES_FROM_A_GRANT = {"grant_revoked": "revoked", "source_unavailable": "lapsed"}


def explain(before, after, taken):
    """The couplings that a call's events show at work. It fails if an event has no reason."""
    shown = set()
    for move in after.moves:
        turn, machine, _, trigger, _ = move
        if _is_own(taken.call, after if turn in after.slots else before, move):
            continue
        around = _states_around(before, turn) | _states_around(after, turn)
        if (machine, trigger) == ("turn", "fail"):
            around &= {("grant", _CAUSES_FROM_A_GRANT.get(after.slots[turn].cause))}
        reasons = [
            coupling
            for coupling in COUPLINGS
            if (coupling.target, coupling.trigger) == (machine, trigger)
            and (coupling.machine, coupling.state) in around
        ]
        assert reasons, f"No coupling explains {move}"
        if len(reasons) == 1:
            shown.update(reasons)
    return shown


def _is_own(call, model, move):
    turn, machine, _, trigger, _ = move
    if (machine, trigger) == ("turn", "fail") and call != "erase":
        if model.slots[turn].cause in _CAUSES_FROM_A_GRANT:
            return False
    elif (machine, trigger) == ("turn", "cancel"):
        return not turn[1]  # A person's stop, whichever call completes it.
    elif (machine, trigger) == ("answer", "give_up") and call == "recover":
        return model.slots[turn].overdue
    elif (machine, trigger) == ("turn", "interrupt") and call in _ENDING:
        return model.slots[turn].overdue  # It is the first to see the deadline.
    return f"{machine}.{trigger}" in OWN_MOVES.get(call, "").split()


def _states_around(model, turn):
    """The states of the records that a Turn, or with `None` the source, is tied to."""
    states = {("source", model.source)}
    if turn is None:
        return states | {("grant", state) for state in model.grants.values()}
    if turn not in model.slots or not turn[1]:
        return set()
    slot = model.slots[turn]
    states |= {(machine, getattr(slot, machine)) for machine in ("revision", "turn", "answer")}
    states.add(("grant", model.grants.get(model.addresses[turn[0]])))
    if slot.revoked:  # A revoke holds for good.
        states.add(("grant", "revoked"))
    if model.stage(model.last(turn[0])) == "cancelled":  # That reaches every revision's Turn.
        states.add(("revision", "cancelled"))
    return states
