"""Takes the real runtime through every order of calls within a bound.

Ordinary calls are free, and each mishap counts against the bound. States are visited in order of
the fewest mishaps that reach them, and breadth first, so each is visited once and a fault comes
with a short way to reach it.
"""

import logging
import marshal
import re
from collections import deque
from contextlib import contextmanager
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from peerturn import Limits, Runtime
from support import couplings, promises
from support.choices import Bound, mishap_steps, ordinary_steps
from support.model import Model, Raised, step
from support.rig import Hook, Rig
from support.snapshots import Snapshots
from support.steps import Clock


class Node(NamedTuple):
    model: Model
    snapshot: dict
    now: float
    state: bytes
    trail: tuple


class Exploration:
    def __init__(self, bound, runtime, clock):
        self.bound, self.runtime, self.clock = bound, runtime, clock
        self.rig = Rig(runtime, runtime.before_commit(Hook()), clock, bound.setting)
        self.events = []
        runtime.after_commit(self.events.append)
        with runtime.transaction() as db:
            self.snapshots = Snapshots(db.conn)
        self.states = set()
        self.model_states = set()
        """Coarser than `states`, and free of random ids, so that explorations can be pooled."""
        self.calls = 0
        self.edges = {move[1:] for move in self.rig.moves_in(runtime.events())}
        self.causes, self.blockers, self.actions, self.couplings = set(), set(), set(), set()
        self.first = self._node(Model(bound.setting), self.snapshots.take(), ())
        self.advice = {}
        """For a state and a request, the state that its `next_step` leads to."""

    def run(self):
        layer = {self.first.state: self.first}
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

    def follow(self, steps):
        """Takes one way only."""
        node = self.first
        for taken in steps:
            node = self._take(node, taken)
            with _explained((*node.trail, taken)):
                self._look(node)

    def _go_to(self, node):
        self.snapshots.restore(node.snapshot)
        self.clock.now = node.now

    def _visit(self, node, with_mishaps):
        self._go_to(node)
        with _explained(node.trail):
            advised = self._look(node)
        steps = dict.fromkeys(ordinary_steps(node.model, self.bound), False)
        if with_mishaps:
            mishaps = (each for each in mishap_steps(node.model) if self.bound.admits(each.call))
            steps = dict.fromkeys(mishaps, True) | steps
        if self.bound.among and self.bound.admits("erase"):  # It is slow, and ends a history.
            self._take(node, step("erase"))
        reached = {}
        for taken, mishap in steps.items():
            reached[taken] = after = self._take(node, taken)
            yield after, mishap
            can_be_vetoed = after is not node and after.model.moves and self.bound.admits("veto")
            if with_mishaps and can_be_vetoed:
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
        self.blockers.update(view.blocked_by for view in views.values())
        self.actions.update(*(view.actions[:1] for view in views.values()))
        steps = {name: promises.advised(model, name, view) for name, view in views.items()}
        return {name: taken for name, taken in steps.items() if taken}

    def _take(self, node, taken):
        self._go_to(node)
        self.events.clear()
        self.calls += 1
        trail = (*node.trail, taken)
        try:
            outcome = self.rig.run(taken)
            snapshot = self.snapshots.take()
            moves = self.rig.moves_in(self.events)
            wrote = snapshot is not node.snapshot
            model = promises.check_step(node.model, taken, outcome, moves, wrote=wrote)
            if not wrote and model.state() == node.model.state():
                return node
            self.couplings |= couplings.explain(node.model, model, taken)
            self.edges.update(move[1:] for move in moves)
            self.causes.update(event.cause for event in self.events if event.dest == "failed")
            if not taken.veto:
                self._repeat(taken, outcome, snapshot)
            if model.erased:
                promises.check_erasure(node.model, self.rig)
                promises.check_verify(self.runtime, {})
                assert not re.search("Question|Answer|owner alone", repr(snapshot)), "Text is left"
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
        state = marshal.dumps((repr(model.state()), self.snapshots.state(snapshot)), 2)
        return Node(model, snapshot, self.clock.now, blake2b(state, digest_size=16).digest(), trail)

    def _require_advice_to_end(self):
        while self.advice:
            (start, request), state = self.advice.popitem()
            followed = {start}
            while (state, request) in self.advice:
                followed.add(state)
                state = self.advice.pop((state, request))
            assert state not in followed, "Following next_step goes round in a circle"


def explore(bound):
    with _exploration(bound) as exploration:
        return exploration.run()


def follow(steps, setting):
    """Holds one history to all that the exploration checks."""
    with _exploration(Bound(0, 0, 0, setting=setting)) as exploration:
        exploration.follow(steps)


@contextmanager
def _exploration(bound):
    setting, clock = bound.setting, Clock()
    limits = Limits(queued_peer_turns=setting.queue_limit, revisions=setting.revision_limit)
    logging.disable(logging.ERROR)  # Each failure of the hook would be logged, with a traceback.
    try:
        with Runtime(":memory:", limits=limits, executors=["s"], clock=clock) as runtime:
            yield Exploration(bound, runtime, clock)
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
