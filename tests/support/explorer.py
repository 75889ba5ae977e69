"""Takes the real runtime through every order of calls within a bound.

Ordinary calls are free, and each mishap counts against the bound. States are visited in order of
the fewest mishaps that reach them, and breadth first, so each is visited once and a fault comes
with a short way to reach it.
"""

import logging
import marshal
from collections import deque
from contextlib import contextmanager
from hashlib import blake2b
from itertools import count
from math import inf
from typing import NamedTuple

from peerturn import Limits, Runtime
from support import promises
from support.model import HELD, Model, Raised, step
from support.rig import Hook, Rig
from support.snapshots import Snapshots

REVISION_LIMIT = 3


class Bound(NamedTuple):
    requests: int
    revisions: int
    """Of all the requests together."""
    human_turns: int
    mishaps: float = inf
    queue_limit: int = 1


class Node(NamedTuple):
    model: Model
    snapshot: dict
    state: bytes
    trail: tuple


def ordinary_steps(model, bound):
    """Work, retries, repairs, and calls that must be refused."""
    yield from (step("claim"), step("recover"), step("read"), step("allow"))
    if model.identity != "original":
        yield step("observe", "original")
    if not model.connected:
        yield step("set_connected", True)
    if model.twin:
        yield step("set_twin", False)
    for number in range(bound.human_turns):
        yield step("submit", f"human{number}")
    requests = "abc"[
        : min(len(model.addresses) + 1, bound.requests)
    ]  # They are alike, so in order.
    spare = bound.revisions - bound.requests - sum(number > 1 for _, number in model.slots)
    for request in requests:
        yield step("request", request, "original")
    for request in model.addresses:
        if spare:
            yield step("revise", request, model.last(request)[1] + 1)
        if request in model.misrouted:
            yield step("set_route", request, True)
        if model.stage(model.last(request)) == "cancelled":
            yield step("cancel", request)
        yield step("use_old_basis", request, "revise")
        yield step("trespass", request, "read")
    for turn, slot in model.slots.items():
        yield step("reuse_id", turn)
        if turn[1] > 1:
            yield step("revise", *turn)
        if slot.result:
            yield step("consume", turn, model.result_key(turn))
        if slot.claim_open:
            yield step("save_output", turn, "valid")
            yield step("finish", turn, slot.output or "valid")
            yield step("publish", turn)


def mishap_steps(model):
    yield from (step("revoke"), step("close_source"), step("observe", "other"))
    yield from (step("set_connected", False), step("set_twin", True))
    for request in model.addresses:
        yield from (step("cancel", request), step("set_route", request, False))
    if any(slot.claim_open for slot in model.slots.values()):
        yield step("lose_holder")
    for turn, slot in model.slots.items():
        if slot.turn:
            yield step("stop", turn, False)
        if slot.turn in HELD:
            yield step("stop", turn, True)
        if slot.claim_open:
            yield from (step("fail", turn), step("save_output", turn, "invalid"))


