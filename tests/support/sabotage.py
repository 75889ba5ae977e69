"""A pytest plugin that breaks peerturn in one way, to show that the tests notice.

pytest -p support.sabotage --without-check start:grant
pytest -p support.sabotage --with-edge turn:failed:start
"""

from contextvars import ContextVar

from attrs import evolve

from peerturn.machines import MACHINES, GrantState, Transition
from peerturn.machines.lifecycle import eligibility, requests, turns

# The rule that checks at each point.
POINTS = {
    "request": (requests, "create"),
    "revise": (requests, "supersede"),
    "retry": (requests, "resume"),
    "start": (turns, "screen"),
    "publication": (turns, "publish"),
    "recovery": (turns, "may_recover"),
}
# The value with which each fact passes.
CHECKS = {
    "cancelled": False,
    "current": True,
    "source_open": True,
    "route_intact": True,
    "identity_matches": True,
    "unavailable": None,
    "grant": GrantState.ALLOWED,
}
# Checks that no call through the API can fail, and why. Only a test of the rule itself sees them.
SECOND_LINES = {
    ("request", "cancelled"): "a new request has had no chance to be cancelled",
    ("request", "current"): "its first revision is its only one",
    ("request", "route_intact"): "its route is written in the same transaction",
    ("retry", "cancelled"): "a cancelled revision is neither pending nor owed",
    ("retry", "current"): "a retry looks only at the last revision",
    ("start", "cancelled"): "cancelling ends a queued Turn at once",
    ("start", "current"): "a correction ends a queued Turn at once",
    ("publication", "cancelled"): "cancelling ends a Turn with saved output at once",
    ("recovery", "cancelled"): "a cancelled revision is owed nothing",
    ("recovery", "current"): "a superseded revision is owed nothing",
    ("recovery", "source_open"): "closing a source also lapses its grants",
}


def pytest_addoption(parser):
    parser.addoption("--without-check", metavar="POINT:CHECK")
    parser.addoption("--with-edge", metavar="MACHINE:STATE:TRIGGER")


def pytest_configure(config):
    if config.option.without_check:
        remove_check(*config.option.without_check.split(":"))
    if config.option.with_edge:
        add_edge(*config.option.with_edge.split(":"))


def remove_check(point, name):
    module, function = POINTS[point]
    rule, check, passing = getattr(module, function), eligibility.check, {name: CHECKS[name]}
    at_the_point = ContextVar("at_the_point", default=False)

    def marked_rule(*arguments):
        token = at_the_point.set(True)
        try:
            return rule(*arguments)
        finally:
            at_the_point.reset(token)

    def blind_check(facts):
        return check(evolve(facts, **passing) if at_the_point.get() else facts)

    setattr(module, function, marked_rule)
    eligibility.check = turns.check = blind_check


def add_edge(name, state, trigger):
    machine = MACHINES[name]
    source = type(machine.initial)(state)
    dest = next(row.dest for row in machine.transitions if row.trigger == trigger)
    table = *machine.transitions, Transition(trigger, (source,), dest)
    machine.__init__(name, machine.initial, *table)
