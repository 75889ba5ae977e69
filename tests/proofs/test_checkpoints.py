"""Each eligibility check, failing alone at each point where it runs, through the public API."""

from contextlib import closing

import pytest

from support.lockstep import Lockstep
from support.model import step
from support.sabotage import CHECKS, POINTS, SECOND_LINES

A1 = ("a", 1)
SAVED = [step("request", "a"), step("claim"), step("save_output", A1, "valid")]
OWED = [*SAVED, step("fail", A1)]
PENDING = [step("request", "b"), step("request", "a"), step("cancel", "b")]

# How to get there, and the call that checks.
APPROACHES = {
    "request": [([], step("request", "a"))],
    "revise": [([step("request", "a")], step("revise", "a", 2))],
    "retry": [(PENDING, step("request", "a")), (OWED, step("request", "a"))],
    "start": [([step("request", "a")], step("claim"))],
    "publication": [(SAVED, step("publish", A1)), ([*SAVED, step("lose_holder")], step("recover"))],
    "recovery": [(OWED, step("recover"))],
}
OBSTACLES = {
    "cancelled": step("cancel", "a"),
    "current": step("revise", "a", 2),
    "source_open": step("close_source"),
    "route_intact": step("set_route", "a", False),
    "identity_matches": step("observe", "other"),
    "unavailable": step("set_twin", True),
    "grant": step("revoke"),
}


@pytest.mark.parametrize(
    ("point", "check", "steps", "call"),
    [
        pytest.param(point, check, steps, call, id=f"{point}-{check}-{number}")
        for point in POINTS
        for check in CHECKS
        if (point, check) not in SECOND_LINES
        for number, (steps, call) in enumerate(APPROACHES[point])
    ],
)
def test_one_failing_check_is_enough_to_stop_a_revision(path, point, check, steps, call):
    if (point, check) == ("revise", "current"):
        call = step("use_old_basis", "a", "revise")
    with closing(Lockstep(path)) as world:
        for each in (*steps, OBSTACLES[check], call):
            world.take(each)
        world.check()
