"""Every error that peerturn raises. Each has a stable `code` and says what to do next."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

Value = TypeVar("Value")
StandIn = TypeVar("StandIn")

DAMAGED = "[This text does not match its checksum. Run `peerturn verify`.]"
"""Is shown in place of a text that has changed on disk. Anyone can type its words, so use `is`."""


class PeerturnError(Exception):
    """The base of all of peerturn's errors."""

    code: ClassVar[str] = "peerturn_error"

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments than their message, which the default cannot unpickle.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class InvalidInput(PeerturnError):
    """An argument breaks a rule. The message names the field or the limit."""

    code = "invalid_request"


class UsageError(PeerturnError):
    """A call was made where it cannot keep its promise: in a hook, after a fork, after close."""

    code = "usage_error"


class NotFound(PeerturnError):
    """There is no such thing, or it belongs to another requester."""

    code = "not_found"


class Pruned(PeerturnError):
    """The work was pruned, or its conversation erased. Its id is never used again."""

    code = "pruned"


class UnsupportedProfile(PeerturnError):
    """The requester's profile cannot address a conversation."""

    code = "unsupported_profile"


class OperationConflict(PeerturnError):
    """An id was used before for something else."""

    code = "request_operation_conflict"


class RequestCancelled(PeerturnError):
    """The request was cancelled, which is final."""

    code = "request_cancelled"


class StaleRevision(PeerturnError):
    """The revision or digest named is not the request's current one."""

    code = "request_basis_changed"


class Expired(PeerturnError):
    """The revision's deadline has passed."""

    code = "request_expired"


class SourceUnavailable(PeerturnError):
    """The source is closed or someone else's, or its Goal lifetime has ended."""

    code = "source_unavailable"


class RouteMismatch(PeerturnError):
    """The return route saved with the request is missing, or disagrees with it."""

    code = "route_mismatch"


class RecipientUnavailable(PeerturnError):
    """The conversation cannot receive, or is no longer the one that was addressed."""

    code = "recipient_unavailable"


class GrantRequired(PeerturnError):
    """The owner has not allowed this source to ask this recipient."""

    code = "grant_required"


class QueueFull(PeerturnError):
    """The request is stored as `pending`. Retrying the same call admits it once there is room."""

    code = "session_queue_full"

    def __init__(self, request_id: str) -> None:
        super().__init__(
            f"The conversation's queue is full. Request {request_id} is kept as pending: "
            "retry the same operation when a queued Turn has run."
        )
        self.request_id = request_id


class IllegalTransition(PeerturnError):
    """A machine has no such edge from the state that it is in, or a guard on it does not hold."""

    code = "illegal_transition"

    def __init__(
        self, machine: str, state: str, trigger: str, legal: Sequence[str], reason: str = ""
    ) -> None:
        choices = f"Legal there: {', '.join(legal)}." if legal else "That state is final."
        article = "an" if machine[0] in "aeiou" else "a"
        ending = f": {reason}." if reason else f". {choices}"
        super().__init__(f"Cannot {trigger} {article} {machine} that is {state}{ending}")
        self.machine = machine
        self.state = state
        self.trigger = trigger
        self.legal = tuple(legal)


class Busy(PeerturnError):
    """Another writer held the store for too long. Nothing was written, and a retry is safe."""

    code = "busy"


class StoreError(PeerturnError):
    """The store cannot be opened, read or written."""

    code = "store_error"


class Damaged(StoreError):
    """One stored value is not what was written. The rest of the store may be sound."""


def unless_damaged(read: Callable[[], Value], stand_in: StandIn) -> Value | StandIn:
    """For where one damaged text must not hide, or hold up, everything else."""
    try:
        return read()
    except Damaged:
        return stand_in
