"""The four machines, and how they act on each other.

A grant lets a source ask a recipient. Each version of what it asks is a revision. Admitting a
revision creates its one Turn, and publishing that Turn creates its one result. Influence runs
only that way, grant to revision to Turn to result, and `COUPLINGS` lists all of it. A result is
a machine of its own because it outlives its Turn: a failed Turn stays failed while its recovered
result is read, and a result stays consumable after its revision is superseded.

The tables say which moves exist. `turns`, `requests` and `grants` choose among them.
"""

from enum import StrEnum
from typing import Any

from attrs import frozen

from peerturn.machines.lifecycle.machine import CREATE, StateMachine, Transition


class GrantState(StrEnum):
    ALLOWED = "allowed"
    REVOKED = "revoked"
    LAPSED = "lapsed"


class RevisionState(StrEnum):
    PENDING = "pending"
    ADMITTED = "admitted"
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
    EXECUTOR_ERROR = "executor_error"
    HOLDER_LOST = "holder_lost"
    STOPPED = "stopped"
    INVALID_ANSWER = "invalid_answer"
    RESULT_WRITE_FAILED = "result_write_failed"


G, V, T, R = GrantState, RevisionState, TurnState, ResultState

# fmt: off
GRANT = StateMachine(
    "grant", G.ALLOWED,
    Transition("revoke", (G.ALLOWED,),           G.REVOKED, "the owner's choice"),
    Transition("allow",  (G.REVOKED,),           G.ALLOWED, "the conversation can receive"),
    Transition("lapse",  (G.ALLOWED, G.REVOKED), G.LAPSED,  "the source closed, or its Goal ended"),
)

REVISION = StateMachine(
    "revision", V.PENDING,
    Transition("admit",     (V.PENDING,),            V.ADMITTED,   "eligible, and room to queue"),
    Transition("supersede", (V.PENDING, V.ADMITTED), V.SUPERSEDED, "a correction is stored"),
    Transition("cancel",    (V.PENDING, V.ADMITTED), V.CANCELLED,  "the requester cancels"),
)

TURN = StateMachine(
    "turn", T.QUEUED,
    Transition("start",       (T.QUEUED,),                T.RUNNING,
               "head of an idle queue; eligible if peer"),
    Transition("complete",    (T.RUNNING,),               T.COMPLETED,
               "human Turn"),
    Transition("save_output", (T.RUNNING,),               T.SAVED_OUTPUT,
               "peer Turn"),
    Transition("publish",     (T.SAVED_OUTPUT,),          T.PUBLISHED,
               "eligible, and the answer is valid"),
    Transition("supersede",   (T.QUEUED, T.SAVED_OUTPUT), T.SUPERSEDED,
               "its revision is no longer current"),
    Transition("interrupt",   (T.RUNNING,),               T.INTERRUPTING,
               "cancelled or stopped while the model runs"),
    Transition("cancel",      (T.QUEUED, T.SAVED_OUTPUT, T.INTERRUPTING), T.CANCELLED,
               "request cancelled, or human Turn stopped"),
    Transition("fail",        (T.QUEUED, T.RUNNING, T.SAVED_OUTPUT, T.INTERRUPTING), T.FAILED,
               "with a cause"),
)

RESULT = StateMachine(
    "result", R.PUBLISHED,
    Transition("read",    (R.PUBLISHED,), R.READ,     "by its requester"),
    Transition("consume", (R.READ,),      R.CONSUMED, "by its requester"),
)
# fmt: on

MACHINES: dict[str, StateMachine[Any]] = {m.name: m for m in (GRANT, REVISION, TURN, RESULT)}

HELD = frozenset({T.RUNNING, T.SAVED_OUTPUT, T.INTERRUPTING})
"""A Turn in one of these states blocks its conversation's queue."""


@frozen
class Coupling:
    """`machine` being in, or entering, `state` leads `target` to fire `trigger`."""

    machine: str
    state: str
    target: str
    trigger: str
    when: str


COUPLINGS = (
    Coupling("grant", G.ALLOWED, "revision", CREATE, "a request or a correction"),
    Coupling("grant", G.REVOKED, "turn", "fail", "at start or publication"),
    Coupling("grant", G.LAPSED, "turn", "fail", "at start or publication"),
    Coupling("revision", V.ADMITTED, "turn", CREATE, "its one Turn"),
    Coupling("revision", V.SUPERSEDED, "turn", "supersede", "at once if queued"),
    Coupling("revision", V.CANCELLED, "turn", "cancel", "interrupted first if running"),
    Coupling("turn", T.PUBLISHED, "result", CREATE, "its one result"),
    Coupling("turn", T.FAILED, "result", CREATE, "recovered from valid saved output"),
)

_ALREADY_HAPPENED = frozenset({"save_output", "complete", "interrupt", "cancel", "fail"})


def can_be_vetoed(machine: str, trigger: str) -> bool:
    """Whether a host may refuse a move. One that records what already happened, it may not."""
    return machine != TURN.name or trigger not in _ALREADY_HAPPENED
