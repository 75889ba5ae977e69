"""Runs real runtimes on one file beside their models, one step at a time."""

import sqlite3

from attrs import evolve

from peerturn import Limits, Runtime, StatusItem
from support import couplings, promises
from support.model import Model
from support.rig import Hook, Rig
from support.steps import Clock

# These reach every conversation in the store.
_EVERYWHERE = ("lose_holder", "recover", "let_hours_pass")


class Lockstep:
    """The executors share one runtime, and the owners and requesters another."""

    def __init__(self, path, setting, names=("s",)):
        self.path, self.hook, self.clock = path, Hook(), Clock()
        limits = Limits(queued_peer_turns=setting.queue_limit, revisions=setting.revision_limit)
        self.host, self.client = self._open(limits=limits, executors=names), self._open()
        self.models = {
            Rig(self.host, self.hook, self.clock, setting, name): Model(setting) for name in names
        }
        self.rigs = list(self.models)
        self._attach()
        self._seq = self.client.events()[-1].seq
        self._witness = sqlite3.connect(path)

    def take(self, step, rig=None):
        rig = rig or self.rigs[0]
        version = self._version()
        outcome = self._replace_host() if step.call == "lose_holder" else rig.run(step)
        wrote = self._version() != version
        events = self.client.events(self._seq)
        self._seq = events[-1].seq if events else self._seq
        touched = self.rigs if step.call in _EVERYWHERE else [rig]
        assert not any(each.moves_in(events) for each in self.rigs if each not in touched)
        for each in touched:
            before, moves = self.models[each], each.moves_in(events)
            self.models[each] = promises.check_step(before, step, outcome, moves, wrote=wrote)
            couplings.explain(before, self.models[each], step)
        return outcome

    def check(self):
        version = self._version()
        for rig, model in self.models.items():
            [status] = self.client.status(rig.name, limit=100).conversations
            shown = [evolve(item, place=None) for item in status.items]
            places = sorted((item.place, item.turn_key) for item in status.items if item.place)
            assert places == list(enumerate(map(rig.key, model.queue), 1))
            for request, view in promises.check_state(model, rig).items():
                promises.advised(model, request, view)
                assert StatusItem.of(view) in shown
        assert self._version() == version, "Promise 7: looking wrote"

    def verify(self):
        promises.check_verify(self.client, self.models)

    def close(self):
        for opened in (self._witness, self.host, self.client):
            opened.close()

    def _open(self, **settings):
        runtime = Runtime(self.path, clock=self.clock, **settings)
        runtime.before_commit(self.hook)
        return runtime

    def _attach(self):
        for rig in self.rigs:
            rig.attach(self.host, self.client)

    def _replace_host(self):
        self.host.close()
        self.host = self._open()
        self._attach()

    def _version(self):
        return self._witness.execute("PRAGMA data_version").fetchone()
