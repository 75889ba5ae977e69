"""Every call that writes, each with the scene it needs, and a process that dies making it."""

import json
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from peerturn import Conversation, Limits, QueueFull, Runtime, Worker, testing
from peerturn.persistence.sqlite.connection import Connection
from support import processes, stored
from support.witness import ObservingModel, WitnessedModel

RANDOM_COLUMNS = {
    "peerturn_settings.runtime_id",
    "peerturn_migrations.applied_at",
    "peerturn_addresses.binding_id",
    "peerturn_lifetimes.goal_instance_id",
    "peerturn_requesters.id",
    "peerturn_entries.holder",
    "peerturn_servers.holder",
    "peerturn_servers.token",
}


def open_store(path, **settings):
    return Runtime(path, clock=lambda: 100.0, **settings)


def snapshot(path):
    return stored.contents(path, without=RANDOM_COLUMNS)


class Caller:
    """A host that knows only what it can look up, as it would after a restart."""

    def __init__(self, runtime, witness):
        self.runtime = runtime
        self.conversation = Conversation(runtime._holder, "session-1")  # Even once it is erased.
        self.requester = runtime.requester("source-goal", "requester")
        self.model = WitnessedModel(witness)

    def ask(self, operation_id="op-1", **options):
        recipient = self.conversation.recipient
        with suppress(QueueFull):
            self.requester.request("parent-1", recipient, operation_id, testing.brief(), **options)

    def first(self):
        return self.conversation.requests()[-1]

    def basis(self):
        return {"expected_revision": 1, "expected_digest": self.first().revisions[0].digest}

    def revise(self):
        brief = testing.brief("Something else")
        self.requester.revise(self.first().request_id, "r", brief=brief, reason="R", **self.basis())

    def cancel(self):
        self.requester.cancel(self.first().request_id, "c", reason="R", **self.basis())

    def say(self, key="human-1"):
        self.conversation.submit("Hello", key=key)

    def revoke(self):
        self.conversation.revoke("parent-1")

    def hold(self):
        return self.conversation.claim()

    def save(self):
        claim = self.hold()
        claim.save_output(testing.answer(claim))
        return claim

    def owe(self):
        self.save().fail("The line dropped")

    def answer(self):
        if claim := self.hold():
            claim.finish(self.model.run(claim))

    def answer_badly(self):
        if claim := self.hold():
            claim.finish(self.model.run(claim)[:-1])

    def give_up(self):
        if claim := self.hold():
            self.model.run(claim)
            claim.fail("The model is down")

    def leave_saved(self):
        if claim := self.hold():
            with claim:
                claim.save_output(self.model.run(claim))

    def answer_past_a_failing_hook(self):
        self.runtime.before_commit(lambda event, db: 1 / (event.machine != "result"))
        with suppress(ZeroDivisionError):
            self.answer()

    def answer_while_cancelled(self):
        self.model.meanwhile = lambda claim: self.cancel()
        self.answer()

    def withhold(self):
        claim = self.hold()
        self.revoke()
        claim.finish(testing.answer(claim))
        self.conversation.allow("parent-1")

    def meet_an_outage(self):
        if claim := self.hold():
            self.model.run(claim)
            claim.outage("Logged out", retry_after=0)

    def pause(self):
        self.hold().outage("Logged out")

    def report_and_wait(self):
        if claim := self.hold():
            claim.report({"tokens": 1})
            with claim.waiting("An approval"):
                output = self.model.run(claim)
            claim.finish(output)

    def open_another(self):
        self.requester.open_source("parent-2", "Another")

    def decline(self):
        self.runtime.decline("parent-2")

    def work(self):
        Worker(self.runtime, self.model).drain()

    def work_and_observe(self):
        Worker(self.runtime, ObservingModel(self.model.witness, self.conversation.identity)).drain()

    def read(self):
        self.requester.read()

    def consume(self):
        self.requester.consume(self.first().request_id)

    def ask_with_the_hosts_own_sql(self):
        with self.runtime.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS notes (note TEXT PRIMARY KEY)")
            self.ask()
            self.say()
            db.execute("INSERT OR IGNORE INTO notes VALUES ('asked')")

    def ask_with_a_hook_that_writes(self):
        @self.runtime.before_commit
        def mirror(event, db):
            db.execute("CREATE TABLE IF NOT EXISTS mirror (seq INTEGER)")
            db.execute("INSERT INTO mirror VALUES (?)", [event.seq])

        self.ask()


class Operation(NamedTuple):
    scene: tuple
    call: object


def _(*steps):
    """The last step is the call, and those before it set its scene."""
    return Operation(steps[:-1], steps[-1])


C = Caller
_ask_another = partial(C.ask, operation_id="op-2")
_same_thread = testing.identity("thread-of-session-1")

