"""What a host implements so that a worker can run its model."""

from abc import ABC, abstractmethod

from peerturn.handles.claim import Claim
from peerturn.machines.values.parties import Identity


class Occupied(Exception):
    """For `observe` to raise while someone else is using the thread. Every Turn stays queued."""


class Executor(ABC):
    """Runs Turns. Its methods are called from several threads, one `run` per conversation."""

    serves: str | None = None
    """The `Identity.executor` of the conversations that it runs, or `None` for all of them."""

    @abstractmethod
    def run(self, claim: Claim) -> str:
        """Gives `claim.model_input` to the model, and returns its text. Raising fails the Turn."""

    def interrupt(self, claim: Claim) -> None:
        """Makes `run` return or raise soon. It is called once, from another thread.

        It can come while `run` is still setting up. So once there is something to interrupt,
        `run` should check `claim.should_stop()`.
        """
        return

    def observe(self, session_id: str) -> Identity | None:
        """The conversation's identity as the executor sees it now, or `None` if it cannot tell."""
        return None


class AsyncExecutor(ABC):
    """`Executor` for asyncio. Its methods run on the loop that the worker was started from."""

    serves: str | None = None
    """The `Identity.executor` of the conversations that it runs, or `None` for all of them."""

    @abstractmethod
    async def run(self, claim: Claim) -> str:
        """Gives `claim.model_input` to the model, and returns its text. Raising fails the Turn."""

    async def interrupt(self, claim: Claim) -> None:
        """Makes `run` return or raise soon. Unless this is overridden, its task is cancelled."""
        return

    async def observe(self, session_id: str) -> Identity | None:
        """The conversation's identity as the executor sees it now, or `None` if it cannot tell."""
        return None
