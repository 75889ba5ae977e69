"""The public names of `peerturn`."""

from peerturn.handles.claim import Claim
from peerturn.handles.conversation import Conversation
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import (
    DAMAGED,
    Busy,
    Expired,
    GrantRequired,
    IllegalTransition,
    InvalidInput,
    NotFound,
    OperationConflict,
    PeerturnError,
    Pruned,
    QueueFull,
    RecipientUnavailable,
    RequestCancelled,
    RouteMismatch,
    SourceUnavailable,
    StaleRevision,
    StoreError,
    UnsupportedProfile,
    UsageError,
)
from peerturn.machines.lifecycle.discovery import Candidate, Discovery
from peerturn.machines.lifecycle.entry import Lane, Origin
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.states import (
    AnswerState,
    Cause,
    GrantState,
    ResultState,
    RevisionState,
    SourceState,
    TurnState,
)
from peerturn.machines.progress import Action, Blocker, Stage
from peerturn.machines.records import (
    Agenda,
    AgendaItem,
    Cancellation,
    Problem,
    Pruning,
    Receipt,
    Recovery,
    RequestView,
    Result,
    Results,
    Revision,
    TranscriptEntry,
    Turn,
)
from peerturn.machines.status import ConversationStatus, Status, StatusItem
from peerturn.machines.values.answer import Answer
from peerturn.machines.values.brief import Brief, Delegation, InputRef
from peerturn.machines.values.limits import Limits
from peerturn.machines.values.output import Decision
from peerturn.machines.values.parties import Identity, Recipient, RequesterRef, Unavailable
from peerturn.worker.executor import AsyncExecutor, Executor, Interrupted, Occupied, Outage
from peerturn.worker.workers import AsyncWorker, Worker

__all__ = [
    "DAMAGED",
    "Action",
    "Agenda",
    "AgendaItem",
    "Answer",
    "AnswerState",
    "AsyncExecutor",
    "AsyncWorker",
    "Blocker",
    "Brief",
    "Busy",
    "Cancellation",
    "Candidate",
    "Cause",
    "Claim",
    "Conversation",
    "ConversationStatus",
    "Decision",
    "Delegation",
    "Discovery",
    "Event",
    "Executor",
    "Expired",
    "Grant",
    "GrantRequired",
    "GrantState",
    "Identity",
    "IllegalTransition",
    "InputRef",
    "Interrupted",
    "InvalidInput",
    "Lane",
    "Limits",
    "NotFound",
    "Occupied",
    "OperationConflict",
    "Origin",
    "Outage",
    "PeerturnError",
    "Problem",
    "Pruned",
    "Pruning",
    "QueueFull",
    "Receipt",
    "Recipient",
    "RecipientUnavailable",
    "Recovery",
    "RequestCancelled",
    "RequestView",
    "Requester",
    "RequesterRef",
    "Result",
    "ResultState",
    "Results",
    "Revision",
    "RevisionState",
    "RouteMismatch",
    "Runtime",
    "Source",
    "SourceState",
    "SourceUnavailable",
    "Stage",
    "StaleRevision",
    "Status",
    "StatusItem",
    "StoreError",
    "TranscriptEntry",
    "Turn",
    "TurnState",
    "Unavailable",
    "UnsupportedProfile",
    "UsageError",
    "Worker",
]
