"""Every (state, trigger) pair, against grids that are laid out by state and not by trigger."""

import logging
import subprocess
import sys
from typing import get_args

import pytest
import transitions

import peerturn
from peerturn import machines
from peerturn.machines import (
    ANSWER,
    COUPLINGS,
    GRANT,
    HELD,
    MACHINES,
    RESULT,
    REVISION,
    SOURCE,
    TURN,
    IllegalTransition,
    InvalidInput,
    StateMachine,
)
from peerturn.machines.lifecycle import states

# A row is a state, the first being the initial one. A dash is a move that must be refused.
GRIDS = {
    SOURCE: """
        .        answer  ask      close
        waiting  open    -        closed
        open     -       waiting  closed
        closed   -       -        -
    """,
    ANSWER: """
        .           doubt       verify  withhold  release    recover    give_up
        owed        unverified  -       withheld  -          recovered  given-up
        unverified  -           owed    -         -          -          given-up
        withheld    -           -       -         recovered  -          given-up
        recovered   -           -       -         -          -          -
        given-up    -           -       -         -          -          -
    """,
    GRANT: """
        .        revoke   allow    lapse
        allowed  revoked  -        lapsed
        revoked  -        allowed  lapsed
        lapsed   -        -        -
    """,
    REVISION: """
        .           admit     dismiss    supersede   cancel
        pending     admitted  -          superseded  cancelled
        admitted    -         dismissed  superseded  cancelled
        dismissed   -         -          superseded  cancelled
        superseded  -         -          -           -
        cancelled   -         -          -           -
    """,
    TURN: """
. start complete save_output salvage publish supersede interrupt cancel fail
queued       running - - - - superseded - cancelled failed
running      - completed saved-output - - - interrupting - failed
saved-output - - - - published superseded - cancelled failed
interrupting - - - saved-output - - - cancelled failed
completed    - - - - - - - - -
published    - - - - - - - - -
superseded   - - - - - - - - -
cancelled    - - - - - - - - -
failed       - - - - - - - - -
    """,
    RESULT: """
        .          read  consume
        published  read  -
        read       -     consumed
        consumed   -     -
    """,
}


def grid(machine):
    (_, *triggers), *rows = (line.split() for line in GRIDS[machine].strip().splitlines())
    return {state: dict(zip(triggers, dests, strict=True)) for state, *dests in rows}


def legal(machine, state):
    return tuple(trigger for trigger, dest in grid(machine)[state].items() if dest != "-")


def pairs(*, allowed):
    return [
        pytest.param(machine, state, trigger, id=f"{machine.name}-{state}-{trigger}")
        for machine in GRIDS
        for state, row in grid(machine).items()
        for trigger, dest in row.items()
        if (dest != "-") is allowed
    ]


each_machine = pytest.mark.parametrize("machine", GRIDS, ids=lambda machine: machine.name)


@pytest.mark.parametrize(("machine", "state", "trigger"), pairs(allowed=True))
def test_a_legal_move_leads_to_its_state(machine, state, trigger):
    states = type(machine.initial)
    expected = states(grid(machine)[state][trigger])
    assert machine.step(state, trigger) is expected
    assert machine.step(states(state), trigger) is expected


@pytest.mark.parametrize(("machine", "state", "trigger"), pairs(allowed=False))
def test_an_illegal_move_names_the_machine_state_trigger_and_what_is_legal(machine, state, trigger):
    with pytest.raises(IllegalTransition) as caught:
        machine.step(state, trigger)
    error, choices = caught.value, legal(machine, state)
    named = (machine.name, state, trigger)
    assert (error.machine, error.state, error.trigger, error.legal) == (*named, choices)
    assert all(word in str(error) for word in (*named, *(choices or ["final"])))


@each_machine
def test_a_machine_has_exactly_the_states_and_triggers_of_its_grid(machine):
    expected = grid(machine)
    assert set(machine.states) == set(expected)
    assert machine.initial == next(iter(expected))
    assert [row.trigger for row in machine.transitions] == list(expected[machine.initial])


