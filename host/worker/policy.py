"""A worker's settings, and how far its shutdown has gone."""

import math
import time
from collections.abc import Sequence

from attrs import define, frozen

SHUT_DOWN = "The worker was shut down."


@frozen
class Policy:
    serves: str | None
    sessions: Sequence[str] | None
    concurrency: int
    turn_timeout: float
    grace: float
    exclusive: bool


@define
class Shutdown:
    has_begun: bool = False
    """No Turn starts any more."""
    interrupt_at: float = math.inf
    """When running Turns are no longer waited for."""

    @property
    def interrupts(self) -> bool:
        return time.monotonic() >= self.interrupt_at

    def begin(self, patience: float) -> None:
        self.has_begun = True
        self.interrupt_at = min(self.interrupt_at, time.monotonic() + patience)
