"""How requests, revisions, Turns and results are named. Stored data depends on every one."""

from hashlib import sha256

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values import codec
from peerturn.machines.values.fields import KEY
from peerturn.machines.values.parties import Recipient, RequesterRef

PEER_PREFIX = "peer-"
FIRST_REASON = "Original request"


def request_id(requester: RequesterRef, operation_id: str) -> str:
    """The same operation always names the same request, which is what makes a retry safe."""
    return codec.digest(
        [requester.goal_id, requester.goal_instance_id, requester.agent_id, operation_id]
    )


def revision_digest(
    request_id: str, parent_request_id: str, to: Recipient, revision: int, brief: str, reason: str
) -> str:
    """A digest of everything that a revision says. `brief` is its canonical JSON."""
    address = [to.binding_id, to.session_id, to.identity_sha256]
    content = sha256(brief.encode()).hexdigest()
    return codec.digest([request_id, parent_request_id, address, revision, content, reason])


def turn_key(request_id: str, revision: int = 1) -> str:
    return f"{PEER_PREFIX}{request_id}" + (f"-r{revision}" if revision > 1 else "")


def request_of(peer_turn_key: str) -> str:
    return peer_turn_key.removeprefix(PEER_PREFIX).partition("-")[0]


def result_key(earlier_results: int) -> str:
    return f"conclusion-{earlier_results:08d}" if earlier_results else "conclusion"


def human_key(key: object) -> str:
    checked = KEY.check("key", key)
    if checked.startswith(PEER_PREFIX):
        raise InvalidInput(f"key may not start with {PEER_PREFIX!r}, which marks peer Turns.")
    return checked
