"""A machine that is built afresh, as the library's own are only when it is imported."""

import pytest

from peerturn import IllegalTransition, ResultState
from peerturn.machines import Situation, StateMachine, Transition
from peerturn.machines.lifecycle.guards import guard


def test_a_machine_runs_the_guards_that_it_is_built_with():
    @guard("it is a peer's")
    def a_persons(now):
        return now.human

    row = Transition("read", (ResultState.PUBLISHED,), ResultState.READ, (a_persons,))
    machine = StateMachine("note", ResultState.PUBLISHED, row, creation_guards=(a_persons,))

    assert (machine.creation_guards, row.when) == ((a_persons,), "a persons")
    assert machine.create(Situation(human=True))[0] == "published"
    assert machine.step("published", "read", Situation(human=True)) == "read"
    with pytest.raises(IllegalTransition, match="Cannot create a note that is new: it is a peer's"):
        machine.create(Situation())
    with pytest.raises(IllegalTransition, match="that is published: it is a peer's"):
        machine.step("published", "read", Situation())
