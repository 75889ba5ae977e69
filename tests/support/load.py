"""Processes that make random calls on one store, and the audit of the store against their log."""

import itertools
import json
import os
import random
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import dropwhile

import peerturn
from peerturn import IllegalTransition, Limits, NotFound, Pruned, Runtime, Worker, testing
from support import processes
from support.witness import WitnessedModel, overlaps

SESSIONS = [f"session-{number}" for number in range(6)]
AGENTS = ["first", "second"]
REFUSALS = (
    peerturn.Expired,
    peerturn.GrantRequired,
    peerturn.QueueFull,
    peerturn.RecipientUnavailable,
    peerturn.RequestCancelled,
    peerturn.StaleRevision,
)
"""What a race may fairly end in. Any other error, such as `Busy`, fails the test."""

MIX = {
    "request": 20, "submit": 8, "revise": 7, "cancel": 3, "serve": 28, "drain": 1, "read": 8,
    "consume": 8, "stop": 2, "revoke": 1, "allow": 6, "disconnect": 1, "connect": 5, "recover": 2,
    "reopen": 1, "resume": 3, "release": 2, "dismiss": 1,
}  # fmt: skip


def set_up(path):
    with Runtime(path, limits=Limits(queued_peer_turns=3)) as runtime:
        for session, agent in itertools.product(SESSIONS, AGENTS):
            testing.scene(runtime, session, agent_id=agent, parent_request_id=agent)


