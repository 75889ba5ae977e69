"""What there is to see."""

from support.model.world import World

_ANSWER_BLOCKERS = {"owed": "result_owed", "unverified": "unverified", "withheld": "withheld"}


class Sights(World):
    def look(self):
        routed = [request for request in self.addresses if request not in self.misrouted]
        lasts = {request: self.last(request) for request in self.addresses}
        awaited = [
            turn
            for turn in lasts.values()
            if not self.slots[turn].result and self.stage(turn) != "cancelled"
        ]
        outstanding = [(turn, self.result_key(turn)) for turn in self.inbox]
        outstanding += [(turn, None) for turn in awaited if self.source != "closed"]
        allowed = [address for address, state in self.grants.items() if state == "allowed"]
        usable = [address for address in allowed if address == self.identity and self.can_receive()]
        turns = {turn: slot for turn, slot in self.slots.items() if slot.turn}
        return {
            "source": self.source,
            "revisions": {
                turn: (slot.revision, self.stage(turn), self._result(turn))
                for turn, slot in self.slots.items()
                if turn[1]
            },
            "answers": {request: self.slots[turn].answer for request, turn in lasts.items()},
            "inspectable": sorted(routed),
            "turns": {turn: (*self.shown(turn), slot.output) for turn, slot in turns.items()},
            "reported": {turn for turn, slot in turns.items() if slot.reported},
            "queue": self.queue,
            "replies": {
                turn for turn, slot in turns.items() if slot.result or (slot.output and not turn[1])
            },
            "should_stop": {
                turn: slot.overdue or slot.turn not in ("running", "saved-output")
                for turn, slot in turns.items()
                if slot.claim_open
            },
            "grants": {
                address: (state, self.budgets[address]) for address, state in self.grants.items()
            },
            "discovery": (usable, len(allowed) - len(usable)) if self.source != "closed" else None,
            "agenda": {item for item in outstanding if item[0][0] in routed},
            "unavailable_count": len({turn[0] for turn, _ in outstanding} & {*self.misrouted}),
        }

    def workers_lists(self):
        """The Turns that a worker is to observe for, and those that it is to read back."""
        if not self.connected:
            return [], []
        return self.unverified(), [turn for turn, slot in self.slots.items() if slot.left_running]

    def blockers(self, request):
        """All that is truly in a request's way. `blocked_by` must name one, if there is any."""
        turn = self.last(request)
        slot, stage = self.slots[turn], self.stage(turn)
        if stage == "cancelled" or slot.result:
            stopping = stage == "cancelled" and self.held() == turn
            found = {
                "route_mismatch": request in self.misrouted and turn in self.inbox,
                "holder_lost" if self.holder_lost() else "stopping": stopping,
            }
            return {name for name, holds in found.items() if holds}
        failed = {
            name.replace("revoked_since", "grant_revoked") for name in self.failed_checks(turn)
        }
        if stage == "failed":
            return failed | {_ANSWER_BLOCKERS.get(slot.answer, "turn_failed")}
        if stage == "pending":
            found = {"queue_full": self.is_full(), "not_admitted": not self.is_full()}
        elif stage == "queued":
            ahead = self.line()[: self.line().index(turn)]
            found = {
                "turn_ahead": self.thread_taken() or any(map(self.may_start, ahead)),
                "cycle": slot.asked_in,
                "holder_lost": self.holder_lost(),
                "paused": self.paused,
                "over_budget": self.over_budget(turn),
                "occupied": self.occupied,
                "no_worker": not self.served,
            }
        else:
            found = {
                "holder_lost": self.holder_lost(),
                "stopping": slot.turn == "interrupting",
                "waiting_for_owner": slot.needs_owner and slot.turn == "running",
            }
        return failed | {name for name, holds in found.items() if holds}

    def _result(self, turn):
        slot = self.slots[turn]
        current = slot.revision in ("admitted", "dismissed")
        return slot.result and (slot.result, self.result_key(turn), current, slot.turn == "failed")
