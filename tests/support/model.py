"""What peerturn should do for one conversation and one source, in plain Python.

It is the oracle of the proofs, so it imports nothing from peerturn and shares none of its
structure. Each public method mirrors the `Rig` method of the same name, and returns what a caller
should see. A Turn is named `(request, revision)`, and a person's `(key, 0)`.
"""

from contextlib import suppress
from typing import NamedTuple

HELD = ("running", "saved-output", "interrupting")

TABLES = {
    "grant": {
        "revoke": ("allowed", "revoked"),
        "allow": ("revoked", "allowed"),
        "lapse": ("allowed revoked", "lapsed"),
    },
    "revision": {
        "admit": ("pending", "admitted"),
        "supersede": ("pending admitted", "superseded"),
        "cancel": ("pending admitted", "cancelled"),
    },
    "turn": {
        "start": ("queued", "running"),
        "complete": ("running", "completed"),
        "save_output": ("running", "saved-output"),
        "publish": ("saved-output", "published"),
        "supersede": ("queued saved-output", "superseded"),
        "interrupt": ("running", "interrupting"),
        "cancel": ("queued saved-output interrupting", "cancelled"),
        "fail": ("queued running saved-output interrupting", "failed"),
    },
    "result": {"read": ("published", "read"), "consume": ("read", "consumed")},
}
INITIAL = {"grant": "allowed", "revision": "pending", "turn": "queued", "result": "published"}
EDGES = {
    (machine, source, trigger): dest
    for machine, table in TABLES.items()
    for trigger, (sources, dest) in table.items()
    for source in sources.split()
} | {(machine, None, "create"): state for machine, state in INITIAL.items()}

# What a failed check makes of a Turn: its trigger and its cause.
OUTCOMES = {
    "RequestCancelled": ("cancel", None),
    "StaleRevision": ("supersede", None),
    "SourceUnavailable": ("fail", "source_unavailable"),
    "RouteMismatch": ("fail", "route_mismatch"),
    "RecipientUnavailable": ("fail", "recipient_unavailable"),
    "GrantRequired": ("fail", "grant_revoked"),
}
BEYOND_VETO = ("save_output", "complete", "interrupt", "cancel", "fail")


class Step(NamedTuple):
    """One call. With `veto`, a `before_commit` hook raises at every event during it."""

    call: str
    arguments: tuple = ()
    veto: bool = False

    def __repr__(self):
        text = f"{self.call}({', '.join(map(repr, self.arguments))})"
        return f"{text} under a failing hook" if self.veto else text


def step(call, *arguments, veto=False):
    return Step(call, arguments, veto)


class Raised(NamedTuple):
    error: str


class Refused(Exception):
    """The call raises the error named, and leaves nothing behind."""


class Slot(NamedTuple):
    revision: str | None = None
    turn: str | None = None
    result: str | None = None
    cause: str | None = None
    output: str | None = None
    stopped: bool = False
    """The owner stopped it after it had failed, so its output is never to be recovered."""
    reached_model: bool = False
    claim_open: bool = False
    """Its holder lives, and has yet to be told that the Turn has ended."""


