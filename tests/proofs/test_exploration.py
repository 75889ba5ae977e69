"""Every order of calls within small bounds, on the real runtime."""

import time

import pytest

from peerturn.machines import MACHINES, Cause
from support.effort import SOAK
from support.explorer import Bound, explore
from support.model import EDGES

QUICK = [
    Bound(requests=2, revisions=2, human_turns=0, mishaps=1),
    Bound(requests=2, revisions=3, human_turns=0, mishaps=0),
    Bound(requests=1, revisions=2, human_turns=0, mishaps=1),
    Bound(requests=1, revisions=1, human_turns=1, mishaps=1),
    Bound(requests=1, revisions=1, human_turns=0, mishaps=2),
]
LONG = [
    Bound(requests=2, revisions=2, human_turns=1, mishaps=1, queue_limit=2),
    Bound(requests=2, revisions=3, human_turns=1, mishaps=1),
    Bound(requests=1, revisions=3, human_turns=0, mishaps=2),
    Bound(requests=1, revisions=1, human_turns=1, mishaps=3),
    Bound(requests=1, revisions=1, human_turns=0),
]


@pytest.mark.timeout(0 if SOAK else 300)
def test_the_promises_hold_in_every_state_and_every_edge_is_taken():
    states, edges, causes = set(), set(), set()
    for bound in LONG if SOAK else QUICK:
        began = time.process_time()
        found = explore(bound)
        seconds = time.process_time() - began
        print(f"\n{bound}: {len(found.states):,} states, {found.calls:,} calls, {seconds:.0f} s")
        states |= found.model_states
        edges |= found.edges
        causes |= found.causes
    print(f"{len(states):,} distinct states in all")

    assert len(states) >= (100_000 if SOAK else 2_000)
    assert edges == {(*edge, dest) for edge, dest in EDGES.items()}
    assert causes == set(Cause)
    for name, machine in MACHINES.items():
        taken = {edge[1:] for edge in edges if edge[0] == name}
        assert {dest for _, _, dest in taken} == set(machine.states)
        rows = machine.transitions
        assert {(source, row.trigger, row.dest) for row in rows for source in row.sources} <= taken
