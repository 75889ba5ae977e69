"""A conversation, as its owner and its executor use it."""

from functools import partial

from peerturn.handles.asynchronous import asynchronous, in_thread
from peerturn.handles.claim import Claim
from peerturn.handles.handover import Handover
from peerturn.handles.listing import Listing
from peerturn.machines.lifecycle.entry import Entry
from peerturn.machines.lifecycle.queue import Pause
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.records import RequestView, Result, TranscriptEntry, Turn
from peerturn.machines.values import keys
from peerturn.machines.values.data import INPUT_DATA
from peerturn.machines.values.fields import (
    FLAG,
    HUMAN_INPUT,
    ID,
    KEY,
    PAGE_SIZE,
    SECONDS,
    TEXT_BESIDE_DATA,
    TURNS_PER_HOUR,
)
from peerturn.machines.values.parties import Identity, Recipient, Unavailable, require_identity
from peerturn.persistence.tables.conversations import ConversationRow
from peerturn.reads import find, records
from peerturn.reads.queues import Queues
from peerturn.reads.wait import Wait
from peerturn.upkeep.erase import erase
from peerturn.writes import conversations, owner, sources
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
        return self._load().true_identity()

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
        """Records a freshly verified identity, which verifies its answers. It connects nothing."""
        with self._store.writing as now:
            owner.observe(self._store, self.session_id, require_identity(identity), now)

    def disconnect(self) -> None:
        """Its queued Turns wait until it is connected again."""
        with self._store.writing:
            conversations.disconnect(self._store, self.session_id)

    def sources(
        self,
        *,
        waiting: bool = False,
        newest_first: bool = False,
        limit: int | None = None,
        after: str | None = None,
    ) -> list[Source]:
        """The open sources that could be allowed, oldest first. `after` is the last one's id.

        With `waiting`, only those that want a grant and have not named another conversation.
        """
        return Listing(self._store).sources(
            self.session_id, waiting=waiting, newest_first=newest_first, limit=limit, after=after
        )

    def allow(self, parent_request_id: str, *, turns_per_hour: int | None = None) -> Grant:
        """Lets one source ask this conversation, under the identity that it has now.

        Past `turns_per_hour` its Turns wait. Allowing it again sets the budget anew.
        """
        TURNS_PER_HOUR.check("turns_per_hour", turns_per_hour)
        with self._store.writing as now:
            return sources.allow(
                self._store, self.session_id, parent_request_id, turns_per_hour, now
            )

    def revoke(self, parent_request_id: str) -> Grant | None:
        """Revokes the source's grants to every identity that this conversation has had.

        Its queued Turns fail, and a running one's answer is withheld. Allowing it again undoes
        neither. Returns the latest grant, if there ever was one.
        """
        with self._store.writing as now:
            return sources.revoke(self._store, self.session_id, parent_request_id, now)

    def grants(self) -> list[Grant]:
        """Every grant that it was ever given, oldest first."""
        with self._store.reading:
            return self._store.grants.of_conversation(self.session_id, self._store.clock())

    def submit(self, text: str, *, key: str, data: object = None) -> Turn:
        """Queues a person's input. The key makes a retry safe, and is unique in the runtime.

        `data` is any JSON that goes with it, such as attachments. With it the text may be empty.
        """
        text = (HUMAN_INPUT if data is None else TEXT_BESIDE_DATA).check("text", text)
        key, encoded = keys.human_key(key), INPUT_DATA.encode("data", data)
        with self._store.writing as now:
            return owner.submit(self._store, self.session_id, key, text, encoded, now)

    def stop(self, turn_key: str, *, force: bool = False) -> Turn:
        """Stops one Turn for good. `force` does not wait for a running Turn's holder to confirm."""
        store = self._store
        with store.writing as now:
            entry = find.turn(store, turn_key, self.session_id)
            owner.stop(store, entry, now, force=FLAG.check("force", force))
            return records.shown_turn(store, entry)

    def release(self, request_id: str) -> Result:
        """Publishes an answer that a revoke withheld. Its source needs a grant again."""
        store = self._store
        with store.writing as now:
            entry = find.request(store, request_id, session_id=self.session_id)[-1]
            owner.release(store, entry, now)
            return records.result(store, entry)

    def dismiss(self, request_id: str) -> RequestView:
        """Takes a failed request off the top of `status`. Its requester can still revise it."""
        store = self._store
        with store.writing as now:
            entries = find.request(store, request_id, session_id=self.session_id)
            owner.dismiss(store, entries[-1], now)
            return records.shown_request(store, entries, Queues(store))

    def resume(self) -> None:
        """Ends the pause that an outage began."""
        with self._store.writing:
            find.conversation(self._store, self.session_id)
            self._store.queues.change_pause(self.session_id, Pause.resumed)

    def erase(self) -> None:
        """Stops its Turns, and removes its title, identity and texts from the store's files."""
        erase(self._store, self.session_id)

    def claim(self, *, wait: float = 0.0, turn_key: str | None = None) -> Claim | None:
        """Starts the next Turn, waiting up to `wait` seconds for one.

        It is `None` when the conversation is idle, busy, paused or disconnected. With `turn_key`
        it starts that Turn if it is next, and otherwise nothing.
        """
        self._check_claim(wait, turn_key)
        if not wait:
            return self._claim(turn_key)
        return Wait(self._store, partial(self._claim, turn_key), wait, [self.session_id]).result()

    async def claim_async(self, *, wait: float = 0.0, turn_key: str | None = None) -> Claim | None:
        """`claim` for asyncio. Cancelled, it leaves no Turn held."""
        self._check_claim(wait, turn_key)
        handover = Handover(self._holder, partial(self._claim, turn_key))
        return await handover.within(wait, self.session_id)

    def requests(self, *, limit: int = 100, before: str | None = None) -> list[RequestView]:
        """A page of requests, newest first. `before` is the previous page's last request id."""
        store = self._store
        with store.reading:
            edge = None if before is None else find.request(store, ID.check("before", before))[0]
            page = store.entries.first_revisions(
                self.session_id, edge, PAGE_SIZE.check("limit", limit)
            )
            queues = Queues(store)
            whole = map(store.entries.revisions, page)
            return [records.shown_request(store, each, queues) for each in whole]

    def turns(self, *, limit: int = 100, before: str | None = None) -> list[Turn]:
        """A page of Turns, newest first. `before` is the previous page's last key."""
        with self._store.reading:
            return [records.shown_turn(self._store, entry) for entry in self._turns(limit, before)]

    def transcript(self, *, limit: int = 100, before: str | None = None) -> list[TranscriptEntry]:
        """The latest Turns as the owner sees them, oldest first. `before` is a Turn's key."""
        with self._store.reading:
            page = self._turns(limit, before)
            return [records.transcript_entry(self._store, entry) for entry in reversed(page)]

    def transcript_entry(self, turn_key: str) -> TranscriptEntry:
        store = self._store
        with store.reading:
            return records.transcript_entry(store, find.turn(store, turn_key, self.session_id))

    observe_async = asynchronous(observe)
    disconnect_async = asynchronous(disconnect)
    allow_async = asynchronous(allow)
    revoke_async = asynchronous(revoke)
    submit_async = asynchronous(submit)
    stop_async = asynchronous(stop)
    release_async = asynchronous(release)
    dismiss_async = asynchronous(dismiss)
    resume_async = asynchronous(resume)
    erase_async = in_thread(erase)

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
