"""The words of the lifecycle: each machine's states and triggers, and why a Turn can fail."""

from enum import StrEnum
from typing import Literal


class SourceState(StrEnum):
    WAITING = "waiting"
    OPEN = "open"
    CLOSED = "closed"


class GrantState(StrEnum):
    ALLOWED = "allowed"
    REVOKED = "revoked"
    LAPSED = "lapsed"


class RevisionState(StrEnum):
    PENDING = "pending"
    ADMITTED = "admitted"
    DISMISSED = "dismissed"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"


class TurnState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SAVED_OUTPUT = "saved-output"
    INTERRUPTING = "interrupting"
    COMPLETED = "completed"
    PUBLISHED = "published"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"
    FAILED = "failed"


class AnswerState(StrEnum):
    """What has become of the valid output of a Turn that failed."""

    OWED = "owed"
    UNVERIFIED = "unverified"
    WITHHELD = "withheld"
    RECOVERED = "recovered"
    GIVEN_UP = "given-up"


class ResultState(StrEnum):
    PUBLISHED = "published"
    READ = "read"
    CONSUMED = "consumed"


class Cause(StrEnum):
    """Why a Turn failed."""

    SOURCE_UNAVAILABLE = "source_unavailable"
    ROUTE_MISMATCH = "route_mismatch"
    RECIPIENT_UNAVAILABLE = "recipient_unavailable"
    GRANT_REVOKED = "grant_revoked"
    EXPIRED = "expired"
    EXECUTOR_ERROR = "executor_error"
    OUTAGE = "outage"
    TIMED_OUT = "timed_out"
    SHUTDOWN = "shutdown"
    HOLDER_LOST = "holder_lost"
    STOPPED = "stopped"
    INVALID_ANSWER = "invalid_answer"
    UNVERIFIED = "unverified"
    RESULT_WRITE_FAILED = "result_write_failed"


HELD = frozenset({TurnState.RUNNING, TurnState.SAVED_OUTPUT, TurnState.INTERRUPTING})
"""A Turn in one of these states blocks its conversation's queue."""

# fmt: off
SourceTrigger = Literal["answer", "ask", "close"]
GrantTrigger = Literal["revoke", "allow", "lapse"]
RevisionTrigger = Literal["admit", "dismiss", "supersede", "cancel"]
TurnTrigger = Literal[
    "start", "complete", "save_output", "salvage", "publish", "supersede", "interrupt", "cancel",
    "fail",
]
AnswerTrigger = Literal["doubt", "verify", "withhold", "release", "recover", "give_up"]
ResultTrigger = Literal["read", "consume"]

MachineName = Literal["source", "grant", "revision", "turn", "answer", "result"]
AnyTrigger = Literal[
    "create", SourceTrigger, GrantTrigger, RevisionTrigger, TurnTrigger, AnswerTrigger,
    ResultTrigger,
]
# A state equals its name. Listing the names lets a type checker tell a misspelt one.
StateName = Literal[
    "waiting", "open", "closed", "allowed", "revoked", "lapsed", "pending", "admitted", "dismissed",
    "superseded", "cancelled", "queued", "running", "saved-output", "interrupting", "completed",
    "published", "failed", "owed", "unverified", "withheld", "recovered", "given-up", "read",
    "consumed",
]
CauseName = Literal[
    "source_unavailable", "route_mismatch", "recipient_unavailable", "grant_revoked", "expired",
    "executor_error", "outage", "timed_out", "shutdown", "holder_lost", "stopped", "invalid_answer",
    "unverified", "result_write_failed",
]
# fmt: on
