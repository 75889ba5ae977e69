"""How each conversation's queue stands, read only as far as the rules ask."""

from collections.abc import Iterable
from functools import cached_property

from peerturn.machines import progress
from peerturn.machines.lifecycle import queue
from peerturn.machines.lifecycle.eligibility import Facts
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.guards import Situation
from peerturn.machines.progress import Progress
from peerturn.persistence.readable import ReadableStore
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.persistence.tables.grants import Budget
from peerturn.reads import find


class Line:
    """One conversation's queue at one moment. It lives no longer than its transaction."""

    def __init__(self, store: ReadableStore, known: ConversationRow, now: float) -> None:
        self._store = store
        self.known = known
        self._now = now
        self._for_peers: dict[int, Situation] = {}
        self._budgets: dict[Budget, float | None] = {}
        self.connected = known.connected
        self.pause = store.queues.pause(known.session_id)
        self.paused = self.pause.holds(now)
        self.held = store.queues.held(known.session_id)
        if self.held is None and known.shares_thread:
            self.held = store.queues.held_on_thread(known.address)
        self.holder_lost = self.held is not None and store.holders.is_gone(self.held.holder)
        self._has_erased_run = any(
            run.takes(known.identity, now) and not store.holders.is_gone(run.holder)
            for run in store.queues.erased_runs()
        )
        self._for_a_person = self._situation(human=True)
        if self.paused and queue.is_attended(self._servers):
            self._for_a_person = self._for_a_person._replace(paused=False)

    def situation(self, entry: Entry) -> Situation:
        """What the guards on a queued Turn's start are to know."""
        if not entry.is_peer:
            return self._for_a_person
        if entry.id not in self._for_peers:
            self._for_peers[entry.id] = self._situation(
                facts=self._store.grants.facts(entry, self._now),
                over_budget=self.over_budget_until(entry) is not None,
            )
        return self._for_peers[entry.id]

    def next_of(self, queued: Iterable[Entry]) -> Entry | None:
        if not queue.is_open(self._for_a_person):
            return None
        return queue.next_turn(queued, self.situation, people_first=self.pause.people_first)

    @cached_property
    def head(self) -> Entry | None:
        queued, session_id = self._store.queues.queued, self.known.session_id
        return self.held or self.next_of(queued(session_id)) or next(queued(session_id), None)

    @cached_property
    def served(self) -> bool:
        return not all(map(self._store.holders.is_gone, queue.entitled(self._servers)))

    @property
    def _servers(self) -> list[queue.Server]:
        known = self.known
        return self._store.servers.of_conversation(known.session_id, known.identity.executor)

    @cached_property
    def occupied(self) -> str | None:
        if self._has_erased_run:
            return "A Turn of an erased conversation is still ending on this thread."
        holder, words = self._store.servers.occupied(self.known.session_id) or (None, None)
        return None if holder is None or self._store.holders.is_gone(holder) else words

    def places_taken(self, entry: Entry) -> int:
        queues, session_id, now = self._store.queues, self.known.session_id, self._now
        budgeted = queues.queued_by_source(session_id, now)
        waiting = (each for each in budgeted if self.over_budget_until(each[0]))
        return queue.places_taken(entry, queues.queued_peer_turns(session_id, now), waiting)

    def over_budget_until(self, entry: Entry) -> float | None:
        budget = self._store.grants.budget(entry) if entry.is_peer else None
        if budget and budget not in self._budgets:
            starts = self._store.grants.starts(budget.grant, self._now)
            self._budgets[budget] = queue.over_budget_until(starts, budget.turns_per_hour)
        return self._budgets[budget] if budget else None

    def is_in_cycle(self, entry: Entry) -> bool:
        return is_in_cycle(self._store, entry)

    def _situation(
        self, facts: Facts | None = None, *, human: bool = False, over_budget: bool = False
    ) -> Situation:
        return Situation(
            facts,
            human,
            disconnected=not self.connected,
            thread_taken=self.held is not None or self._has_erased_run,
            paused=self.paused,
            over_budget=over_budget,
        )


class Queues:
    """Works out progress, loading each conversation's queue once for a whole page."""

    def __init__(self, store: ReadableStore) -> None:
        self._store = store
        self._limits = store.settings.limits()
        self._lines: dict[str, Line] = {}
        self.now = store.clock()

    def __getitem__(self, session_id: str) -> Line:
        if session_id not in self._lines:
            known = find.conversation(self._store, session_id)
            self._lines[session_id] = Line(self._store, known, self.now)
        return self._lines[session_id]

    def progress(self, entry: Entry) -> Progress:
        if entry.result_state:
            return progress.of_result(entry)
        if not entry.is_peer or entry.superseded:
            return progress.of_turn(entry, self[entry.session_id])
        facts = self._store.grants.facts(entry, self.now)
        return progress.of_request(entry, facts, self[entry.session_id], self._limits)


def is_in_cycle(store: ReadableStore, entry: Entry) -> bool:
    def held_ahead(queued: Entry) -> Entry | None:
        return Line(store, find.conversation(store, queued.session_id), store.clock()).held

    return queue.is_in_cycle(entry, held_ahead, store.queues.asked_in)