class Racer:
    """One process. It notes each acknowledgement only after the call has returned."""

    def __init__(self, path, witness, slot, seed):
        self.path = path
        self.witness = witness
        self.intent = witness.path.with_name(f"intent-{slot}")
        self.random = random.Random(seed)
        self.model = WitnessedModel(witness, lambda _: time.sleep(self.random.uniform(0, 0.002)))
        self.runtime = None
        self.reopen()

    def race(self, steps, refusals):
        if self.intent.exists():  # What the process before it in this slot may not have finished.
            self.step(lambda: self.send(**json.loads(self.intent.read_text())), "retry", refusals)
        for _ in itertools.count() if steps is None else range(steps):
            [name] = self.random.choices(list(MIX), list(MIX.values()))
            self.conversation = self.runtime.conversation(self.random.choice(SESSIONS))
            self.requester = self.runtime.requester("source-goal", self.random.choice(AGENTS))
            self.step(getattr(self, name), name, refusals)
        self.runtime.close()

    def step(self, call, name, refusals):
        try:
            call()
        except refusals as refusal:
            self.witness.note("step", name=name, refusal=refusal.code)
        else:
            self.witness.note("step", name=name, refusal=None)

    def reopen(self):
        if self.runtime:
            self.runtime.close()
        self.runtime = Runtime(self.path)
        if self.random.random() < 0.5:  # A hook changes the path that a commit takes.
            self.runtime.after_commit(
                lambda event: self.witness.note("event", seq=event.seq, event=repr(event))
            )

    def contested_number(self):
        """A number that other processes are likely to pick at about the same time."""
        return self.witness.path.stat().st_size // 3_000 + self.random.randrange(3)

    def request(self):
        number = self.contested_number()
        agent, session = AGENTS[number // len(SESSIONS) % 2], SESSIONS[number % len(SESSIONS)]
        self.intend(call="request", agent=agent, session=session, operation_id=f"op-{number}")

    def revise(self, call="revise"):
        if items := self.requester.agenda(limit=3).items:
            view = self.requester.inspect(self.random.choice(items).request_id)
            self.intend(
                call=call,
                agent=self.requester.agent_id,
                request_id=view.request_id,
                operation_id=f"{call}-{view.revision}-{self.random.randrange(2)}",
                expected_revision=view.revision,
                expected_digest=view.digest,
            )

    def cancel(self):
        self.revise("cancel")

    def intend(self, **intent):
        draft = self.intent.with_suffix(".draft")
        draft.write_text(json.dumps(intent))
        os.replace(draft, self.intent)
        self.send(**intent)

    def send(self, call, agent, session=None, **arguments):
        requester = self.runtime.requester("source-goal", agent)
        if call != "cancel":
            arguments["brief"] = testing.brief(arguments["operation_id"])
        if call == "request":
            recipient = self.runtime.conversation(session).grants()[0].recipient
            deadline = 0.05 if arguments["operation_id"].endswith("7") else None
            receipt = requester.request(agent, recipient, **arguments, expires_in=deadline)
        else:
            receipt = getattr(requester, call)(reason="It changed", **arguments)
        self.witness.note(
            "receipt",
            call=call,
            operation_id=arguments["operation_id"],
            request_id=receipt.request_id,
            revision=receipt.revision,
            digest=receipt.digest,
            replayed=receipt.replayed,
        )

    def submit(self):
        number = self.contested_number()
        conversation = self.runtime.conversation(SESSIONS[number % len(SESSIONS)])
        turn = conversation.submit(f"human-{number}", key=f"human-{number}")
        self.witness.note("submitted", key=turn.key)

    def serve(self):
        if claim := self.conversation.claim():
            with claim:
                text = self.run(claim)
                if claim.request_id:
                    claim.save_output(text)
                    self.witness.note("saved", key=claim.turn.key, text=text)
                endings = [claim.finish, claim.fail, partial(claim.outage, retry_after=0.05)]
                turn = self.random.choices(endings, [90, 7, 3])[0](text)
                self.witness.note("ended", key=turn.key, state=turn.state, text=turn.output)

    def run(self, claim):
        if self.random.random() < 0.9:
            return self.model.run(claim)
        claim.report(claim.turn.key)
        self.witness.note("reported", key=claim.turn.key)
        with claim.waiting("An approval"):
            return self.model.run(claim)

    def drain(self):
        Worker(self.runtime, self.model, sessions=[self.conversation.session_id]).drain()

    def read(self):
        results = self.requester.read(limit=3)
        for result in results:
            self.note_result(result)
        return results

    def consume(self):
        for result in self.read():
            self.note_result(self.requester.consume(result.request_id, result.key))

    def note_result(self, result):
        self.witness.note(
            "result",
            request_id=result.request_id,
            key=result.key,
            state=result.state,
            text=result.text,
        )

    def stop(self):
        for turn in self.conversation.turns(limit=1):
            self.witness.note("stopping", key=turn.key)
            self.conversation.stop(turn.key)

    def resume(self):
        self.conversation.resume()

    def release(self):
        for view in self.conversation.requests(limit=5):
            if view.answer_state == "withheld":
                with suppress(NotFound, IllegalTransition):  # Someone has since given it up.
                    self.note_result(self.conversation.release(view.request_id))

    def dismiss(self):
        for view in self.conversation.requests(limit=2):
            if view.blocked_by == "turn_failed":
                self.witness.note("dismissing", request_id=view.request_id)
                with suppress(IllegalTransition):  # It has since been revised or cancelled.
                    self.conversation.dismiss(view.request_id)

    def revoke(self):
        self.conversation.revoke(self.requester.agent_id)

    def allow(self):
        self.conversation.allow(self.requester.agent_id, turns_per_hour=10_000)

    def disconnect(self):
        self.conversation.disconnect()

    def connect(self):
        self.runtime.connect(self.conversation.session_id, self.conversation.identity)

    def recover(self):
        assert self.runtime.recover().errors == ()


def race(path, witness, slot, seed, steps=None, refusals=REFUSALS):
    witness.note("started")
    Racer(path, witness, slot, seed).race(steps, refusals)


def kill_at_random(path, witness, *, kills, racers):
    """Keeps that many racers going, and kills one whenever the log has grown a random amount."""
    chance = random.Random(0)
    slots = [(path, witness, slot, slot) for slot in range(racers)]
    with processes.running(race, slots) as started:
        for number in range(kills):
            size = witness.path.stat().st_size + chance.randrange(8_000)
            processes.until(lambda size=size: witness.path.stat().st_size >= size)
            slot = chance.randrange(racers)
            _kill(started[slot], witness)
            started[slot] = processes.start(race, path, witness, slot, racers + number)
        for process in started:
            _kill(process, witness)


def _kill(process, witness):
    witness.note("killing", victim=process.pid)
    processes.kill(process)
    assert process.exitcode == processes.KILLED, "A racer had failed before it was killed."


def carry_on(runtime, witness):
    """Removes every obstacle, and runs what is left."""
    for conversation in runtime.conversations():
        runtime.connect(conversation.session_id, conversation.identity)
        for agent in AGENTS:
            conversation.allow(agent)
    runtime.recover()
    for conversation in runtime.conversations():
        conversation.resume()
    Worker(runtime, WitnessedModel(witness)).drain()


def journal(runtime):
    events = runtime.events()
    while events and (page := runtime.events(events[-1].seq)):
        events += page
    return events


def audit(runtime, witness):
    """Checks a store that has been carried on against its log, and returns some figures."""
    _none("problems", runtime.verify())
    calls = Counter(witness.model_calls())
    _none("second model calls", [key for key, count in calls.items() if count > 1])
    _none("overlapping model calls", overlaps(witness))
    _none("lost acknowledgements", lost_acknowledgements(runtime, witness))

    firsts = Counter(
        (note.request_id, note.operation_id)
        for note in witness.notes("receipt")
        if not note.replayed
    )
    _none("operations accepted twice", [each for each, count in firsts.items() if count > 1])

    events = journal(runtime)
    _none("gaps in the journal", [e for seq, e in enumerate(events, 1) if e.seq != seq])
    heard = witness.notes("event")
    _none("lost events", [note for note in heard if repr(events[note.seq - 1]) != note.event])

    admitted = {e.entity_id: e.seq for e in events if (e.machine, e.trigger) == ("turn", "create")}
    _none("Turns run out of order", _overtaken(witness, admitted))
    _none("results in spite of a revoke", _leaks(runtime, events))

    turns = [runtime.turn(key) for key in admitted]
    _none("stuck Turns", [turn for turn in turns if turn.ended_at is None])
    _none("outputs from no model call", [t for t in turns if t.output and t.key not in calls])
    _none("model calls with no start", [t for t in turns if t.key in calls and not t.started_at])
    steps = witness.notes("step")
    return {
        "operations": len(steps),
        "refused": sum(step.refusal is not None for step in steps),
        "replayed": sum(note.replayed for note in witness.notes("receipt")),
        "acknowledgements": len(witness.notes(*_CHECKS)) + len(heard),
        "events": len(events),
        "turns": len(turns),
        "model calls": len(calls),
        "holders lost": sum(turn.cause == "holder_lost" for turn in turns),
    }


def _overtaken(witness, admitted):
    """Turns that were passed by one behind them. After an outage a person may pass a peer."""
    found, latest = [], defaultdict(int)
    for note in witness.notes("model-began"):
        place, is_peer = admitted[note.key], note.key.startswith("peer-")
        passed_by = latest[note.session, True], 0 if is_peer else latest[note.session, False]
        if place < max(passed_by):
            found.append(note.key)
        latest[note.session, is_peer] = place
    return found


def _leaks(runtime, events):
    """Revisions that started, or were published unreleased, though their grant had been revoked."""
    grants = {
        (grant.parent_request_id, grant.recipient): grant.id for grant in runtime.grants(limit=100)
    }
    revoked_at, stored_at, found = defaultdict(int), {}, []
    for event in events:
        if event.trigger == "revoke":
            revoked_at[event.entity_id] = event.seq
        elif (event.machine, event.trigger) == ("revision", "create"):
            stored_at[event.request_id, event.revision] = event.seq
        elif event.request_id and event.trigger in ("start", "publish", "recover"):
            view = runtime.request(event.request_id)
            grant = grants[view.parent_request_id, view.recipient]
            if revoked_at[grant] > stored_at[event.request_id, event.revision]:
                found.append(event)
    return found


def _none(kind, found):
    assert not found, f"{len(found)} {kind}, such as {found[:3]}"


def lost_acknowledgements(runtime, witness):
    """What a caller was told, and the store, unless it has pruned the work, does not bear out."""
    lost, stopped = [], {note.key for note in witness.notes("stopping")}
    for note in witness.notes(*_CHECKS):
        note.stopped = getattr(note, "key", None) in stopped
        with suppress(Pruned):
            if not _CHECKS[note.kind](runtime, note):
                lost.append(note)
    return lost


def _receipt_holds(runtime, note):
    view = runtime.request(note.request_id)
    if note.call == "cancel":
        return view.cancellation.operation_id == note.operation_id
    purposes = [revision.brief.purpose for revision in view.revisions]
    same_digest = view.revisions[note.revision - 1].digest == note.digest
    return same_digest and purposes.count(note.operation_id) == 1


def _output_holds(runtime, note):
    turn = runtime.turn(note.key)
    view = runtime.request(turn.request_id)
    is_unwanted = view.cancellation or view.revision > turn.revision or note.stopped
    is_kept = view.answer_state == "withheld" or (view.result and view.result.text == note.key)
    return turn.output == note.text and (is_kept or is_unwanted or view.expires_at)


def _ending_holds(runtime, note):
    turn = runtime.turn(note.key)
    return (turn.state, turn.output) == (note.state, note.text)


def _result_holds(runtime, note):
    revisions = runtime.request(note.request_id).revisions
    [its] = [each for each in revisions if each.result and each.result.key == note.key]
    since = dropwhile(lambda state: state != note.state, ["published", "read", "consumed"])
    return its.result.state in since and note.text == its.turn.key


_CHECKS = {
    "receipt": _receipt_holds,
    "submitted": lambda runtime, note: runtime.turn(note.key).message == note.key,
    "reported": lambda runtime, note: runtime.turn(note.key).report == note.key,
    "saved": _output_holds,
    "ended": _ending_holds,
    "result": _result_holds,
}