class Model:
    def __init__(self, *, queue_limit, revision_limit):
        self.queue_limit, self.revision_limit = queue_limit, revision_limit
        self.source_open = self.connected = self.listed = True
        self.twin = False
        self.identity = "original"
        self.grants = {"original": "allowed"}
        self.addresses = {}
        self.misrouted = frozenset()
        self.slots = {}
        self.queue = self.inbox = ()
        self.moves = ()
        self.veto = False

    def after(self, step):
        """The model after a step, and the step's outcome. This one is left as it is."""
        model = object.__new__(Model)
        vars(model).update(vars(self), moves=(), veto=step.veto)
        try:
            return model, getattr(model, step.call)(*step.arguments)
        except Refused as refusal:
            vars(model).update(vars(self), moves=())
            return model, Raised(str(refusal))

    def state(self):
        return (
            (self.source_open, self.connected, self.listed, self.twin, self.identity),
            *(tuple(sorted(each.items())) for each in (self.grants, self.addresses, self.slots)),
            (self.misrouted, self.queue, self.inbox),
        )

    # What is so

    def last(self, request):
        return max(turn for turn in self.slots if turn[0] == request)

    def revisions(self, request):
        return sorted(turn for turn in self.slots if turn[0] == request)

    def held(self):
        return next((turn for turn, slot in self.slots.items() if slot.turn in HELD), None)

    def can_receive(self):
        return self.connected and self.listed and not self.twin and self.identity != "group"

    def obstacle(self, turn):
        """The error of the first eligibility check that a revision fails."""
        revision, address = self.slots[turn].revision, self.addresses[turn[0]]
        checks = (
            ("RequestCancelled", self.slots[self.last(turn[0])].revision != "cancelled"),
            ("StaleRevision", revision != "superseded"),
            ("SourceUnavailable", self.source_open),
            ("RouteMismatch", turn[0] not in self.misrouted),
            ("RecipientUnavailable", self.identity == address and self.can_receive()),
            ("GrantRequired", self.grants.get(address) == "allowed"),
        )
        return next((error for error, passes in checks if not passes), None)

    def owed(self, turn):
        slot = self.slots[turn]
        saved = (slot.revision, slot.turn, slot.output) == ("admitted", "failed", "valid")
        return saved and slot.cause != "stopped" and not slot.stopped and not slot.result

    def stage(self, turn):
        slot = self.slots[turn]
        if slot.revision in ("cancelled", "superseded"):
            return slot.revision
        return slot.result or {"interrupting": "running", None: "pending"}.get(slot.turn, slot.turn)

    def result_key(self, turn):
        earlier = sum(bool(self.slots[turn[0], number].result) for number in range(1, turn[1]))
        return f"conclusion-{earlier:08}" if earlier else "conclusion"

    # The owner and the host

    def allow(self):
        self._require(self.source_open, "SourceUnavailable")
        self._require(self.can_receive(), "RecipientUnavailable")
        if self.grants.get(self.identity) != "allowed":
            self._move_grant(self.identity, "allow" if self.identity in self.grants else "create")

    def revoke(self):
        for address, state in self.grants.items():
            if state == "allowed":
                self._move_grant(address, "revoke")

    def close_source(self):
        if self.source_open:
            self.source_open = False
            for address in self.grants:
                self._move_grant(address, "lapse")

    end_goal = close_source

    def replace_twin(self):
        self.connected, self.twin = True, False

    def observe(self, identity):
        self.identity = identity

    def set_connected(self, connected):
        self.connected = connected

    def set_twin(self, twin):
        self.twin = twin

    def set_listed(self, listed):
        self.listed = listed

    def set_route(self, request, intact):
        self.misrouted = self.misrouted - {request} if intact else self.misrouted | {request}

    def submit(self, key):
        if (key, 0) not in self.slots:
            self._set((key, 0))
            self._enqueue((key, 0))
        return self._shown((key, 0))

    def stop(self, turn, force):
        stopped = "stopped" if turn[1] else None
        if self.slots[turn].turn == "running":
            self._move(turn, "turn", "interrupt", cause=stopped)
        elif self.slots[turn].turn in ("queued", "saved-output"):
            self._move(turn, "turn", "fail" if stopped else "cancel", cause=stopped)
        elif self.owed(turn):
            self._set(turn, stopped=True)
        if force:
            self._end_interruption(turn)
        return self._shown(turn)

    def lose_holder(self):
        for turn in self.slots:
            self._set(turn, claim_open=False)

    def recover(self):
        self._settle()
        for turn in filter(self.owed, self.slots):
            if not self.obstacle(turn):
                with suppress(Refused):
                    self._create_result(turn)

    # The executor

    def claim(self, only=None):
        self._settle()
        if self.held() or not self.connected:
            return None
        for turn in self.queue:
            error = turn[1] and self.obstacle(turn)
            if not error and only not in (None, turn):
                return None
            if not error:
                self._move(turn, "turn", "start", reached_model=True, claim_open=True)
                return turn
            addressed = self.listed and self.identity == self.addresses[turn[0]]
            if not (error == "RecipientUnavailable" and addressed):  # Else a twin, which passes.
                self._refuse(turn, error)
        return None

    def save_output(self, turn, output):
        self._require(turn[1], "IllegalTransition")
        self._keep(turn, output, "save_output")
        return self._report(turn)

    def publish(self, turn):
        self._require(self.slots[turn].turn != "running", "IllegalTransition")
        self._end_interruption(turn)
        written = self.slots[turn].turn != "saved-output" or self._judge(turn)
        shown = self._report(turn)
        return shown if written else Raised("Veto")

    def finish(self, turn, output):
        self._keep(turn, output, "save_output" if turn[1] else "complete")
        return self.publish(turn)

    def fail(self, turn):
        self._end_interruption(turn)
        if self.slots[turn].turn in HELD:
            self._move(turn, "turn", "fail", cause="executor_error")
        return self._report(turn)

    def leave(self, turn):
        """The claim's `with` block ends."""
        if self.slots[turn].turn == "saved-output":
            self._judge(turn)
        self.fail(turn)

    # The requester

    def request(self, request, address="original"):
        if request in self.addresses:
            self._require(address == self.addresses[request], "OperationConflict")
            return self._retry(request)
        self.addresses = self.addresses | {request: address}
        return self._add_revision((request, 1))

    def revise(self, request, number):
        """The one correction that makes revision `number`, sent for the first time or again."""
        if (request, number) in self.slots:
            return self._retry(request)
        earlier = self.last(request)
        self._require_eligible(earlier)
        self._require(number <= self.revision_limit, "InvalidInput")
        self._move(earlier, "revision", "supersede")
        if earlier in self.queue:
            self._move(earlier, "turn", "supersede")
        return self._add_revision((request, number))

    def cancel(self, request):
        last = self.last(request)
        if self.slots[last].revision == "cancelled":
            return self._receipt(last, replayed=True)
        self._require(request not in self.misrouted, "RouteMismatch")
        self._move(last, "revision", "cancel")
        for turn in self.revisions(request):
            if self.slots[turn].turn == "running":
                self._move(turn, "turn", "interrupt")
            elif self.slots[turn].turn == "interrupting":
                self._set(turn, cause=None)  # Cancellation is the first check, so it outranks.
            elif self.slots[turn].turn in ("queued", "saved-output"):
                self._move(turn, "turn", "cancel")
        return self._receipt(last, replayed=False)

    def read(self):
        turns = [turn for turn in self.inbox if turn[0] not in self.misrouted]
        for turn in turns:
            if self.slots[turn].result == "published":
                self._move(turn, "result", "read")
        return turns

    def consume(self, turn, key):
        self._require(turn[0] not in self.misrouted, "RouteMismatch")
        self._require(self.slots[turn].result != "published", "IllegalTransition")
        if self.slots[turn].result == "read":
            self._move(turn, "result", "consume")
            self.inbox = tuple(other for other in self.inbox if other != turn)

    def reuse_id(self, turn):
        """The operation id or key that made this Turn, with other content."""
        raise Refused("OperationConflict")

    def use_old_basis(self, request, control):
        """A new `revise` or `cancel`, written against a revision that is not the current one."""
        cancelled = self.stage(self.last(request)) == "cancelled"
        raise Refused("RequestCancelled" if cancelled else "StaleRevision")

    def trespass(self, request, call):
        """Another requester names the request."""
        raise Refused("NotFound")

    # What there is to see

    def look(self):
        routed = [request for request in self.addresses if request not in self.misrouted]
        lasts = [self.last(request) for request in self.addresses]
        awaited = [
            turn
            for turn in lasts
            if self.source_open and not self.slots[turn].result and self.stage(turn) != "cancelled"
        ]
        outstanding = [(turn, self.result_key(turn)) for turn in self.inbox]
        outstanding += [(turn, None) for turn in awaited]
        allowed = [address for address, state in self.grants.items() if state == "allowed"]
        usable = [address for address in allowed if address == self.identity and self.can_receive()]
        turns = {turn: slot for turn, slot in self.slots.items() if slot.turn}
        return {
            "revisions": {
                turn: (slot.revision, self.stage(turn), self._result(turn))
                for turn, slot in self.slots.items()
                if turn[1]
            },
            "inspectable": sorted(routed),
            "turns": {turn: (*self._shown(turn), slot.output) for turn, slot in turns.items()},
            "queue": self.queue,
            "replies": {
                turn for turn, slot in turns.items() if slot.result or slot.turn == "completed"
            },
            "should_stop": {
                turn: slot.turn not in ("running", "saved-output")
                for turn, slot in turns.items()
                if slot.claim_open
            },
            "grants": self.grants,
            "discovery": (usable, len(allowed) - len(usable)) if self.source_open else None,
            "agenda": {item for item in outstanding if item[0][0] in routed},
            "unavailable_count": len({turn[0] for turn, _ in outstanding} & self.misrouted),
        }

    def _result(self, turn):
        slot = self.slots[turn]
        current, recovered = slot.revision == "admitted", slot.turn == "failed"
        return slot.result and (slot.result, self.result_key(turn), current, recovered)

    def _shown(self, turn):
        slot = self.slots[turn]
        return slot.turn, slot.cause if slot.turn == "failed" else None

    def _receipt(self, turn, *, replayed):
        stage = self.stage(turn)
        return Raised("QueueFull") if stage == "pending" else (turn[1], stage, replayed)

    # Changes. Nothing is changed in place, so copies of a model can share their parts.

    def _require(self, condition, error):
        if not condition:
            raise Refused(error)

    def _require_eligible(self, turn):
        error = self.obstacle(turn)
        self._require(not error, error)

    def _set(self, turn, /, **changes):
        self.slots = self.slots | {turn: self.slots.get(turn, Slot())._replace(**changes)}

    def _fire(self, subject, machine, source, trigger):
        self._require(not self.veto or (machine == "turn" and trigger in BEYOND_VETO), "Veto")
        dest = EDGES[machine, source, trigger]
        self.moves += ((subject, machine, source, trigger, dest),)
        return dest

    def _move_grant(self, address, trigger):
        dest = self._fire(None, "grant", self.grants.get(address), trigger)
        self.grants = self.grants | {address: dest}

    def _move(self, turn, machine, trigger, **changes):
        dest = self._fire(turn, machine, getattr(self.slots[turn], machine), trigger)
        self._set(turn, **{machine: dest}, **changes)
        self.queue = tuple(other for other in self.queue if self.slots[other].turn == "queued")

    def _enqueue(self, turn):
        self._move(turn, "turn", "create")
        self.queue += (turn,)
        order = [*(other for other in self.slots if other != turn), turn]
        self.slots = {each: self.slots[each] for each in order}  # `recover` goes in this order.

    def _add_revision(self, turn):
        self._set(turn)
        self._require_eligible(turn)
        self._move(turn, "revision", "create")
        self._admit(turn)
        return self._receipt(turn, replayed=False)

    def _admit(self, turn):
        if sum(number > 0 for _, number in self.queue) < self.queue_limit:
            self._move(turn, "revision", "admit")
            self._enqueue(turn)

    def _retry(self, request):
        turn = self.last(request)
        if self.slots[turn].revision == "pending":
            self._require_eligible(turn)
            self._admit(turn)
        elif self.owed(turn):
            self._require_eligible(turn)
            self._create_result(turn)
        return self._receipt(turn, replayed=True)

    def _refuse(self, turn, error):
        trigger, cause = OUTCOMES[error]
        self._move(turn, "turn", trigger, cause=cause)

    def _keep(self, turn, output, trigger):
        self._require(self.slots[turn].output in (None, output), "OperationConflict")
        self._set(turn, output=output)
        if self.slots[turn].turn == "running":
            self._move(turn, "turn", trigger)
        self._end_interruption(turn)

    def _end_interruption(self, turn):
        if self.slots[turn].turn == "interrupting":
            self._move(turn, "turn", "fail" if self.slots[turn].cause else "cancel")

    def _judge(self, turn):
        """Ends a Turn that has saved output, and says whether the hook let it."""
        try:
            if error := self.obstacle(turn):
                self._refuse(turn, error)
            elif self.slots[turn].output == "valid":
                self._move(turn, "turn", "publish")
                self._create_result(turn)
            else:
                self._move(turn, "turn", "fail", cause="invalid_answer")
        except Refused:
            self._move(turn, "turn", "fail", cause="result_write_failed")
            return False
        return True

    def _create_result(self, turn):
        self._move(turn, "result", "create")
        self.inbox += (turn,)

    def _report(self, turn):
        self._set(turn, claim_open=self.slots[turn].turn in HELD)
        return self._shown(turn)

    def _settle(self):
        turn = self.held()
        if turn is None or self.slots[turn].claim_open:
            return
        if self.slots[turn].turn == "saved-output":
            self._judge(turn)
        elif self.slots[turn].turn == "running":
            self._move(turn, "turn", "fail", cause="holder_lost")
        self._end_interruption(turn)