class Exploration:
    def __init__(self, bound, runtime):
        self.bound, self.runtime = bound, runtime
        self.rig = Rig(runtime, runtime.before_commit(Hook()))
        self.events = []
        runtime.after_commit(self.events.append)
        with runtime.transaction() as db:
            self.snapshots = Snapshots(db.conn)
        self.states = set()
        self.model_states = set()
        """Coarser than `states`, and free of random ids, so that explorations can be pooled."""
        self.calls = 0
        self.edges = {self.rig.move_of(event)[1:] for event in runtime.events()}
        self.causes = set()
        self.advice = {}
        """For a state and a request, the state that its `next_step` leads to."""

    def run(self):
        model = Model(queue_limit=self.bound.queue_limit, revision_limit=REVISION_LIMIT)
        first = self._node(model, self.snapshots.take(), ())
        layer = {first.state: first}
        for mishaps in count():
            waiting = deque(node for state, node in layer.items() if state not in self.states)
            if not waiting:
                break
            self.states.update(layer)
            layer = {}
            while waiting:
                for node, mishap in self._visit(waiting.popleft(), mishaps < self.bound.mishaps):
                    if node.state in self.states:
                        continue
                    if mishap:
                        layer.setdefault(node.state, node)
                    else:
                        self.states.add(node.state)
                        waiting.append(node)
        self._require_advice_to_end()
        return self

    def _visit(self, node, with_mishaps):
        self.snapshots.restore(node.snapshot)
        with _explained(node.trail):
            advised = self._look(node)
        steps = dict.fromkeys(ordinary_steps(node.model, self.bound), False)
        if with_mishaps:
            steps = dict.fromkeys(mishap_steps(node.model), True) | steps
        reached = {}
        for taken, mishap in steps.items():
            reached[taken] = after = self._take(node, taken)
            yield after, mishap
            if with_mishaps and after is not node and after.model.moves:
                yield self._take(node, taken._replace(veto=True)), True
        for request, taken in advised.items():
            after = reached.get(taken) or self._take(node, taken)  # It may lead past the bound.
            with _explained(after.trail):
                assert after is not node, f"The next step of {request}, {taken}, does nothing"
            self.advice[node.state, request] = after.state

    def _look(self, node):
        model, changes = node.model, self.snapshots.connection.total_changes
        self.model_states.add(hash(model.state()))
        views = promises.check_state(model, self.rig)
        promises.check_verify(self.runtime, {self.rig: model})
        assert self.snapshots.connection.total_changes == changes, "Promise 7: looking wrote"
        steps = {name: promises.advised(model, name, view) for name, view in views.items()}
        return {name: taken for name, taken in steps.items() if taken}

    def _take(self, node, taken):
        self.snapshots.restore(node.snapshot)
        self.events.clear()
        self.calls += 1
        trail = (*node.trail, taken)
        try:
            outcome = self.rig.run(taken)
            snapshot = self.snapshots.take()
            moves = [self.rig.move_of(event) for event in self.events]
            wrote = snapshot is not node.snapshot
            model = promises.check_step(node.model, taken, outcome, moves, wrote=wrote)
            if not wrote and model.slots is node.model.slots and not model.moves:
                assert model.state() == node.model.state(), "It wrote nothing"
                return node
            self.edges.update(move[1:] for move in moves)
            self.causes.update(event.cause for event in self.events if event.dest == "failed")
            if not taken.veto:
                self._repeat(taken, outcome, snapshot)
        except Exception as error:
            _explain(error, trail)
            raise
        after = self._node(model, snapshot, trail)
        return node if after.state == node.state else after

    def _repeat(self, taken, outcome, snapshot):
        again = self.rig.run(taken)
        assert self.snapshots.take() is snapshot, "Promise 6: a retry did something more"
        assert not isinstance(again, Raised) or again == outcome, f"Promise 6: a retry: {again}"

    def _node(self, model, snapshot, trail):
        *parts, (misrouted, queue, inbox) = model.state()
        state = repr((parts, sorted(misrouted), queue, inbox)), self.snapshots.state(snapshot)
        return Node(
            model, snapshot, blake2b(marshal.dumps(state, 2), digest_size=16).digest(), trail
        )

    def _require_advice_to_end(self):
        while self.advice:
            (start, request), state = self.advice.popitem()
            followed = {start}
            while (state, request) in self.advice:
                followed.add(state)
                state = self.advice.pop((state, request))
            assert state not in followed, "Following next_step goes round in a circle"


def explore(bound):
    limits = Limits(queued_peer_turns=bound.queue_limit, revisions=REVISION_LIMIT)
    logging.disable(logging.ERROR)  # Each failure of the hook would be logged, with a traceback.
    try:
        with Runtime(":memory:", limits=limits, executors=["s"], clock=lambda: 1.0) as runtime:
            return Exploration(bound, runtime).run()
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def _explained(trail):
    try:
        yield
    except Exception as error:
        _explain(error, trail)
        raise


def _explain(error, trail):
    error.add_note("After:\n  " + "\n  ".join(map(repr, trail)))
