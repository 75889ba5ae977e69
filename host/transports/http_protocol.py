"""What the HTTP client and server agree on: the path, the body, and the failures of their own."""

from hmac import compare_digest
from typing import Annotated, Any

from attrs import frozen

from peerturn.machines.errors import InvalidInput, PeerturnError
from peerturn.machines.values import codec
from peerturn.machines.values.codec import Nested, checked
from peerturn.machines.values.fields import GOAL_ID, GOAL_INSTANCE_ID, ID, Text, require_object
from peerturn.machines.values.parties import RequesterRef
from peerturn.transports import parameters
from peerturn.transports.parameters import MAX_PARAMETERS_BYTES, OPERATION, SUPPLIED_KEYS

PATH = "/api/chat/collaboration"
MEDIA_TYPE = "application/json"
REPLY_HEADER = "Peerturn-Reply"  # Many a service on a mistyped port would answer {"ok": true}.
MAX_BODY_BYTES = MAX_PARAMETERS_BYTES + 1_000  # With room for the supplied keys.

_RUNTIME_ID = Text(4_096, trim=False)


class RuntimeMismatch(PeerturnError):
    """The host serves another store than the caller's."""

    code = "runtime_mismatch"


class Forbidden(PeerturnError):
    """The call comes from a browser or another machine, or is addressed to another host."""

    code = "forbidden"


class InternalError(PeerturnError):
    """The host's own code raised, in a hook for one."""

    code = "internal_error"


class HostUnavailable(PeerturnError):
    """No peerturn host answers at the URL."""

    code = "host_unavailable"


class ReplyLost(PeerturnError):
    """The operation was sent, and may or may not have been done."""

    code = "reply_lost"


@frozen(field_transformer=checked)
class _GoalRef:
    goal_id: Annotated[str, GOAL_ID]
    goal_instance_id: Annotated[str, GOAL_INSTANCE_ID]


@frozen(field_transformer=checked)
class _Requester:
    goal_ref: Annotated[_GoalRef, Nested(_GoalRef)]
    agent_id: Annotated[str, ID]


def pack(runtime_id: str, requester: RequesterRef, operation: str, given: object) -> bytes:
    mapping = parameters.require_sendable(given)
    body = {"operation": operation, **parameters.caller(runtime_id, requester), **mapping}
    # A lone surrogate travels as its JSON escape, for the host to refuse by the field's name.
    return codec.dumps(body).encode(errors="backslashreplace")


def unpack(runtime_id: str, body: bytes) -> tuple[RequesterRef, str, dict[str, Any]]:
    """A body's requester, operation and parameters, provided that it names this runtime."""
    given = dict(require_object("The body", parameters.decode(body, "The body")))
    if missing := [key for key in SUPPLIED_KEYS if key not in given]:
        raise InvalidInput(
            f"The body is missing {', '.join(missing)}. Add the operation, and the keys of "
            "the caller that `peerturn manager-inbox whoami` prints."
        )
    operation, requester, named = (given.pop(key) for key in SUPPLIED_KEYS)
    named = _RUNTIME_ID.check("coordination_runtime_root", named)
    if not compare_digest(named.encode(), runtime_id.encode()):
        raise RuntimeMismatch(
            "This host serves another runtime. Use the store that it serves, or another chat_url."
        )
    who = codec.structure(_Requester, requester, "requester")
    ref = RequesterRef(who.goal_ref.goal_id, who.goal_ref.goal_instance_id, who.agent_id)
    return ref, OPERATION.check("operation", operation), given
