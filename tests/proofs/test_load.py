"""Many processes on one store, killed or not, audited against a log that is kept outside it."""

import time

import pytest

from peerturn import Pruned, Runtime
from support import load, processes
from support.processes import SOAK
from support.witness import Witness


@pytest.fixture
def witness(path):
    load.set_up(path)
    return Witness(path.with_name("log"))


def test_random_kills_under_load_lose_nothing_acknowledged_and_run_nothing_twice(path, witness):
    kills = 1_000 if SOAK else 30

    load.kill_at_random(path, witness, kills=kills, racers=4)

    with Runtime(path) as runtime:
        load.carry_on(runtime, witness)
        figures = load.audit(runtime, witness)
    print({"kills": kills} | figures)
    assert figures["model calls"] > kills / 2


def test_eight_racing_processes_never_meet_busy_and_leave_a_sound_store(path, witness):
    steps = 2_500 if SOAK else 100

    slots = [(path, witness, slot, slot, steps) for slot in range(8)]
    with processes.running(load.race, slots) as racers:
        assert [processes.exit_code(racer) for racer in racers] == [0] * 8

    with Runtime(path) as runtime:
        load.carry_on(runtime, witness)
        figures = load.audit(runtime, witness)
    print(figures)
    assert figures["operations"] == 8 * steps
    assert figures["holders lost"] == 0


def test_prune_and_verify_beside_live_work_take_nothing_that_anyone_awaits(path, witness):
    steps = 2_000 if SOAK else 120
    slots = [(path, witness, slot, slot, steps, (*load.REFUSALS, Pruned)) for slot in range(4)]
    with Runtime(path) as runtime:
        prunings = []
        with processes.running(load.race, slots) as racers:
            while any(racer.is_alive() for racer in racers):
                prunings.append(runtime.prune(time.time()))
                assert runtime.verify() == []
                time.sleep(0.02)
            assert [racer.exitcode for racer in racers] == [0] * 4
        load.carry_on(runtime, witness)
        prunings.append(runtime.prune(time.time()))

        assert runtime.verify() == []
        assert load.lost_acknowledgements(runtime, witness) == []
        calls = witness.model_calls()
        assert len(calls) == len(set(calls))
        receipts, results = witness.notes("receipt"), witness.notes("result")
        gone = {note.request_id for note in receipts if is_pruned(runtime, note.request_id)}

    cancelled = {note.request_id for note in receipts if note.call == "cancel"}
    consumed = [note for note in results if note.state == "consumed"]
    assert gone
    dismissed = {note.request_id for note in witness.notes("dismissing")}
    dismissed |= {note.key.split("-")[1] for note in witness.notes("stopping")}
    assert gone <= cancelled | dismissed | {note.request_id for note in consumed}
    published = {note.key for note in witness.notes("ended") if note.state == "published"}
    # A result's text is its Turn's key.
    unconsumed = published - {note.text for note in consumed}
    assert [key for key in unconsumed if key.split("-")[1] in gone] == []
    print({"prunes": len(prunings), "requests pruned": sum(each.requests for each in prunings)})


def is_pruned(runtime, request_id):
    try:
        runtime.request(request_id)
    except Pruned:
        return True
    return False
