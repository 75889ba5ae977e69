"""Ways to break peerturn for the length of a block, to show that the tests notice."""

from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps

import pytest
from attrs import evolve

from peerturn.machines import MACHINES, GrantState, StateMachine, Transition
from peerturn.machines.lifecycle import answers, eligibility, guards, requests, turns
from peerturn.writes.holder import Holder

# The rules that check at each point.
_POINTS = {
    "request": [(requests, "create"), (requests, "admit")],
    "revise": [(requests, "supersede"), (requests, "create"), (requests, "admit")],
    "retry": [(requests, "resume"), (requests, "admit")],
    "start": [(Holder, "start_next"), (turns, "start")],
    "publication": [(turns, "publish")],
    "recovery": [(answers, "may_recover"), (answers, "recover")],
    "release": [(answers, "release")],
}
_PASSING = {
    "cancelled": False,
    "current": True,
    "expired": False,
    "source_open": True,
    "route_intact": True,
    "identity_matches": True,
    "unavailable": None,
    "grant": GrantState.ALLOWED,
    "revoked_since": False,
}


@contextmanager
def without_check(point, name):
    check, at_the_point = eligibility.check, ContextVar("at_the_point", default=False)

    def marked(rule):
        def marked_rule(*arguments, **options):
            token = at_the_point.set(True)
            try:
                return rule(*arguments, **options)
            finally:
                at_the_point.reset(token)

        return marked_rule

    def blind_check(facts):
        return check(evolve(facts, **{name: _PASSING[name]}) if at_the_point.get() else facts)

    with pytest.MonkeyPatch.context() as patch:
        for module, rule in _POINTS[point]:
            patch.setattr(module, rule, marked(getattr(module, rule)))
        for module in (eligibility, guards, turns):
            patch.setattr(module, "check", blind_check)
        for machine in MACHINES.values():  # A guard's verdict now depends on who asks.
            patch.setattr(machine, "_run", machine._ask_transitions)
        yield


def every_guard():
    """Each guard of each row, by a name such as `turn publish: observed`."""
    return {
        f"{name} {trigger}: {guard.label}": (machine, trigger, guard)
        for name, machine in MACHINES.items()
        for trigger, its_guards in [
            ("create", machine.creation_guards),
            *((row.trigger, row.guards) for row in machine.transitions),
        ]
        for guard in its_guards
    }


def removed(guard):
    return ()


def inverted(guard):
    @wraps(guard.holds)
    def opposite(situation):
        return not guard.holds(situation)

    opposite.__name__ = f"not_{opposite.__name__}"
    return (evolve(guard, holds=opposite),)


def with_guard(change, machine, trigger, guard):
    """`change` is `removed` or `inverted`."""

    def changed(row_trigger, its_guards):
        if row_trigger != trigger:
            return its_guards
        at = its_guards.index(guard)
        return *its_guards[:at], *change(guard), *its_guards[at + 1 :]

    rows = [evolve(row, guards=changed(row.trigger, row.guards)) for row in machine.transitions]
    return _with_table(machine, rows, changed("create", machine.creation_guards))


def with_edge(name, state, trigger):
    machine = MACHINES[name]
    source = type(machine.initial)(state)
    dest = next(row.dest for row in machine.transitions if row.trigger == trigger)
    rows = *machine.transitions, Transition(trigger, (source,), dest)
    return _with_table(machine, rows, machine.creation_guards)


@contextmanager
def _with_table(machine, rows, creation_guards):
    other = StateMachine(machine.name, machine.initial, *rows, creation_guards=creation_guards)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine, "__dict__", vars(other))
        yield
