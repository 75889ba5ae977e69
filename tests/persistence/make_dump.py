"""Prints an SQL dump of a store that has every state, cause and lane in it.

    python tests/persistence/make_dump.py > tests/persistence/version_2.sql

A released format's dump is never made again. A new format gets a new file beside it.
"""

import itertools
import random
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from peerturn import Cause, Limits, QueueFull, Runtime, testing
from peerturn.writes import serving, starts, turns

GOAL_INSTANCE = "ginst_" + "1" * 32


class Desk:
    """One conversation and its own source, both named after what will happen there."""

    def __init__(self, runtime, name, requester=None):
        self.name = name
        self.requester = requester or runtime.requester("goal", "asker")
        self.conversation = runtime.connect(name, testing.identity(name), title=name.title())
        self.requester.open_source(name, f"The source for {name}")
        self.recipient = self.conversation.allow(name).recipient

    def ask(self, suffix="", **options):
        operation_id = self.name + suffix
        brief = testing.brief(f"About {operation_id}")
        return self.requester.request(self.name, self.recipient, operation_id, brief, **options)

    def revise(self, basis, brief):
        return self.requester.revise(
            basis.request_id,
            f"revise-{basis.revision}",
            expected_revision=basis.revision,
            expected_digest=basis.digest,
            brief=brief,
            reason="The scope changed",
        )

    def cancel(self, basis):
        self.requester.cancel(
            basis.request_id,
            "cancel:1",
            expected_revision=basis.revision,
            expected_digest=basis.digest,
            reason="No longer needed",
        )

    def start(self):
        return self.ask(), self.conversation.claim()

    def save(self):
        receipt, claim = self.start()
        claim.save_output(testing.answer(claim, f"Saved in {self.name}"))
        return receipt, claim

    def answer(self, text="It holds.", **answer):
        claim = self.conversation.claim()
        claim.finish(testing.answer(claim, text, **answer))

    def consume(self, receipt):
        for result in self.requester.read(request_id=receipt.request_id):
            self.requester.consume(result.request_id, result.key)


def pruned_work(runtime):
    desk = Desk(runtime, "pruned")
    receipt = desk.ask()
    desk.answer()
    desk.consume(receipt)
    desk.conversation.submit("Forget this", key="human-pruned")
    desk.answer()
    runtime.prune(2e9)


def answered_work(runtime):
    desk = Desk(runtime, "corrected")
    first = desk.ask()
    desk.answer("The first conclusion", decision="reject")
    desk.consume(first)
    second = desk.revise(first, testing.brief("Never run"))
    evidence = {
        "ref": "notes/发票.md",
        "description": "The owner's notes",
        "sha256": "a" * 64,
        "delegation": {"operation_id": "earlier", "ref": "out.md", "relation": "uses"},
    }
    whole = testing.brief("检查发票 🧾").to_json() | {"constraints": ["Read only"]}
    third = desk.revise(second, whole | {"inputs": [evidence]})
    desk.answer("It's 'quoted';\n-- 第二行", decision="defer")
    desk.requester.read(request_id=third.request_id)
    desk.revise(third, testing.brief("The last word"))
    desk.answer("The last conclusion", decision="no_change")

    desk = Desk(runtime, "recovered")
    desk.save()[1].fail("The line dropped")
    runtime.recover()

    desk = Desk(runtime, "human")
    runtime.first_report(desk.conversation.identity, {"account": "owner"})
    desk.conversation.submit("Hello", key="human-completed")
    desk.answer("Hello to you")
    desk.conversation.submit("Say more", key="human-cut")
    desk.answer("x" * 500)
    desk.conversation.submit("Never mind", key="human-cancelled")
    desk.conversation.stop("human-cancelled")

    desk = Desk(runtime, "cancelled")
    desk.cancel(desk.ask())


def failed_work(runtime):
    Desk(runtime, "executor-error").start()[1].fail("The model is down")
    Desk(runtime, "invalid-answer").start()[1].finish("Not JSON")

    desk = Desk(runtime, "stopped")
    desk.conversation.stop(desk.ask().turn_key)

    desk = Desk(runtime, "revoked")
    _, claim = desk.save()
    desk.conversation.revoke(desk.name)
    claim.publish()

    desk = Desk(runtime, "changed")
    desk.ask()
    desk.conversation.observe(testing.identity(desk.name, operator="someone-else"))
    desk.conversation.claim()

    ended = runtime.register("ended-goal", "asker", goal_instance_id="ginst_" + "2" * 32)
    desk = Desk(runtime, "ended", ended)
    desk.ask()
    runtime.end_goal("ended-goal")
    desk.conversation.claim()

    desk = Desk(runtime, "misrouted")
    key = desk.ask().turn_key
    with runtime.transaction() as db:
        db.execute("UPDATE peerturn_entries SET route = route || '!' WHERE key = ?", [key])
    desk.conversation.claim()
    with runtime.transaction() as db:
        db.execute("UPDATE peerturn_entries SET route = rtrim(route, '!') WHERE key = ?", [key])

    with Runtime(runtime.path, clock=CLOCK) as short_lived:
        Desk(short_lived, "holder-lost").start()
    runtime.recover()

    with Runtime(runtime.path, clock=CLOCK) as hooked, suppress(ZeroDivisionError):
        hooked.before_commit(lambda event, db: 1 / (event.machine != "result"))
        Desk(hooked, "unwritten").save()[1].publish()