CALLS = {
    "configure": _(lambda c: open_store(c.runtime.path, limits=Limits(), executors=["x"]).close()),
    "connect": _(lambda c: c.runtime.connect("session-2", testing.identity())),
    "connect-replace": _(lambda c: c.runtime.connect("session-2", _same_thread, replace=True)),
    "observe": _(lambda c: c.conversation.observe(testing.identity("another"))),
    "first-report": _(lambda c: c.runtime.first_report(_same_thread, {"account": "owner"})),
    "disconnect": _(lambda c: c.conversation.disconnect()),
    "register": _(lambda c: c.runtime.register("another-goal", "requester")),
    "end-goal": _(C.ask, lambda c: c.runtime.end_goal("source-goal")),
    "add-executor": _(lambda c: c.runtime.add_executor("another")),
    "open-source": _(C.open_another),
    "decline": _(C.open_another, C.decline),
    "ask-for-grant": _(C.open_another, C.decline, lambda c: c.requester.ask_for_grant("parent-2")),
    "close-source": _(C.ask, lambda c: c.requester.close_source("parent-1")),
    "allow": _(C.open_another, lambda c: c.conversation.allow("parent-2", turns_per_hour=30)),
    "allow-again": _(C.revoke, lambda c: c.conversation.allow("parent-1")),
    "revoke": _(C.ask, C.owe, _ask_another, C.revoke),
    "release": _(C.ask, C.withhold, lambda c: c.conversation.release(c.first().request_id)),
    "dismiss": _(C.ask, C.give_up, lambda c: c.conversation.dismiss(c.first().request_id)),
    "resume": _(C.ask, C.pause, lambda c: c.conversation.resume()),
    "submit": _(C.say),
    "stop": _(C.say, lambda c: c.conversation.stop("human-1")),
    "force-stop": _(C.say, C.hold, lambda c: c.conversation.stop("human-1", force=True)),
    "request": _(C.ask),
    "request-into-a-full-queue": _(C.ask, _ask_another),
    "retry-that-admits": _(C.ask, _ask_another, C.cancel, _ask_another),
    "retry-that-recovers": _(C.ask, C.owe, C.ask),
    "revise": _(C.ask, C.revise),
    "cancel": _(C.ask, C.cancel),
    "cancel-running": _(C.ask, C.hold, C.cancel),
    "claim-that-refuses": _(C.ask, lambda c: c.requester.close_source("parent-1"), C.hold),
    "claim-that-settles": _(C.ask, C.save, C.hold),
    "read": _(C.ask, C.answer, C.read),
    "consume": _(C.ask, C.answer, C.read, C.consume),
    "recover-running": _(C.ask, C.hold, lambda c: c.runtime.recover()),
    "recover-saved": _(C.ask, C.save, lambda c: c.runtime.recover()),
    "recover-owed": _(C.ask, C.owe, lambda c: c.runtime.recover()),
    "recover-overdue": _(partial(C.ask, expires_in=0), lambda c: c.runtime.recover()),
    "erase": _(C.ask, C.answer, C.say, lambda c: c.conversation.erase()),
    "erase-by-id": _(C.ask, lambda c: c.runtime.erase("session-1")),
    "prune": _(C.ask, C.cancel, C.say, C.answer, lambda c: c.runtime.prune(200)),
    "transaction": _(C.ask_with_the_hosts_own_sql),
    "hook": _(C.ask_with_a_hook_that_writes),
}
"""Calls that change the store in one commit, unless they are `PIECEMEAL`."""

PIECEMEAL = ("prune", "erase", "erase-by-id")

RUNS = {
    "peer": _(C.ask, C.answer),
    "human": _(C.say, C.answer),
    "invalid": _(C.ask, C.answer_badly),
    "failing": _(C.ask, C.give_up),
    "outage": _(C.ask, C.meet_an_outage),
    "reporting": _(C.ask, C.report_and_wait),
    "left-saved": _(C.ask, C.leave_saved),
    "unwritable": _(C.ask, C.answer_past_a_failing_hook),
    "cancelled": _(C.ask, C.answer_while_cancelled),
    "worker-peer": _(C.ask, C.work),
    "worker-observing": _(C.ask, C.work_and_observe),
    "worker-human": _(C.say, C.work),
}
"""Ways to run a Turn, which take several."""

OPERATIONS = CALLS | RUNS


def set_scene(name, path, witness):
    with open_store(path, limits=Limits(queued_peer_turns=1)) as runtime:
        testing.scene(runtime)
        caller = Caller(runtime, witness)
        for step in OPERATIONS[name].scene:
            step(caller)


def perform(name, path, witness):
    with open_store(path) as runtime:
        if name != "create":
            OPERATIONS[name].call(Caller(runtime, witness))


def perform_and_record(name, path, witness):
    """Notes what another connection sees after each commit."""
    commit = Connection.commit

    def recorded(db):
        commit(db)
        witness.note("commit", rows=json.dumps(snapshot(path)))

    Connection.commit = recorded
    perform(name, path, witness)


def perform_and_die(name, path, witness, side, number):
    """Kills this process just before or just after its commit of that number, counted from 0."""
    commit, numbers = Connection.commit, iter(range(number + 1))

    def fatal(db):
        is_last = next(numbers) == number
        if is_last and side == "before":
            processes.die()
        commit(db)
        if is_last:
            processes.die()

    Connection.commit = fatal
    perform(name, path, witness)
