"""The frozen values that the API returns. Times are seconds since the epoch.

They have no slots, without which attrs makes a frozen class, and each instance of it, faster.
"""

from typing import Any

from attrs import evolve, field, frozen

from peerturn.machines.lifecycle.entry import Entry, Origin
from peerturn.machines.lifecycle.states import (
    AnswerState,
    Cause,
    ResultState,
    RevisionState,
    TurnState,
)
from peerturn.machines.progress import Action, Blocker, Stage
from peerturn.machines.values.answer import quotes_nothing
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.output import Decision
from peerturn.machines.values.parties import Recipient, RequesterRef

_PRIVATE_CAUSES = (Cause.EXECUTOR_ERROR, Cause.OUTAGE, Cause.UNVERIFIED, Cause.RESULT_WRITE_FAILED)


@frozen(slots=False)
class Turn:
    key: str
    session_id: str
    origin: Origin
    state: TurnState
    cause: Cause | None
    detail: str | None
    message: str
    """A person's text, or a brief's purpose."""
    output: str | None
    request_id: str | None
    revision: int | None
    queued_at: float
    started_at: float | None
    ended_at: float | None
    data: Any = field(default=None, hash=False)
    """The JSON that came with a person's text."""
    report: Any = field(default=None, hash=False)
    """The executor's JSON about the run."""

    @classmethod
    def of(
        cls, entry: Entry, output: str | None = None, data: Any = None, report: Any = None
    ) -> "Turn":
        assert entry.turn_state is not None
        assert entry.queued_at is not None
        is_peer = entry.is_peer
        return cls(
            entry.key,
            entry.session_id,
            Origin.PEER if is_peer else Origin.HUMAN,
            entry.turn_state,
            entry.cause,
            entry.detail,
            entry.message,
            output,
            entry.request_id if is_peer else None,
            entry.revision if is_peer else None,
            entry.queued_at,
            entry.started_at,
            entry.ended_at,
            data,
            report,
        )

    @classmethod
    def for_requester(cls, entry: Entry) -> "Turn":
        """Without its output, or a detail that could quote the model, the executor or the host."""
        turn = cls.of(entry)
        may_quote = entry.cause is Cause.INVALID_ANSWER and not quotes_nothing(entry.detail or "")
        if may_quote or entry.cause in _PRIVATE_CAUSES:
            return evolve(turn, detail=None)
        return turn


@frozen(slots=False)
class Result:
    request_id: str
    key: str
    revision: int
    current: bool
    """False once its revision is superseded or cancelled."""
    state: ResultState
    decision: Decision
    reason: str
    text: str
    recovered: bool
    """It was published from saved output after its Turn had failed."""
    cursor: str
    recipient: Recipient
    parent_request_id: str
    current_revision: int
    created_at: float
    _canonical_brief: str = field(repr=False)

    @property
    def brief(self) -> Brief:
        """The brief that it answers."""
        return Brief.from_canonical(self._canonical_brief)


class Results(list[Result]):
    """A page of results."""

    damaged: tuple[str, ...] = ()
    """The ids of the requests whose results it passed over, since their texts are damaged."""


@frozen(slots=False)
class Receipt:
    """Where a request's current revision stood when an operation returned."""

    request_id: str
    revision: int
    digest: str
    stage: Stage
    turn_key: str | None
    replayed: bool
    turn_state: TurnState | None
    recovered_result_key: str | None
    stopped_turn: Turn | None
    """The Turn that this call, a cancel, stopped."""


@frozen(slots=False)
class Revision:
    revision: int
    digest: str
    state: RevisionState
    stage: Stage
    operation_id: str
    reason: str
    brief: Brief
    created_at: float
    turn: Turn | None
    result: Result | None


@frozen(slots=False)
class Cancellation:
    operation_id: str
    reason: str
    requested_at: float


@frozen(slots=False)
class RequestView:
    """A request whole. `revision`, `brief`, `stage`, `turn` and `result` are the current ones."""

    request_id: str
    requester: RequesterRef
    recipient: Recipient
    parent_request_id: str
    revision: int
    digest: str
    brief: Brief
    stage: Stage
    turn: Turn | None
    result: Result | None
    revisions: tuple[Revision, ...]
    results: tuple[Result, ...]
    cancellation: Cancellation | None
    created_at: float
    blocked_by: Blocker | None
    next_step: str | None
    actions: tuple[Action, ...]
    """`next_step` as data."""
    turn_ahead: str | None
    """The key of the Turn at the head of the queue, while this request waits behind it."""
    blocked_detail: str | None = None
    """The executor's own words about what blocks it. A requester is not shown them."""
    blocked_until: float | None = None
    answer_state: AnswerState | None = None
    expires_at: float | None = None
    dismissed: bool = False


@frozen(slots=False)
class TranscriptEntry:
    """One Turn as the conversation's owner sees it."""

    turn_key: str
    origin: Origin
    label: str
    """`Owner` or `Collaborator`."""
    message: str
    reply: str | None
    """An ended human Turn's output, whole or as far as it got, or a published conclusion."""
    decision: Decision | None
    state: TurnState
    at: float
    requester: RequesterRef | None = None
    cause: Cause | None = None
    detail: str | None = None
    data: Any = field(default=None, hash=False)


@frozen(slots=False)
class AgendaItem:
    request_id: str
    recipient: Recipient
    purpose: str
    request_revision: int
    corrected: bool
    stage: Stage
    step: str
    """`consume_peer_result`, `await_peer_result`, `retry_peer_request`, `revise_peer_request`
    or `replace_damaged_result`."""
    result_key: str | None
    next_step: str | None


@frozen(slots=False)
class Agenda:
    items: tuple[AgendaItem, ...]
    omitted_count: int
    scan_complete: bool
    unavailable_count: int


@frozen(slots=False)
class Recovery:
    """What `Runtime.recover` did. It is false when it found nothing to do."""

    settled: tuple[Turn, ...] = ()
    """Turns whose holder was gone or whose deadline had passed, as it left them."""
    published: tuple[Result, ...] = ()
    """Results made from saved output."""
    errors: tuple[str, ...] = ()
    """What could not be done this time. The next call tries again."""

    def __bool__(self) -> bool:
        return bool(self.settled or self.published or self.errors)


@frozen(slots=False)
class Problem:
    """Something that `Runtime.verify` found wrong."""

    subject: str
    """A Turn's key, a source's or a grant's id, a session id, `journal` or `store`."""
    message: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.message}"


@frozen(slots=False)
class Pruning:
    """What `Runtime.prune` deleted, or in a dry run would have."""

    requests: int
    human_turns: int
