"""Makes the calls that `Model` describes on a real runtime, and reports in the model's terms."""

import json
from functools import cache

from peerturn import PeerturnError, QueueFull, RouteMismatch, Runtime, SourceUnavailable, testing
from support.model import Raised

IDENTITIES = {"original": {}, "other": {"operator": "someone else"}, "group": {"group": True}}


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

    def __init__(self, runtime, hook, name="s"):
        self.name, self.hook = name, hook
        self.identities = {
            kind: testing.identity(name, executor=name, **changes)
            for kind, changes in IDENTITIES.items()
        }
        self.recipients = {
            kind: runtime.connect(name, self.identities[kind]).recipient
            for kind in ("other", "original")
        }
        runtime.connect(f"{name}-twin", self.identities["original"]).disconnect()
        runtime.register(name, "stranger")
        runtime.register(name, "requester").open_source(name, "Ship the fix")
        runtime.conversation(name).allow(name)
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

    def allow(self):
        self.owner.allow(self.name)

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
            self.host.connect(f"{self.name}-twin", self.identities["original"])
        else:
            self.host.conversation(f"{self.name}-twin").disconnect()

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
        return _shown(self.owner.submit(purpose((key, 0)), key=self.key((key, 0))))

    def stop(self, turn, force):
        return _shown(self.owner.stop(self.key(turn), force=force))

    def lose_holder(self):
        """Hands the held Turn to a holder that has no lock, which is what a crash leaves."""
        with self.client.transaction() as db:
            db.execute("UPDATE peerturn_entries SET holder = 'gone' WHERE holder IS NOT NULL")

    def recover(self):
        self.client.recover()

    # The executor

    def claim(self, only=None):
        claim = self.executor.claim(turn_key=only and self.key(only))
        if claim is None:
            return None
        turn = self.turn_of(claim.turn.key)
        assert purpose(turn) in claim.model_input
        self.claims[turn] = claim
        return turn

    def save_output(self, turn, output):
        return _shown(self.claims[turn].save_output(self.text(turn, output)))

    def publish(self, turn):
        return _shown(self.claims[turn].publish())

    def finish(self, turn, output):
        return _shown(self.claims[turn].finish(self.text(turn, output)))

    def fail(self, turn):
        return _shown(self.claims[turn].fail("The model is down."))

    def leave(self, turn):
        with self.claims[turn]:
            pass

    # The requester

    def request(self, request, address="original"):
        try:
            sent = brief((request, 1))
            receipt = self.requester.request(self.name, self.recipients[address], request, sent)
        except QueueFull as error:
            self._learn(request, error.request_id)
            raise
        self._learn(request, receipt.request_id)
        return _receipt(receipt)

    def revise(self, request, number):
        earlier, sent = (request, number - 1), brief((request, number))
        return _receipt(self._control(self.requester.revise, f"r{number}", earlier, brief=sent))

    def cancel(self, request):
        last = request, self.client.request(self.request_ids[request]).revision
        return _receipt(self._control(self.requester.cancel, "cancel", last))

    def read(self):
        return [self._answered(result) for result in self.requester.read(limit=1000)]

    def consume(self, turn, key):
        assert self._answered(self.requester.consume(self.request_ids[turn[0]], key)) == turn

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

    def _answered(self, result):
        turn = self.requests[result.request_id], result.revision
        assert result.text == conclusion(turn), "Promise 4: a result belongs to one revision"
        return turn

    # What there is to see

    def views(self):
        return {self.requests[view.request_id]: view for view in self.owner.requests(limit=1000)}

    def look(self, views, open_claims):
        turns = {self.turn_of(turn.key): turn for turn in reversed(self.owner.turns(limit=1000))}
        agenda = self.requester.agenda(limit=1000)
        assert (agenda.omitted_count, agenda.scan_complete) == (0, not agenda.unavailable_count)
        return {
            "revisions": {
                (request, each.revision): (each.state, each.stage, self._result(each.result))
                for request, view in views.items()
                for each in view.revisions
            },
            "inspectable": sorted(name for name, view in views.items() if self._inspects(view)),
            "turns": {
                name: (*_shown(turn), self._kind(name, turn.output)) for name, turn in turns.items()
            },
            "queue": tuple(name for name, turn in turns.items() if turn.state == "queued"),
            "replies": set(self._replies()),
            "should_stop": {turn: self.claims[turn].should_stop() for turn in open_claims},
            "grants": {
                self.address_of[grant.recipient]: grant.state for grant in self.owner.grants()
            },
            "discovery": self._discovery(),
            "agenda": {
                ((self.requests[item.request_id], item.request_revision), item.result_key)
                for item in agenda.items
            },
            "unavailable_count": agenda.unavailable_count,
        }

    def _result(self, result):
        if result and self._answered(result):
            return result.state, result.key, result.current, result.recovered
        return None

    def _kind(self, turn, text):
        return text and next(kind for kind in ("valid", "invalid") if self.text(turn, kind) == text)

    def _inspects(self, view):
        try:
            seen = self.requester.inspect(view.request_id)
        except RouteMismatch:
            return False
        assert (seen.stage, seen.results, seen.actions) == (view.stage, view.results, view.actions)
        assert not any(each.turn and each.turn.output for each in seen.revisions)
        return True

    def _replies(self):
        for entry in self.owner.transcript(limit=1000):
            turn = self.turn_of(entry.turn_key)
            assert entry.message == purpose(turn)
            if entry.reply:
                assert entry.reply == conclusion(turn)
                yield turn

    def _discovery(self):
        try:
            found = self.requester.discover(self.name)
        except SourceUnavailable:
            return None
        return [self.address_of[each.recipient] for each in found.recipients], found.unavailable


def _shown(turn):
    return turn.state, turn.cause if turn.state == "failed" else None


def _receipt(receipt):
    return receipt.revision, receipt.stage, receipt.replayed
