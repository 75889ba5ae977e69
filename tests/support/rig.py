"""Makes the calls that `Model` describes on a real runtime, and reports in the model's terms.

Where only a worker can do a thing, it makes the write that a worker makes. All else is public.
"""

import json
from functools import cache

from peerturn import Cause, Claim, PeerturnError, QueueFull, Runtime, testing
from peerturn.reads.serving import lost, unverified
from peerturn.writes import serving, starts, turns
from support.model import Raised

IDENTITIES = {"original": {}, "other": {"operator": "someone else"}, "group": {"group": True}}
PRIVATE = "For the owner alone."
DEADLINE, HOURS = 60, 7_200


class Veto(Exception):
    pass


class Hook:
    """A `before_commit` hook that fails while it is told to."""

    failing = False

    def __call__(self, event, db):
        if self.failing:
            raise Veto


def purpose(turn):
    return f"Question {turn[0]}, take {turn[1]}"


def conclusion(turn):
    return f"Answer to {turn[0]}, take {turn[1]}"


@cache
def brief(turn):
    return testing.brief(purpose(turn))


class Rig:
    """One conversation, its twin, one source and its requester. Several can share a store."""

    def __init__(self, runtime, hook, clock, setting, name="s"):
        self.name, self.hook, self.clock, self.setting = name, hook, clock, setting
        self.twin = f"{name}-twin"
        self.deadline = {"expires_in": DEADLINE if setting.deadlines else None}
        self.identities = {
            kind: testing.identity(name, executor=name, **changes)
            for kind, changes in IDENTITIES.items()
        }
        self.recipients = {
            kind: runtime.connect(name, self.identities[kind]).recipient
            for kind in ("other", "original")
        }
        runtime.connect(self.twin, self.identities["original"]).disconnect()
        runtime.register(name, "stranger")
        speaks_from = name if setting.asks_itself else None
        operator = self.identities["original"].operator if setting.names_operator else None
        requester = runtime.register(name, "requester", session_id=speaks_from)
        requester.open_source(name, "Ship the fix", operator=operator)
        runtime.conversation(name).allow(name, turns_per_hour=setting.turns_per_hour)
        self.address_of = {recipient: kind for kind, recipient in self.recipients.items()}
        self.request_ids, self.requests, self.digests, self.claims = {}, {}, {}, {}
        self.attach(runtime, runtime)

    def attach(self, host, client):
        """The executor works through `host`, and the owner and the requester through `client`."""
        self.host, self.client = host, client
        self.executor, self.owner = host.conversation(self.name), client.conversation(self.name)
        self.requester = client.requester(self.name, "requester")
        self.stranger = client.requester(self.name, "stranger")

    def run(self, step):
        self.hook.failing = step.veto
        try:
            return getattr(self, step.call)(*step.arguments)
        except (PeerturnError, Veto) as error:
            return Raised(type(error).__name__)
        finally:
            self.hook.failing = False

    # Names

    def key(self, turn):
        name, number = turn
        if not number:
            return f"{self.name}-{name}"
        return f"peer-{self.request_ids[name]}" + (f"-r{number}" if number > 1 else "")

    def turn_of(self, key):
        prefix, name, *suffix = key.split("-")
        if prefix != "peer":
            return name, 0
        return self.requests[name], int(suffix[0][1:]) if suffix else 1

    def move_of(self, event):
        subject = None
        if event.request_id:
            subject = self.requests[event.request_id], event.revision
        elif event.machine == "turn":
            subject = self.turn_of(event.entity_id)
        return subject, event.machine, event.source, event.trigger, event.dest

    def moves_in(self, events):
        """Those of the conversation and its source. The twin's are told by what its calls give."""
        ours = (each for each in events if self.name == (each.session_id or each.entity_id))
        return list(map(self.move_of, ours))

    def digest(self, turn):
        if turn not in self.digests:
            revisions = self.client.request(self.request_ids[turn[0]]).revisions
            self.digests[turn] = revisions[turn[1] - 1].digest
        return self.digests[turn]

    def text(self, turn, output):
        """The model's output. An invalid one is a well-formed answer to another revision."""
        if not turn[1]:
            return conclusion(turn) if output == "valid" else "Something else"
        return json.dumps(
            {
                "decision": "adopt",
                "reason": "Checked.",
                "text": conclusion(turn),
                "request_revision": turn[1] + (output == "invalid"),
                "request_digest": self.digest(turn),
            }
        )

    # The owner and the host

    def allow(self, turns_per_hour=None):
        self.owner.allow(self.name, turns_per_hour=turns_per_hour)

    def decline(self):
        self.client.decline(self.name)

    def release(self, request):
        return self.answered(self.owner.release(self.request_ids[request]))

    def dismiss(self, request):
        self.owner.dismiss(self.request_ids[request])

    def resume(self):
        self.owner.resume()

    def erase(self):
        self.owner.erase()

    def let_hours_pass(self):
        self.clock.now += HOURS

    def set_occupied(self, occupied):
        serving.note_occupied(self.host._store, self.name, PRIVATE if occupied else None)

    def run_twin(self):
        twin = self.host.conversation(self.twin)
        twin.submit("Hello", key=self.twin)
        if claim := twin.claim():
            self.claims[self.twin] = claim
        return claim and True

    def finish_twin(self):
        self.claims[self.twin].finish("Goodbye")

    def revoke(self):
        self.owner.revoke(self.name)

    def close_source(self):
        self.requester.close_source(self.name)

    def end_goal(self):
        self.client.end_goal(self.name)

    def replace_twin(self):
        self.host.connect(self.name, self.executor.identity, replace=True)

    def observe(self, identity):
        self.executor.observe(self.identities[identity])

    def set_connected(self, connected):
        if connected:
            self.host.connect(self.name, self.executor.identity)
        else:
            self.executor.disconnect()

    def set_twin(self, twin):
        if twin:
            self.host.connect(self.twin, self.identities["original"])
        else:
            self.host.conversation(self.twin).disconnect()

    def set_listed(self, listed):
        others = [name for name in self.host.executors if name != self.name]
        Runtime(self.host.path, executors=others + [self.name] * listed).close()

    def set_route(self, request, intact):
        route = "requester || '/' || source || '/' || address" if intact else "NULL"
        with self.client.transaction() as db:
            db.execute(
                f"UPDATE peerturn_entries SET route = {route} WHERE substr(key, 6, 64) = ?",
                [self.request_ids[request]],
            )

    def submit(self, key):
        return shown(self.owner.submit(purpose((key, 0)), key=self.key((key, 0))))

    def stop(self, turn, force):
        return shown(self.owner.stop(self.key(turn), force=force))

    def lose_holder(self):
        """Hands the held Turn to a holder that has no lock, which is what a crash leaves."""
        with self.client.transaction() as db:
            for table in ("peerturn_entries", "peerturn_servers", "peerturn_occupied"):
                db.execute(f"UPDATE {table} SET holder = 'gone' WHERE holder IS NOT NULL")

    def recover(self):
        self.client.recover()

    # The executor

    def claim(self, only=None):
        key = only and self.key(only)
        if self.setting.observes:
            started = starts.start_next(self.host._store, self.name, key, observed=True)
            claim = started and Claim(self.host._holder, started)
        else:
            claim = self.executor.claim(turn_key=key)
        if claim is None:
            return None
        turn = self.turn_of(claim.turn.key)
        assert purpose(turn) in claim.model_input
        self.claims[turn] = claim
        return turn

    def save_output(self, turn, output):
        return shown(self.claims[turn].save_output(self.text(turn, output)))

    def publish(self, turn, observed=False):
        if observed:
            return shown(turns.publish(self.host._store, self.key(turn), observed=True))
        return shown(self.claims[turn].publish())

    def finish(self, turn, output):
        return shown(self.claims[turn].finish(self.text(turn, output)))

    def fail(self, turn):
        return shown(self.claims[turn].fail(PRIVATE))

    def outage(self, turn):
        return shown(self.claims[turn].outage(PRIVATE))

    def interrupt(self, turn, cause):
        turns.interrupt(self.host._store, self.key(turn), Cause(cause), "It has to end.")

    def report(self, turn):
        self.claims[turn].report({"note": PRIVATE})

    def wait_for_owner(self, turn, waiting):
        """A claim remembers its open blocks, which a snapshot of the store would not put back."""
        turns.wait_for_owner(self.host._store, self.key(turn), PRIVATE if waiting else None)

    def check_answers(self):
        store = self.host._store
        with store.reading:
            keys = unverified(store, None, [self.name]).get(self.name, ())
        turns.verify(store, keys, identified=True)

    def read_back(self, turn, output):
        store = self.host._store
        with store.reading:
            keys = [each.key for each in lost(store, None, [self.name])]
        if self.key(turn) in keys:
            turns.add_late_output(store, self.key(turn), output and self.text(turn, output))

    def leave(self, turn):
        with self.claims[turn]:
            pass

    # The requester

    def ask_for_grant(self):
        self.requester.ask_for_grant(self.name)

    def request(self, request, address="original"):
        sent = self.name, self.recipients[address], request, brief((request, 1))
        try:
            receipt = self.requester.request(*sent, **self.deadline)
        except QueueFull as error:
            self._learn(request, error.request_id)
            raise
        self._learn(request, receipt.request_id)
        return _receipt(receipt)

    def revise(self, request, number):
        earlier, sent = (request, number - 1), {"brief": brief((request, number)), **self.deadline}
        return _receipt(self._control(self.requester.revise, f"r{number}", earlier, **sent))

    def cancel(self, request):
        last = request, self.client.request(self.request_ids[request]).revision
        return _receipt(self._control(self.requester.cancel, "cancel", last))

    def read(self):
        return [self.answered(result) for result in self.requester.read(limit=1000)]

    def consume(self, turn, key):
        assert self.answered(self.requester.consume(self.request_ids[turn[0]], key)) == turn

    def reuse_id(self, turn):
        (name, number), other = turn, brief(("something else", 0))
        if number == 0:
            self.owner.submit("Something else", key=self.key(turn))
        elif number == 1:
            self.requester.request(self.name, self.recipients["original"], name, other)
        else:
            self._control(self.requester.revise, f"r{number}", (name, number - 1), brief=other)

    def use_old_basis(self, request, control):
        more = {"brief": brief((request, 1))} if control == "revise" else {}
        # Revision 1 with the digest of revision 2, where there is one: neither half is enough.
        more["expected_digest"] = self.digests.get((request, 2), "0" * 64)
        self._control(getattr(self.requester, control), "late", (request, 1), **more)

    def trespass(self, request, call):
        if call == "cancel":
            self._control(self.stranger.cancel, "cancel", (request, 1))
        else:
            getattr(self.stranger, call)(request_id=self.request_ids[request])

    def _learn(self, request, request_id):
        assert self.request_ids.setdefault(request, request_id) == request_id
        assert self.requests.setdefault(request_id, request) == request

    def _control(self, call, operation_id, basis, **more):
        given = {"expected_revision": basis[1], "expected_digest": self.digest(basis)} | more
        return call(self.request_ids[basis[0]], operation_id, reason="Plans changed", **given)

    def answered(self, result):
        turn = self.requests[result.request_id], result.revision
        assert result.text == conclusion(turn), "Promise 4: a result belongs to one revision"
        return turn


def shown(turn):
    return turn.state, turn.cause if turn.state == "failed" else None


def _receipt(receipt):
    return receipt.revision, receipt.stage, receipt.replayed
