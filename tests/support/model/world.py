"""What is so. Nothing is changed in place, so copies of a model can share their parts."""

from typing import NamedTuple

from support.model.words import HELD, KEPT

FAILURES_IN_AN_OUTAGE = 3


class Slot(NamedTuple):
    """A person's Turn, or a revision with all that follows from it."""

    revision: str | None = None
    turn: str | None = None
    answer: str | None = None
    result: str | None = None
    cause: str | None = None
    output: str | None = None
    revoked: bool = False
    """Its grant has been revoked since it was stored."""
    overdue: bool = False
    asked_in: tuple | None = None
    """The Turn that its requester is in, while that is held."""
    reported: bool = False
    left_running: bool = False
    """Its holder died after reporting, and no executor has yet looked for what came of it."""
    needs_owner: bool = False
    reached_model: bool = False
    claim_open: bool = False
    """Its holder lives, and has yet to be told that the Turn has ended."""


class World:
    def __init__(self, setting):
        self.setting = setting
        self.source = "open"
        self.identity = "original"
        self.connected = self.listed = True
        self.twin = self.erased = False
        self.twins_turn = None
        """The one Turn of the twin: queued, running, lost with its holder, or ended."""
        self.served = self.occupied = False
        self.failures, self.paused = 0, False
        self.people_first = False
        """From a person's input in an outage, until an answer finds none of theirs queued."""
        self.grants = {"original": "allowed"}
        self.budgets = {"original": setting.turns_per_hour}
        self.spent = ()
        """The address of each Turn that a budget has paid for in this hour."""
        self.addresses = {}
        self.misrouted = ()
        self.slots = {}
        self.queue = self.inbox = ()
        self.moves = ()
        self.veto = False

    def state(self):
        return tuple(
            tuple(sorted(value.items())) if isinstance(value, dict) else value
            for name, value in vars(self).items()
            if name not in ("moves", "veto")
        )

    def revisions(self, request):
        return sorted(turn for turn in self.slots if turn[0] == request)

    def last(self, request):
        return max(turn for turn in self.slots if turn[0] == request)

    def held(self):
        return next((turn for turn, slot in self.slots.items() if slot.turn in HELD), None)

    def thread_taken(self):
        return bool(self.held()) or self.twins_turn in ("running", "lost")

    def holder_lost(self):
        held = self.held()
        return self.twins_turn == "lost" or bool(held and not self.slots[held].claim_open)

    def can_receive(self):
        return self.connected and self.listed and not self.twin and self.identity != "group"

    def failed_checks(self, turn):
        """The eligibility checks that a revision fails, in order, with the caller's error."""
        slot, address = self.slots[turn], self.addresses[turn[0]]
        checks = (
            ("cancelled", "RequestCancelled", self.stage(self.last(turn[0])) == "cancelled"),
            ("superseded", "StaleRevision", slot.revision == "superseded"),
            ("expired", "Expired", slot.overdue),
            ("source_unavailable", "SourceUnavailable", self.source == "closed"),
            ("route_mismatch", "RouteMismatch", turn[0] in self.misrouted),
            ("identity_changed", "RecipientUnavailable", self.identity != address),
            ("unlisted_executor", "RecipientUnavailable", not self.listed),
            ("disconnected", "RecipientUnavailable", not self.connected),
            ("twin", "RecipientUnavailable", self.twin),
            ("grant_revoked", "GrantRequired", self.grants.get(address) != "allowed"),
            ("revoked_since", "GrantRequired", slot.revoked),
        )
        return {name: error for name, error, fails in checks if fails}

    def obstacle(self, turn, *forgiven):
        failed = self.failed_checks(turn).items()
        return next((error for name, error in failed if name not in forgiven), None)

    def is_doomed(self, turn):
        """It can never start. A twin or a disconnection, it waits out."""
        first = next(iter(self.failed_checks(turn)), None) if turn[1] else None
        return first not in (None, "disconnected", "twin")

    def over_budget(self, turn):
        address = turn[1] and self.addresses[turn[0]]
        budget = self.budgets.get(address)
        return budget is not None and self.spent.count(address) >= budget

    def may_start(self, turn):
        return not turn[1] or not (self.obstacle(turn) or self.over_budget(turn))

    def line(self):
        """The queued Turns, in the order in which they are tried."""
        return sorted(self.queue, key=lambda turn: self.people_first and turn[1] > 0)

    def next_turn(self):
        if self.thread_taken() or self.paused or not self.connected:
            return None
        return next(filter(self.may_start, self.line()), None)

    def is_full(self):
        taken = sum(turn[1] > 0 and not self.slots[turn].overdue for turn in self.queue)
        return taken >= self.setting.queue_limit

    def is_wanted(self, turn):
        slot = self.slots[turn]
        current = slot.revision in ("admitted", "dismissed")
        return current and not slot.overdue and slot.cause != "stopped"

    def keeps_answer(self, turn):
        return self.slots[turn].answer in KEPT

    def unverified(self):
        """The answers that wait for an observation. None does once its source has closed."""
        slots = self.slots.items() if self.source != "closed" else ()
        return [turn for turn, slot in slots if slot.answer == "unverified"]

    def may_be_read_back(self, turn):
        slot = self.slots[turn]
        return slot.left_running and (slot.revision, slot.cause) == ("admitted", "holder_lost")

    def stage(self, turn):
        slot = self.slots[turn]
        if slot.revision in ("cancelled", "superseded"):
            return slot.revision
        return slot.result or {"interrupting": "running", None: "pending"}.get(slot.turn, slot.turn)

    def shown(self, turn):
        slot = self.slots[turn]
        return slot.turn, slot.cause if slot.turn == "failed" else None

    def result_key(self, turn):
        earlier = sum(bool(self.slots[turn[0], number].result) for number in range(1, turn[1]))
        return f"conclusion-{earlier:08}" if earlier else "conclusion"
