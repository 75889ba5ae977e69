"""The tests can fail: each of these breaks peerturn, runs pytest, and expects red."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.effort import SOAK
from support.model import EDGES, TABLES
from support.sabotage import CHECKS, POINTS, SECOND_LINES

TESTS = Path(__file__).parent.parent
THROUGH_THE_API = "proofs/test_checkpoints.py"
OF_THE_RULES = "machines/test_rules.py"
OF_THE_TABLES = "machines/test_tables.py"

REMOVALS = [(point, check) for point in POINTS for check in CHECKS]
ILLEGAL_EDGES = sorted(
    {
        (machine, state, trigger)
        for (machine, _, _), state in EDGES.items()
        for trigger in TABLES[machine]
        if (machine, state, trigger) not in EDGES
    }
)


def verdict(*arguments):
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=line", "-p", "support.sabotage"]
    lean = ["-p", "pytest_timeout", "-p", "no:cacheprovider", "--disable-plugin-autoload"]
    done = subprocess.run(
        [*command, *lean, *arguments],
        cwd=TESTS,
        env=os.environ | {"PYTHONPATH": str(TESTS)},
        capture_output=True,
        text=True,
    )
    print(*done.stdout.splitlines()[-1:], done.stderr, end="")
    return pytest.ExitCode(done.returncode)


@pytest.mark.skipif(not SOAK, reason="the suite itself shows it")
def test_the_judges_pass_when_nothing_is_broken():
    assert verdict(THROUGH_THE_API, OF_THE_RULES, OF_THE_TABLES) is pytest.ExitCode.OK


@pytest.mark.parametrize(("point", "check"), REMOVALS if SOAK else [("start", "grant")])
def test_removing_one_check_at_one_point_turns_the_suite_red(point, check):
    judge = OF_THE_RULES if (point, check) in SECOND_LINES else THROUGH_THE_API
    broken = verdict(f"--without-check={point}:{check}", judge, "-k", f"{point}-{check}")
    assert broken is pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize(
    "edge", ILLEGAL_EDGES if SOAK else [("turn", "failed", "start")], ids=":".join
)
def test_adding_an_illegal_edge_turns_the_suite_red(edge):
    assert verdict(f"--with-edge={':'.join(edge)}", OF_THE_TABLES) is pytest.ExitCode.TESTS_FAILED


@pytest.mark.skipif(not SOAK, reason="set PEERTURN_SOAK=1")
@pytest.mark.parametrize("search", ["exploration", "stateful"])
def test_a_search_finds_a_missing_check_without_being_led_to_it(search):
    broken = verdict("--without-check=start:grant", "--timeout=0", f"proofs/test_{search}.py")
    assert broken is pytest.ExitCode.TESTS_FAILED
