"""The moves that calls are made of."""

from contextlib import contextmanager

from support.model.sights import Sights
from support.model.words import BEYOND_VETO, EDGES, HELD, HOLDERS_OWN, OUTCOMES, Raised, Refused
from support.model.world import FAILURES_IN_AN_OUTAGE, Slot


class Changes(Sights):
    def _require(self, condition, error):
        if not condition:
            raise Refused(error)

    def _require_eligible(self, turn, *forgiven):
        error = self.obstacle(turn, *forgiven)
        self._require(not error, error)

    @contextmanager
    def _or_nothing(self):
        """If a hook refuses the block, the call goes on without it."""
        before = dict(vars(self))
        try:
            yield
        except Refused:
            vars(self).update(before)

    def _set(self, turn, /, **changes):
        self.slots = self.slots | {turn: self.slots.get(turn, Slot())._replace(**changes)}

    def _fire(self, subject, machine, source, trigger):
        self._require(not self.veto or trigger in BEYOND_VETO.get(machine, ()), "Veto")
        dest = EDGES[machine, source, trigger]
        self.moves += ((subject, machine, source, trigger, dest),)
        return dest

    def _move_source(self, trigger):
        self.source = self._fire(None, "source", self.source, trigger)

    def _move_grant(self, address, trigger):
        dest = self._fire(None, "grant", self.grants.get(address), trigger)
        self.grants = self.grants | {address: dest}

    def _move(self, turn, machine, trigger, **changes):
        dest = self._fire(turn, machine, getattr(self.slots[turn], machine), trigger)
        self._set(turn, **{machine: dest}, **changes)
        if machine == "turn":
            self.queue = tuple(each for each in self.queue if self.slots[each].turn == "queued")
        if machine == "turn" and dest not in (*HELD, "queued"):
            self._set(turn, needs_owner=False, asked_in=None)
            for each, slot in self.slots.items():
                if slot.asked_in == turn:
                    self._set(each, asked_in=None)

    # Into the queue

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
        if not self.is_full():
            self._move(turn, "revision", "admit")
            self._enqueue(turn)

    def _retry(self, request):
        turn = self.last(request)
        if self.slots[turn].revision == "pending":
            self._require_eligible(turn)
            self._admit(turn)
        elif self.slots[turn].answer in ("owed", "unverified"):
            self._require_eligible(turn)
            self._recover_answer(turn)
        return self._receipt(turn, replayed=True)

    def _receipt(self, turn, *, replayed):
        if self.setting.asks_itself and turn in self.queue:
            self._set(turn, asked_in=self.held())
        stage = self.stage(turn)
        return Raised("QueueFull") if stage == "pending" else (turn[1], stage, replayed)

    # Through a run

    def _start(self, turn):
        self._move(turn, "turn", "start", reached_model=True, claim_open=True, asked_in=None)
        self.occupied = False
        if turn[1] and self.budgets[address := self.addresses[turn[0]]]:
            self.spent += (address,)

    def _refuse(self, turn, error):
        trigger, cause = OUTCOMES[error]
        self._move(turn, "turn", trigger, cause=cause)

    def _save(self, turn, output, trigger):
        slot = self.slots[turn]
        self._require(slot.output in (None, output), "OperationConflict")
        self._set(turn, output=output)
        salvaged = slot.cause in HOLDERS_OWN and turn[1] and output == "valid"
        if slot.turn == "running" or (slot.turn == "interrupting" and salvaged):
            self._move(turn, "turn", "salvage" if salvaged else trigger, cause=None)
            person_waits = any(number == 0 for _, number in self.queue)
            self.failures, self.people_first = 0, self.people_first and person_waits
        elif slot.turn == "interrupting":
            self._fail(turn, slot.cause)

    def _halt(self, turn, cause):
        """No answer is wanted from it any more. Without a cause it is withdrawn."""
        slot = self.slots[turn]
        if slot.turn == "running":
            self._move(turn, "turn", "interrupt", cause=cause)
        elif slot.turn == "interrupting" and slot.cause:  # Nothing outranks a withdrawal.
            self._set(turn, cause=cause)
        elif slot.turn in ("queued", "saved-output"):
            self._move(turn, "turn", "fail" if cause else "cancel", cause=cause)
        self._give_up(turn)

    def _end_interruption(self, turn):
        slot = self.slots[turn]
        if slot.turn == "interrupting":
            self._move(turn, "turn", "fail" if slot.cause else "cancel")

    def _fail(self, turn, cause):
        slot = self.slots[turn]
        if slot.overdue and slot.turn in ("running", "saved-output"):
            self._halt(turn, "expired")
            self._count_failure(cause if cause == "outage" else None)
        if self.slots[turn].turn == "interrupting":
            self._end_interruption(turn)
            self._count_failure(cause if cause == "outage" else self.slots[turn].cause)
        elif self.slots[turn].turn in HELD:
            self._move(turn, "turn", "fail", cause=cause)
            self._count_failure(cause)
            self._keep_answer(turn, unobserved=self.setting.observes)

    def _count_failure(self, cause):
        weight = {"outage": FAILURES_IN_AN_OUTAGE, "executor_error": 1, "timed_out": 1}
        if cause in weight:
            self.failures = min(self.failures + weight[cause], FAILURES_IN_AN_OUTAGE)
            self.paused = self.failures == FAILURES_IN_AN_OUTAGE

    def _judge(self, turn, *, observed=False):
        """Ends a Turn that has saved output, and says whether the hook let it."""
        unobserved = self.setting.observes and not observed
        with self._or_nothing():
            if error := self.obstacle(turn):
                self._refuse(turn, error)
            elif self.slots[turn].output != "valid":
                self._move(turn, "turn", "fail", cause="invalid_answer")
            elif unobserved:
                self._move(turn, "turn", "fail", cause="unverified")
            else:
                self._move(turn, "turn", "publish")
                self._create_result(turn)
        written = self.slots[turn].turn != "saved-output"
        if not written:
            self._move(turn, "turn", "fail", cause="result_write_failed")
        self._keep_answer(turn, unobserved=unobserved)
        return written

    def _report(self, turn):
        self._set(turn, claim_open=self.slots[turn].turn in HELD)
        return self.shown(turn)

    def _settle(self):
        """Ends the Turn on the thread, if its holder is gone."""
        if self.twins_turn == "lost":
            self.twins_turn = "ended"
        elif self.holder_lost() and self.slots[self.held()].turn == "saved-output":
            self._judge(self.held())
        elif self.holder_lost():
            self._set(self.held(), left_running=self.slots[self.held()].reported)
            self._fail(self.held(), "holder_lost")

    # Answers and results

    def _keep_answer(self, turn, *, unobserved):
        slot = self.slots[turn]
        if (slot.turn, slot.output) == ("failed", "valid") and self.is_wanted(turn):
            self._move(turn, "answer", "create")
            if unobserved:
                self._move(turn, "answer", "doubt")
            self._withhold_if_revoked(turn)

    def _withhold_if_revoked(self, turn):
        if self.slots[turn].answer == "owed" and self.slots[turn].revoked:
            self._move(turn, "answer", "withhold")

    def _verify_answer(self, turn):
        self._move(turn, "answer", "verify")
        self._withhold_if_revoked(turn)

    def _recover_answer(self, turn):
        if self.slots[turn].answer == "owed" and not self.obstacle(turn):
            self._publish_answer(turn, "recover")

    def _give_up(self, turn):
        if self.keeps_answer(turn):
            self._move(turn, "answer", "give_up")

    def _publish_answer(self, turn, trigger):
        self._move(turn, "answer", trigger)
        self._create_result(turn)

    def _create_result(self, turn):
        self._move(turn, "result", "create")
        self.inbox += (turn,)
