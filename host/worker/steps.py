"""What a script can ask for. It yields each step and is sent the outcome, so it never waits.

That leaves the worker free to call an executor on a thread or a loop, and to put many Turns' writes
in one commit.
"""

from collections.abc import Callable, Generator
from typing import Any, Literal, NamedTuple, TypeVar

from peerturn.handles.claim import Claim
from peerturn.machines.records import Turn

Question = Literal["observe", "observe_again", "read_back"]


class Ask(NamedTuple):
    question: Question
    about: str | Turn
    held: str | None = None
    """The key of the Turn that waits for the answer."""


class Run(NamedTuple):
    claim: Claim


class Write(NamedTuple):
    """Its outcome is sent only once it is committed."""

    perform: Callable[[], Any]
    last: bool = False
    """It ends the Turn, so the next may start in the same commit."""


Step = Ask | Run | Write
Value = TypeVar("Value")
Script = Generator[Step, Any, Value]
