"""A conversation, as its owner and its executor use it."""

import threading
from functools import partial

from peerturn.handles.claim import Claim
from peerturn.machines.lifecycle import grants, turns
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.records import Grant, RequestView, Source, TranscriptEntry, Turn
from peerturn.machines.values import keys
from peerturn.machines.values.fields import FLAG, HUMAN_INPUT, ID, KEY, PAGE_SIZE, SECONDS
from peerturn.machines.values.parties import Identity, Recipient, Unavailable, require_identity
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.reads import find, records
from peerturn.reads.wait import Wait
from peerturn.writes import parties
from peerturn.writes import turns as execution
from peerturn.writes.holder import Holder


class Conversation:
    """A handle from `Runtime.connect`. Every property reads the store afresh."""

    def __init__(self, holder: Holder, session_id: str) -> None:
        self._holder = holder
        self._store = holder.store
        self.session_id = session_id

    @property
    def title(self) -> str:
        return self._load().title

    @property
    def identity(self) -> Identity:
        return self._load().identity

    @property
    def connected(self) -> bool:
        return self._load().connected

    @property
    def recipient(self) -> Recipient | None:
        """Its address, or `None` while it cannot receive."""
        known = self._load()
        return None if known.unavailable else known.recipient

    @property
    def unavailable_reason(self) -> Unavailable | None:
        return self._load().unavailable

    def observe(self, identity: Identity) -> None:
        """Records a freshly verified identity. It connects nothing."""
        with self._store.writing:
            parties.observe(self._store, self.session_id, require_identity(identity))

    def disconnect(self) -> None:
        """Its queued Turns wait until it is connected again."""
        with self._store.writing:
            parties.disconnect(self._store, self.session_id)

    def sources(self) -> list[Source]:
        """The open sources that could be allowed, oldest first."""
        with self._store.reading:
            return list(self._store.sources.open().values())

    def allow(self, parent_request_id: str) -> Grant:
        """Lets one source ask this conversation, under the identity that it has now."""
        store = self._store
        with store.writing as now:
            known = find.conversation(store, self.session_id)
            source_id, source = find.source(store, parent_request_id)
            grant, state, _ = store.grants.find(source_id, known.address)
            if move := grants.allow(state, source, known.unavailable):
                if grant is None:
                    grant = store.grants.add(source_id, known.address, move, now)
                else:
                    store.grants.move({grant: move}, now)
            assert grant is not None
            return store.grants.by_id(grant)

    def revoke(self, parent_request_id: str) -> Grant | None:
        """Revokes the source's grants to every identity that this conversation has had.

        It interrupts nothing and erases nothing. Returns the latest grant, if there ever was one.
        """
        store = self._store
        with store.writing as now:
            source_id, _ = find.source(store, parent_request_id)
            given = partial(store.grants.of_source, source_id, self.session_id)
            store.grants.move(grants.revoke(given()), now)
            return next(reversed(given().values()), None)

    def grants(self) -> list[Grant]:
        """Every grant that it was ever given, oldest first."""
        with self._store.reading:
            return self._store.grants.of_conversation(self.session_id)

    def submit(self, text: str, *, key: str) -> Turn:
        """Queues a person's input. The key makes a retry safe, and is unique in the runtime."""
        text, key = HUMAN_INPUT.check("text", text), keys.human_key(key)
        store = self._store
        with store.writing as now:
            if entry := store.entries.by_key(key):
                turns.resubmit(entry, self.session_id, text)
                return records.turn(store, entry)
            find.require_unpruned(store, key)
            find.conversation(store, self.session_id)
            entry = turns.submit(self.session_id, key, text, now)
            store.entries.add(entry, now)
            store.texts.add_message(entry, now)
            return Turn.of(entry)

    def stop(self, turn_key: str, *, force: bool = False) -> Turn:
        """Stops one Turn for good. `force` does not wait for a running Turn's holder to confirm."""
        store = self._store
        with store.writing as now:
            entry = find.turn(store, turn_key, self.session_id)
            turns.stop(entry, force=FLAG.check("force", force), now=now)
            store.entries.save(entry, now)
            return records.turn(store, entry)

    def claim(self, *, wait: float = 0.0, turn_key: str | None = None) -> Claim | None:
        """Starts the next Turn, waiting up to `wait` seconds for one.

        It is `None` when the conversation is idle, busy or disconnected. With `turn_key` it starts
        that Turn if it is next, and otherwise nothing.
        """
        self._check_claim(wait, turn_key)
        if not wait:
            return self._claim(turn_key)
        return Wait(self._store, partial(self._claim, turn_key), wait).result()

    async def claim_async(self, *, wait: float = 0.0, turn_key: str | None = None) -> Claim | None:
        """`claim` for asyncio. Cancelled, it leaves no Turn held."""
        self._check_claim(wait, turn_key)
        handover = _Handover(self._holder, self.session_id, turn_key)
        try:
            return await Wait(self._store, handover.attempt, wait).result_async()
        except BaseException:
            handover.abandon()
            raise

    def requests(self, *, limit: int = 100, before: str | None = None) -> list[RequestView]:
        """A page of requests, newest first. `before` is the previous page's last request id."""
        store = self._store
        with store.reading:
            edge = None if before is None else find.request(store, ID.check("before", before))[0]
            page = store.entries.first_revisions(
                self.session_id, edge, PAGE_SIZE.check("limit", limit)
            )
            queues = records.Queues(store)
            whole = map(store.entries.revisions, page)
            return [records.request(store, each, outputs=True, queues=queues) for each in whole]

    def turns(self, *, limit: int = 100, before: str | None = None) -> list[Turn]:
        """A page of Turns, newest first. `before` is the previous page's last key."""
        with self._store.reading:
            return [records.turn(self._store, entry) for entry in self._turns(limit, before)]

    def transcript(self, *, limit: int = 100, before: str | None = None) -> list[TranscriptEntry]:
        """The latest Turns as the owner sees them, oldest first. `before` is a Turn's key."""
        with self._store.reading:
            page = self._turns(limit, before)
            return [records.transcript_entry(self._store, entry) for entry in reversed(page)]

    def __repr__(self) -> str:
        return f"<Conversation {self.session_id}>"

    def _load(self) -> ConversationRow:
        with self._store.reading:
            return find.conversation(self._store, self.session_id)

    def _turns(self, limit: int, before: str | None) -> list[Entry]:
        edge = (
            None
            if before is None
            else find.turn(self._store, KEY.check("before", before), self.session_id)
        )
        return self._store.entries.turns(self.session_id, edge, PAGE_SIZE.check("limit", limit))

    def _check_claim(self, wait: float, turn_key: str | None) -> None:
        self._store.writing.refuse_inside("claim")
        SECONDS.check("wait", wait)
        if turn_key is not None:
            KEY.check("turn_key", turn_key)

    def _claim(self, turn_key: str | None) -> Claim | None:
        started = self._holder.start_next(self.session_id, turn_key)
        return Claim(self._holder, started) if started else None


class _Handover:
    """Passes a claim from the thread that makes it to a task that may be cancelled meanwhile."""

    def __init__(self, holder: Holder, session_id: str, turn_key: str | None) -> None:
        self._holder = holder
        self._store = holder.store
        self._start = partial(execution.start_next, holder.store, session_id, turn_key)
        self._attempting = threading.Lock()
        self._claim: Claim | None = None
        self._abandoned = False

    def attempt(self) -> Claim | None:
        self._holder.settle()
        with self._attempting:
            with self._store.writing:
                # Checked under the write lock, since getting that is where the time goes.
                started = None if self._abandoned else self._start()
            self._claim = Claim(self._holder, started) if started else None
            return self._claim

    def abandon(self) -> None:
        self._abandoned = True
        threading.Thread(target=self._release, name="peerturn-release").start()

    def _release(self) -> None:
        with self._attempting:
            if self._claim:
                self._claim.__exit__(None, RuntimeError("its task was cancelled first"), None)
