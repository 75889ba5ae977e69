"""The tests can fail: each of these breaks peerturn in one way, and expects a test to be red.

The judges are called in this process, since starting pytest for each would take minutes.
"""

import runpy
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from peerturn.render import diagram
from support import sabotage
from support.choices import Bound
from support.effort import SOAK
from support.explorer import explore, follow
from support.histories import CHECKPOINTS, GUARDED
from support.model import EDGES, TABLES

PUBLIC, WORKER, RULE = "through the public API", "through a worker's writes", "by the rule's test"
ILLEGAL_EDGES = {
    (machine, state, trigger)
    for (machine, _, _), state in EDGES.items()
    for trigger in TABLES[machine]
    if (machine, state, trigger) not in EDGES
}


@cache
def module(name):
    return runpy.run_path(str(Path(__file__).parent.parent / "machines" / f"test_{name}.py"))


def the_test(file, beginning):
    [found] = [test for name, test in module(file).items() if name.startswith(beginning)]
    return found


def is_red(test, *arguments):
    try:
        test(*arguments)
    except (Exception, pytest.fail.Exception):
        return True
    return False


def noticed_in(histories):
    """How the first of these histories to disagree with the model reaches the fault."""
    for history in sorted(histories, key=lambda each: not each.is_public):
        if is_red(follow, *history):
            return PUBLIC if history.is_public else WORKER
    return None


def report(kind, verdicts):
    print(f"\n{kind}: {len(verdicts)} tried, caught {dict(Counter(verdicts.values()))}")
    assert [name for name, verdict in verdicts.items() if not verdict] == []


def test_removing_one_check_at_one_point_turns_a_test_red():
    verdicts = {}
    for (point, check), histories in CHECKPOINTS.items():
        rules = the_test("rules", "test_a_rule_trusts_no_earlier_rule")
        with sabotage.without_check(point, check):
            verdicts[point, check] = noticed_in(histories)
            if not histories and is_red(rules, point, check):
                verdicts[point, check] = RULE
    report("A check removed", verdicts)


@pytest.mark.parametrize("change", [sabotage.removed, *[sabotage.inverted] * SOAK])
def test_changing_any_guard_of_any_row_turns_a_test_red_and_changes_the_diagram(change):
    verdicts, rows = {}, the_test("guards", "test_a_move_is_made_when_its_guards_hold")
    assert sabotage.every_guard().keys() == GUARDED.keys()
    for name, (machine, trigger, guard) in sabotage.every_guard().items():
        [row] = [row for row in module("guards")["ROWS"] if row[::2] == (machine.name, trigger)]
        drawn = diagram(machine.name, format="mermaid")
        assert not is_red(rows, row)
        with sabotage.with_guard(change, machine, trigger, guard):
            assert diagram(machine.name, format="mermaid") != drawn, name
            verdicts[name] = noticed_in([GUARDED[name]]) or (is_red(rows, row) and RULE)
    report(f"A guard {change.__name__}", verdicts)


def test_adding_an_illegal_edge_turns_a_test_red():
    verdicts, illegal = {}, the_test("tables", "test_an_illegal_move_names")
    for name, state, trigger in ILLEGAL_EDGES:
        move = sabotage.MACHINES[name], state, trigger
        assert not is_red(illegal, *move)
        with sabotage.with_edge(name, state, trigger):
            verdicts[name, state, trigger] = is_red(illegal, *move) and RULE
    report("An edge added", verdicts)


@pytest.mark.skipif(not SOAK, reason="the checkpoints show it, on a file")
def test_every_history_is_green_when_nothing_is_broken():
    for histories in (GUARDED.values(), *CHECKPOINTS.values()):
        assert noticed_in(histories) is None


def test_the_exploration_finds_a_missing_check_without_being_led_to_it():
    with sabotage.without_check("start", "route_intact"), pytest.raises(AssertionError) as caught:
        explore(Bound(1, 1, 0, 1))
    assert "Promise 1: started though not eligible" in str(caught.value)