@each_machine
def test_legal_lists_the_triggers_out_of_a_state_and_none_for_a_final_one(machine):
    for state in grid(machine):
        assert machine.legal(state) == legal(machine, state)
        assert (state in machine.final) == (not legal(machine, state))


@each_machine
def test_no_trigger_jumps_straight_to_a_state(machine):
    for state in machine.states:
        with pytest.raises(IllegalTransition):
            machine.step(machine.initial, f"to_{state}")


@pytest.mark.parametrize("trigger", ["", "create", "START", None, 1, ["start"]])
def test_an_unknown_trigger_is_an_illegal_transition(trigger):
    with pytest.raises(IllegalTransition, match="start, supersede, cancel, fail"):
        TURN.step("queued", trigger)


@pytest.mark.parametrize("state", ["", "saved_output", "allowed", None, 1, ["queued"]])
def test_an_unknown_state_is_invalid_input_that_lists_the_states(state):
    with pytest.raises(InvalidInput, match=r"not a turn state.*saved-output"):
        TURN.step(state, "start")


def test_a_turn_is_held_while_running_saved_or_interrupting():
    assert sorted(HELD) == ["interrupting", "running", "saved-output"]


def test_the_machines_go_by_the_names_in_the_journal():
    assert list(MACHINES.items()) == [
        ("source", SOURCE),
        ("grant", GRANT),
        ("revision", REVISION),
        ("turn", TURN),
        ("answer", ANSWER),
        ("result", RESULT),
    ]


def test_a_coupling_joins_a_real_state_to_a_real_trigger():
    for coupling in COUPLINGS:
        triggers = {"create", *(row.trigger for row in MACHINES[coupling.target].transitions)}
        assert coupling.state in MACHINES[coupling.machine].states
        assert coupling.trigger in triggers


def test_importing_the_machines_loads_neither_sqlite_nor_rich():
    program = "import sys, peerturn.machines; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "peerturn.machines.lifecycle.tables" in modules
    packages = {module.partition(".")[0] for module in modules}
    assert packages.isdisjoint({"sqlite3", "_sqlite3", "sqlite_utils", "rich", "click", "filelock"})


def test_the_machines_give_every_name_that_they_list_and_no_other():
    given = {name: getattr(machines, name) for name in dir(machines)}
    assert given.keys() >= {"Answer", "Brief", "TURN", "model_input"}
    assert given["Brief"] is peerturn.Brief
    with pytest.raises(AttributeError, match=r"'peerturn\.machines' has no attribute 'Runtime'"):
        machines.Runtime  # noqa: B018


def test_a_machine_words_its_moves_as_the_journal_has_them():
    machine = StateMachine("grant", GRANT.initial, *GRANT.transitions)
    assert machine.create() == ("allowed", ("grant", "create", "", "allowed", ""))
    assert machine.move("allowed", "revoke", None) == (
        "revoked",
        ("grant", "revoke", "allowed", "revoked", ""),
    )


def test_the_types_of_an_event_list_exactly_the_words_of_the_tables():
    machines = MACHINES.values()
    triggers = {row.trigger for machine in machines for row in machine.transitions}
    assert set(get_args(states.MachineName)) == set(MACHINES)
    assert set(get_args(states.AnyTrigger)) == {"create", *triggers}
    assert set(get_args(states.StateName)) == {each for one in machines for each in one.states}
    assert set(get_args(states.CauseName)) == set(states.Cause)


def test_transitions_logs_a_hosts_own_machines_and_none_of_ours(caplog):
    caplog.set_level(logging.DEBUG)
    StateMachine("grant", GRANT.initial, *GRANT.transitions).step("allowed", "revoke")
    assert caplog.records == []
    transitions.Machine(states=["a", "b"], initial="a").to_b()
    assert caplog.records
