"""Each eligibility check failing alone at each point, and each guard deciding, on a real file."""

from contextlib import closing

import pytest

from support.histories import CHECKPOINTS, GUARDED
from support.lockstep import Lockstep

HISTORIES = GUARDED | {
    f"{point}-{check}-{number}": history
    for (point, check), histories in CHECKPOINTS.items()
    for number, history in enumerate(histories)
}


@pytest.mark.parametrize("name", HISTORIES)
def test_one_failing_check_or_guard_is_enough_to_stop_a_move(path, name):
    steps, setting = HISTORIES[name]
    with closing(Lockstep(path, setting)) as world:
        for each in steps:
            world.take(each)
        world.check()
