"""What a host implements so that a worker can run its model."""

from abc import ABC, abstractmethod

from peerturn.handles.claim import Claim
from peerturn.machines.records import Turn
from peerturn.machines.values.fields import SECONDS, Omissible, wrong_type
from peerturn.machines.values.parties import Identity


class Occupied(Exception):
    """For `observe` or `read_back` to raise while the thread is in use. Every Turn stays queued."""


class Outage(Exception):
    """For `run` to raise when no Turn could succeed just now: the provider is down, say.

    This Turn fails, and the rest stay queued for `retry_after` seconds, or a growing back-off.
    """

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        if not isinstance(reason, str):
            raise wrong_type("reason", "text", reason)
        super().__init__(reason)
        self.reason = reason
        self.retry_after = Omissible(SECONDS).check("retry_after", retry_after)


class Interrupted(Exception):
    """For an interrupted `run` to raise. A person keeps `partial_reply` in their transcript."""

    def __init__(self, partial_reply: str = "") -> None:
        if not isinstance(partial_reply, str):
            raise wrong_type("partial_reply", "text", partial_reply)
        super().__init__("The model was interrupted.")
        self.partial_reply = partial_reply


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
        """The conversation's identity before a Turn starts, or `None` if it cannot tell."""
        return None

    def observe_again(self, session_id: str) -> Identity | None:
        """The conversation's identity before an answer is published. By default, `observe`."""
        return self.observe(session_id)

    def read_back(self, turn: Turn) -> str | None:
        """The answer that the agent went on to finish after the Turn's holder was lost, if any.

        `turn.report` is what `run` reported. Raise `Occupied` while the agent is still at it.
        """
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
        """The conversation's identity before a Turn starts, or `None` if it cannot tell."""
        return None

    async def observe_again(self, session_id: str) -> Identity | None:
        """The conversation's identity before an answer is published. By default, `observe`."""
        return await self.observe(session_id)

    async def read_back(self, turn: Turn) -> str | None:
        """The answer that the agent went on to finish after the Turn's holder was lost, if any.

        `turn.report` is what `run` reported. Raise `Occupied` while the agent is still at it.
        """
        return None
