"""A worker's settings."""

from collections.abc import Sequence

from attrs import frozen


@frozen
class Policy:
    serves: str | None
    sessions: Sequence[str] | None
    concurrency: int
    turn_timeout: float
    grace: float
    exclusive: bool

    def why_stopped(self, *, timed_out: bool) -> str:
        if timed_out:
            return f"It timed out after {self.turn_timeout:g} seconds."
        return "The worker was shut down."
