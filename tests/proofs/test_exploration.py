"""Every order of calls within small bounds, on the real runtime."""

import time
from collections import defaultdict

import pytest

from peerturn import Action, Blocker, Cause
from peerturn.machines import COUPLINGS, MACHINES
from support.choices import Bound
from support.effort import SOAK
from support.explorer import explore
from support.model import EDGES, Setting

ROOMY = Setting(queue_limit=2)
WARY = Setting(observes=True, deadlines=True)
RUNAWAY = Setting(turns_per_hour=1, asks_itself=True)

# Requests, revisions in all, human Turns, mishaps, and the calls that may be mishaps.
QUICK = [
    Bound(1, 1, 0, 1),
    Bound(1, 2, 0, 1, "revoke cancel fail"),
    Bound(2, 2, 0, 1, "cancel outage"),
    Bound(2, 3, 0, 0),
    Bound(1, 1, 0, 2, "revoke stop cancel close_source ask_for_grant dismiss interrupt"),
    Bound(1, 2, 0, 2, "outage dismiss"),
    Bound(1, 1, 0, 3, "outage dismiss cancel"),
    Bound(1, 1, 0, 2, "report lose_holder set_twin run_twin"),
    Bound(1, 1, 1, 1, "erase fail"),
    Bound(1, 1, 1, 1, "stop outage", Setting(asks_itself=True)),
    Bound(1, 1, 0, 1, "revoke stop observe let_hours_pass veto", WARY),
    Bound(1, 1, 0, 2, "let_hours_pass fail outage lose_holder", WARY),
    Bound(2, 2, 0, 0, setting=Setting(turns_per_hour=1)),
]
LONG = [
    *QUICK,
    Bound(1, 1, 1, 2, "erase revoke fail report lose_holder"),
    Bound(1, 2, 0, 1, setting=WARY),
    Bound(2, 2, 2, 1, "outage", ROOMY),
    Bound(1, 2, 0, 4, "revoke stop cancel fail dismiss"),
    Bound(1, 1, 1, 4, "set_twin run_twin lose_holder report stop"),
    Bound(1, 1, 0, 3, setting=WARY),
    Bound(1, 1, 1, 2),
    Bound(1, 2, 0, 2),
    Bound(2, 2, 1, 1, setting=RUNAWAY),
    Bound(1, 1, 0, 3),
    Bound(2, 2, 1, 1, setting=ROOMY),
    Bound(2, 2, 2, 3, "fail", ROOMY),
    Bound(1, 3, 0, 1),
]
# Only the random histories take an executor off the list.
UNEXPLORED = {Blocker.UNLISTED_EXECUTOR, Action.LIST_EXECUTOR}


@pytest.mark.timeout(0 if SOAK else 300)
def test_the_promises_hold_in_every_state_and_every_edge_and_coupling_is_taken():
    met, calls = defaultdict(set), 0
    for bound in LONG if SOAK else QUICK:
        began = time.process_time()
        found = explore(bound)
        seconds = time.process_time() - began
        states = len(found.model_states)
        print(f"\n{bound}: {states:,} states, {found.calls:,} calls, {seconds:.0f} s")
        calls += found.calls
        for kind in ("model_states", "edges", "causes", "blockers", "actions", "couplings"):
            met[kind] |= getattr(found, kind)
    print(f"{len(met['model_states']):,} distinct states in all, and {calls:,} calls")

    assert len(met["model_states"]) >= (50_000 if SOAK else 1_000)
    assert met["edges"] == {(*edge, dest) for edge, dest in EDGES.items()}
    assert met["couplings"] == set(COUPLINGS)
    assert met["causes"] == set(Cause)
    assert met["blockers"] == {None, *Blocker} - UNEXPLORED
    assert met["actions"] == set(Action) - UNEXPLORED
    for name, machine in MACHINES.items():
        taken = {edge[1:] for edge in met["edges"] if edge[0] == name}
        assert {dest for _, _, dest in taken} == set(machine.states)
        rows = machine.transitions
        assert {(source, row.trigger, row.dest) for row in rows for source in row.sources} <= taken
