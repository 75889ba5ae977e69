"""What a wire format implements for each session that the person has open."""

import getpass
from abc import ABC, abstractmethod

from peerturn.handles.claim import Claim
from peerturn.handles.runtime import Runtime
from peerturn.machines.values.parties import Identity
from peerturn.relay.asked import Asked


class Native(ABC):
    """One thread of the agent's, and the screen that shows it. Turns come one at a time.

    A turn that was cut short, by whomever, raises `Interrupted` with the reply so far. One that
    met a provider's error raises `Outage`.
    """

    agent: str
    """The agent's short name, which begins the conversation's."""
    project: str
    thread: str

    @abstractmethod
    async def identify(self, runtime: Runtime, known: Identity | None) -> Identity:
        """Its identity now. `known` is the one that the store has, if it has one."""

    @abstractmethod
    async def ask(self, claim: Claim, asked: Asked) -> str:
        """Shows `asked.label`, runs a peer's Turn, and returns the answer without showing it."""

    @abstractmethod
    async def conclude(self, words: str) -> None:
        """Shows how a peer's Turn ended. It follows each `ask`, before any other turn begins."""

    @abstractmethod
    async def say(self, text: str) -> str:
        """Shows and runs a message that the owner queued elsewhere, and returns the reply."""

    @abstractmethod
    async def interrupt(self) -> None:
        """Makes the turn that is running end soon."""

    @abstractmethod
    def notify(self, words: str) -> None:
        """Shows the person plain text, and perhaps under it an indented command."""


def login_name() -> str:
    """The operator of a conversation that a person opens."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "owner"
