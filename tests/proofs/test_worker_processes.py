"""Workers in processes of their own: sharing a store, paused, and killed."""

import os
import random
import signal
import statistics
import time
from collections import Counter, defaultdict

from peerturn import Worker, testing
from support import fleet, processes
from support.processes import SOAK, until
from support.witness import Witness, WitnessedModel, overlaps


def test_four_workers_keep_every_conversations_order_with_one_model_call_a_turn(runtime, tmp_path):
    total = 2_000 if SOAK else 300
    witness, chance = Witness(tmp_path / "log"), random.Random(0)
    scenes = [testing.scene(runtime, f"session-{number}") for number in range(50)]
    admitted = defaultdict(list)

    def admit(count):
        for scene in chance.choices(scenes, k=count):
            key = scene.ask().turn_key if chance.random() < 0.5 else scene.say().key
            admitted[scene.conversation.session_id].append(key)

    with processes.running(fleet.work, [(runtime.path, witness)] * 4):
        until(lambda: len(witness.notes("started")) == 4)
        with runtime.transaction():  # A backlog, and then a trickle.
            admit(total // 2)
        admit(total // 2)
        for keys in admitted.values():
            until(lambda keys=keys: runtime.turn(keys[-1]).ended_at)

    called = defaultdict(list)
    for note in witness.notes("model-began"):
        called[note.session].append(note.key)
    assert called == admitted
    assert overlaps(witness) == []
    states = Counter(runtime.turn(key).state.value for key in witness.model_calls())
    assert states.keys() == {"published", "completed"}
    assert runtime.verify() == []
    shares = Counter(note.pid for note in witness.notes("model-began"))
    assert len(shares) > 1
    print({"turns": dict(states), "calls by worker": sorted(shares.values())})


def test_a_paused_worker_keeps_its_turn_and_finishes_it_when_it_goes_on(runtime, scene, tmp_path):
    witness, gate = Witness(tmp_path / "log"), tmp_path / "gate"
    receipt, behind = scene.ask(), scene.say()

    with processes.running(fleet.work_slowly, [(runtime.path, witness, gate)]) as [paused]:
        until(witness.model_calls)
        with runtime.transaction():  # So that it is not paused while it has the write lock.
            os.kill(paused.pid, signal.SIGSTOP)
        with Worker(runtime, WitnessedModel(witness)) as rival:
            time.sleep(5 if SOAK else 0.3)
            assert rival.drain() == 0
            assert not runtime.recover()
            assert scene.conversation.claim() is None
            assert runtime.request(receipt.request_id).stage == "running"

            gate.touch()
            os.kill(paused.pid, signal.SIGCONT)
            until(lambda: runtime.turn(behind.key).state == "completed")

    assert runtime.turn(receipt.turn_key).state == "published"
    assert witness.model_calls() == [receipt.turn_key, behind.key]


def test_a_killed_worker_frees_the_queue_and_its_turn_is_not_run_again(runtime, scene, tmp_path):
    witness, chance = Witness(tmp_path / "log"), random.Random(0)
    expected, delays = [], []
    for _ in range(40 if SOAK else 2):
        lost, behind = scene.ask().turn_key, scene.say().key
        expected += [lost, behind]
        arguments = runtime.path, witness, tmp_path / "never"
        with processes.running(fleet.work_slowly, [arguments]) as [doomed]:
            until(lambda lost=lost: lost in witness.model_calls())
            with Worker(runtime, WitnessedModel(witness)):
                time.sleep(chance.uniform(0.05, 0.55 if SOAK else 0.1))
                killed_at = time.time()
                doomed.kill()
                until(lambda behind=behind: runtime.turn(behind).state == "completed")
        delays.append(runtime.turn(behind).started_at - killed_at)
        assert (runtime.turn(lost).state, runtime.turn(lost).cause) == ("failed", "holder_lost")

    assert witness.model_calls() == expected
    assert min(delays) > 0
    print({"kills": len(delays), "median": statistics.median(delays), "longest": max(delays)})