def unfinished_work(runtime):
    desk = Desk(runtime, "queue")
    desk.ask()
    desk.conversation.submit("Behind the request", key="human-queued")
    with suppress(QueueFull):
        desk.ask("-pending")

    Desk(runtime, "running").start()
    Desk(runtime, "saved").save()
    desk = Desk(runtime, "interrupting")
    desk.cancel(desk.start()[0])

    desk = Desk(runtime, "disconnected")
    desk.ask()
    desk.conversation.disconnect()


def conversations_that_cannot_receive(runtime):
    runtime.connect("group", testing.identity("group", group=True))
    runtime.connect("has-goal", testing.identity("has-goal", goal_id="its-own"))
    runtime.connect("unlisted", testing.identity("unlisted", executor="unlisted"))
    runtime.connect("twin-1", testing.identity("shared"))
    runtime.connect("twin-2", testing.identity("shared"))


def what_version_2_added(runtime):
    store = runtime._store
    desk = Desk(runtime, "hosted")
    desk.conversation.submit("", key="human-hosted", data={"image": "发票.png"})
    claim = desk.conversation.claim()
    claim.report({"tokens": 7})
    claim.finish("An invoice")

    claim = Desk(runtime, "wrapped").start()[1]
    claim.finish(f"Here it is: {testing.answer(claim, 'Unwrapped')}")

    Desk(runtime, "paused").start()[1].outage("Rate limited", 86_400)
    Desk(runtime, "deadline").ask(expires_in=1e9)
    desk = Desk(runtime, "expired")
    desk.ask(expires_in=0)
    desk.conversation.claim()

    for cause in (Cause.TIMED_OUT, Cause.SHUTDOWN):
        receipt, claim = Desk(runtime, cause.value).start()
        turns.interrupt(store, receipt.turn_key, cause, "Its holder stopped it.")
        claim.fail("Interrupted")

    desk = Desk(runtime, "dismissed")
    receipt, claim = desk.start()
    claim.fail("Down")
    desk.conversation.dismiss(receipt.request_id)

    desk = Desk(runtime, "given-up")
    receipt, claim = desk.save()
    claim.fail("The line dropped")
    desk.conversation.stop(receipt.turn_key)

    receipt = Desk(runtime, "unverified").ask()
    starts.start_next(store, "unverified", observed=True)
    claim = SimpleNamespace(revision=1, digest=receipt.digest)
    turns.save_output(store, receipt.turn_key, testing.answer(claim), may_complete=False)
    turns.publish(store, receipt.turn_key)

    desk = Desk(runtime, "budget")
    desk.conversation.allow("budget", turns_per_hour=1)
    desk.ask()
    desk.answer()

    Desk(runtime, "occupied")
    serving.note_occupied(store, "occupied", "Open elsewhere")

    asker = runtime.register("goal", "asker", session_id="hosted")
    asker.open_source("waiting", "Wants a grant", operator="owner")
    asker.ask_for_grant("waiting", to="Budget")

    desk = Desk(runtime, "erased")
    desk.start()
    desk.conversation.erase()


CLOCK = itertools.count(1_800_000_000).__next__


def main():
    seeded = random.Random(1)
    limits = Limits(queued_peer_turns=1, revisions=5, output_bytes=400)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("secrets.token_hex", lambda size: seeded.randbytes(size).hex()),
        mock.patch("secrets.randbits", seeded.getrandbits),
    ):
        path = Path(folder, "store.db")
        with Runtime(path, limits=limits, executors=["codex", "other"], clock=CLOCK) as runtime:
            runtime.register("goal", "asker", goal_instance_id=GOAL_INSTANCE)
            pruned_work(runtime)
            answered_work(runtime)
            failed_work(runtime)
            unfinished_work(runtime)
            conversations_that_cannot_receive(runtime)
            what_version_2_added(runtime)
        with closing(sqlite3.connect(path)) as db:
            print(*db.iterdump(), sep="\n")


if __name__ == "__main__":
    main()
