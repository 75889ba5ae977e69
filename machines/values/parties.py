"""Who asks and who is asked."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import Annotated, Any, Self

from attrs import frozen

from peerturn.machines.errors import InvalidInput, UnsupportedProfile
from peerturn.machines.values import codec
from peerturn.machines.values.fields import (
    DIGEST,
    FLAG,
    GOAL_ID,
    GOAL_INSTANCE_ID,
    ID,
    Omissible,
    OneOf,
    Pattern,
    Text,
    wrong_type,
)

RECIPIENT_SCHEMA_VERSION = "collaboration_original_conversation_recipient_v0"
PROFILE = "source_session_v1"

NAME = Text(4_096, trim=False)


@frozen(field_transformer=codec.checked, slots=False)
class Identity:
    """What the host verified about a conversation. Any change makes it another recipient."""

    provider: Annotated[str, NAME]
    operator: Annotated[str, NAME]
    audience: Annotated[str, NAME]
    project: Annotated[str, NAME]
    executor: Annotated[str, NAME]
    native_thread: Annotated[str, NAME]
    group: Annotated[bool, FLAG] = False
    goal_id: Annotated[str | None, Omissible(GOAL_ID)] = None

    @property
    def sha256(self) -> str:
        return codec.digest(codec.unstructure(self))


@frozen(field_transformer=codec.checked, slots=False)
class Recipient:
    """The address of one conversation under one exact identity."""

    binding_id: Annotated[str, Pattern("[0-9a-f]{24}", "24 lowercase hex digits")]
    session_id: Annotated[str, ID]
    identity_sha256: Annotated[str, DIGEST]
    schema_version: Annotated[str, OneOf(RECIPIENT_SCHEMA_VERSION)] = RECIPIENT_SCHEMA_VERSION

    @classmethod
    def from_json(cls, value: "Self | Mapping[str, Any]") -> Self:
        """A recipient from its JSON object. A `Recipient` is returned as it is."""
        if isinstance(value, cls):
            return value
        if isinstance(getattr(value, "recipient", None), cls):
            raise InvalidInput(f"recipient is a {type(value).__name__}. Pass its .recipient.")
        return codec.structure(cls, value, "recipient")

    def to_json(self) -> dict[str, Any]:
        return codec.unstructure(self)


@frozen(field_transformer=codec.checked, slots=False)
class RequesterRef:
    """One Agent in one lifetime of one Goal."""

    goal_id: Annotated[str, GOAL_ID]
    goal_instance_id: Annotated[str, GOAL_INSTANCE_ID]
    agent_id: Annotated[str, ID]

    def to_json(self) -> dict[str, Any]:
        goal_ref = {"goal_id": self.goal_id, "goal_instance_id": self.goal_instance_id}
        return {"goal_ref": goal_ref, "agent_id": self.agent_id}


class Unavailable(StrEnum):
    """Why a conversation cannot receive."""

    GROUP = "group_conversation"
    HAS_GOAL = "has_goal"
    UNLISTED_EXECUTOR = "unlisted_executor"
    DISCONNECTED = "disconnected"
    TWIN = "twin"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Unavailable.GROUP: "It is a group conversation. Use a private one.",
    Unavailable.HAS_GOAL: "It has a Goal of its own. Use a conversation without one.",
    Unavailable.UNLISTED_EXECUTOR: "Its executor is not listed. Add it to the runtime's executors.",
    Unavailable.DISCONNECTED: "It is disconnected. Connect it again.",
    Unavailable.TWIN: "Another connected conversation has its native thread. Disconnect one.",
}


def unavailable(
    identity: Identity, *, executors: Collection[str], connected: bool, twin: bool
) -> Unavailable | None:
    """Why a conversation cannot receive. Lasting reasons come before those that pass."""
    if identity.group:
        return Unavailable.GROUP
    if identity.goal_id is not None:
        return Unavailable.HAS_GOAL
    if identity.executor not in executors:
        return Unavailable.UNLISTED_EXECUTOR
    if not connected:
        return Unavailable.DISCONNECTED
    return Unavailable.TWIN if twin else None


def goes_by(name: str, session_id: str, title: str) -> bool:
    """Whether a conversation answers to a name: its id or its title, in any case."""
    return name.strip().casefold() in (session_id.casefold(), title.casefold())


def require_identity(identity: object) -> Identity:
    if not isinstance(identity, Identity):
        raise wrong_type("identity", "an Identity", identity)
    return identity


def require_profile(profile: object) -> None:
    if profile != PROFILE:
        raise UnsupportedProfile(
            f"The profile {profile!a:.60} cannot address a conversation. Register with {PROFILE}."
        )
