"""The calls. Each returns what its caller should see."""

from support.model.changes import Changes
from support.model.words import Raised, Refused
from support.model.world import FAILURES_IN_AN_OUTAGE, World


class Model(Changes):
    def after(self, step):
        """The model after a step, and the step's outcome. This one is left as it is."""
        model = object.__new__(Model)
        vars(model).update(vars(self), moves=(), veto=step.veto)
        try:
            return model, getattr(model, step.call)(*step.arguments)
        except Refused as refusal:
            vars(model).update(vars(self), moves=())
            return model, Raised(str(refusal))

    # The owner

    def allow(self, turns_per_hour=None):
        self._require(not self.setting.names_operator or self.identity != "other", "NotFound")
        self._require(self.source != "closed", "SourceUnavailable")
        self._require(self.can_receive(), "RecipientUnavailable")
        if self.grants.get(self.identity) != "allowed":
            self._move_grant(self.identity, "allow" if self.identity in self.grants else "create")
        self.budgets = self.budgets | {self.identity: turns_per_hour}
        self.decline()

    def decline(self):
        if self.source == "waiting":
            self._move_source("answer")

    def revoke(self):
        revoked = [address for address, state in self.grants.items() if state == "allowed"]
        for address in revoked:
            self._move_grant(address, "revoke")
        for turn in self.slots:
            if turn[1] and self.addresses[turn[0]] in revoked:
                self._set(turn, revoked=True)
                self._withhold_if_revoked(turn)
                if turn in self.queue:
                    self._refuse(turn, "GrantRequired")

    def release(self, request):
        turn = self.last(request)
        if self.slots[turn].answer != "recovered":
            self._require(self.slots[turn].answer, "NotFound")
            self._require(self.slots[turn].answer == "withheld", "IllegalTransition")
            self._require_eligible(turn, "revoked_since")
            self._publish_answer(turn, "release")
        return turn

    def dismiss(self, request):
        turn = self.last(request)
        if self.slots[turn].revision != "dismissed":
            owed = self.slots[turn].answer in ("owed", "unverified")
            self._require(self.stage(turn) == "failed" and not owed, "IllegalTransition")
            self._move(turn, "revision", "dismiss")

    def submit(self, key):
        if (key, 0) not in self.slots:
            self._set((key, 0))
            self._enqueue((key, 0))
            if self.failures == FAILURES_IN_AN_OUTAGE:
                self.paused, self.people_first = False, True
        return self.shown((key, 0))

    def stop(self, turn, force):
        self._halt(turn, "stopped" if turn[1] else None)
        if self.may_be_read_back(turn):
            self._move(turn, "revision", "dismiss")
        if force:
            self._end_interruption(turn)
        return self.shown(turn)

    def resume(self):
        self.paused = False

    def erase(self):
        for turn in self.slots:
            self.stop(turn, force=True)
        self.revoke()
        moves, source = self.moves, self.source
        World.__init__(self, self.setting)
        self.moves, self.source, self.erased = moves, source, True

    # The host, and what befalls it

    def observe(self, identity):
        self.identity = identity
        for turn in self.unverified():
            self._verify_answer(turn)

    def set_connected(self, connected):
        self.connected = connected

    def set_twin(self, twin):
        self.twin = twin

    def replace_twin(self):
        self.connected, self.twin = True, False

    def set_listed(self, listed):
        self.listed = listed

    def set_route(self, request, intact):
        others = {*self.misrouted} - {request}
        self.misrouted = tuple(sorted(others if intact else {*others, request}))

    def set_occupied(self, occupied):
        self.occupied = occupied

    def let_hours_pass(self):
        self.paused, self.spent = False, ()
        for turn, slot in self.slots.items():
            if self.setting.deadlines and turn[1] and not slot.result:
                self._set(turn, overdue=True)

    def lose_holder(self):
        self.served = self.occupied = False
        if self.twins_turn == "running":
            self.twins_turn = "lost"
        for turn in self.slots:
            self._set(turn, claim_open=False)

    def recover(self):
        for turn, slot in self.slots.items():
            if slot.overdue and slot.turn != "interrupting":
                self._halt(turn, "expired")
        self._settle()
        for turn in self.slots:
            with self._or_nothing():
                self._recover_answer(turn)

    def run_twin(self):
        """A person writes to the twin, and its executor claims. Says whether the Turn started."""
        self._require(self.twins_turn or not self.veto, "Veto")
        self.twins_turn = self.twins_turn or "queued"
        self._settle()
        if self.twins_turn != "queued" or self.thread_taken() or not self.twin:
            return None
        self._require(not self.veto, "Veto")
        self.twins_turn = "running"
        return True

    def finish_twin(self):
        self.twins_turn = "ended"

    # The executor

    def claim(self, only=None):
        self._settle()
        self.served = True
        if self.thread_taken() or self.paused or not self.connected:
            return None
        for turn in self.line():
            if self.is_doomed(turn):
                self._refuse(turn, self.obstacle(turn))
            elif self.may_start(turn) and only in (None, turn):
                self._start(turn)
                return turn
            elif self.may_start(turn):
                break
        return None

    def report(self, turn):
        self._set(turn, reported=True)

    def wait_for_owner(self, turn, waiting):
        self._set(turn, needs_owner=waiting)

    def interrupt(self, turn, cause):
        if self.slots[turn].turn == "running":
            self._move(turn, "turn", "interrupt", cause=cause)

    def save_output(self, turn, output):
        self._require(turn[1] or self.slots[turn].turn != "running", "IllegalTransition")
        self._save(turn, output, "save_output")
        return self._report(turn)

    def publish(self, turn, observed=False):
        self._require(self.slots[turn].turn != "running", "IllegalTransition")
        self._end_interruption(turn)
        written = self.slots[turn].turn != "saved-output" or self._judge(turn, observed=observed)
        shown = self._report(turn)
        return shown if written else Raised("Veto")

    def finish(self, turn, output):
        self._save(turn, output, "save_output" if turn[1] else "complete")
        return self.publish(turn)

    def fail(self, turn):
        self._fail(turn, "executor_error")
        return self._report(turn)

    def outage(self, turn):
        self._fail(turn, "outage")
        return self._report(turn)

    def leave(self, turn):
        """The claim's `with` block ends."""
        if self.slots[turn].turn == "saved-output":
            self._judge(turn)
        self.fail(turn)

    def check_answers(self):
        """A worker observes for the sake of the answers that wait for it, and publishes them."""
        for turn in self.workers_lists()[0]:
            self._verify_answer(turn)
            self._recover_answer(turn)

    def read_back(self, turn, output):
        """An executor says what the agent went on to answer, or with `None` that it did not."""
        if turn in self.workers_lists()[1]:
            self._set(turn, output=output)
            if self.may_be_read_back(turn):
                self._keep_answer(turn, unobserved=self.setting.observes)
                self._recover_answer(turn)
            self._set(turn, left_running=False)

    # The requester

    def ask_for_grant(self):
        self._require(self.source != "closed", "SourceUnavailable")
        if self.source == "open" and "revoked" not in self.grants.values():
            self._move_source("ask")

    def close_source(self):
        if self.source != "closed":
            self._move_source("close")
            for address in self.grants:
                self._move_grant(address, "lapse")

    end_goal = close_source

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
        self._require_eligible(earlier, "expired", "revoked_since")
        self._require(number <= self.setting.revision_limit, "InvalidInput")
        self._move(earlier, "revision", "supersede")
        self._give_up(earlier)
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
            self._halt(turn, None)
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
