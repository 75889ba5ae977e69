"""What can go wrong with Codex, besides an `Outage`."""

from peerturn.machines.errors import PeerturnError
from peerturn.worker.executor import Occupied


class CodexFailed(PeerturnError):
    """Codex gave no answer."""


class ThreadBusy(CodexFailed, Occupied):
    """Someone else is using the thread, or its owner must see to it. Nothing was sent to it."""


class InATurn(ThreadBusy):
    """The thread is ours to use once its present turn has ended."""

    def __init__(self) -> None:
        super().__init__("The thread is in another turn. The queue goes on when that ends.")


class UnknownThread(CodexFailed):
    """Codex has no such thread."""


class PermissionsChanged(CodexFailed):
    """Codex did not resume the thread with the approvals and sandbox that it had."""


class LinkLost(CodexFailed):
    """Codex has exited, or does not reply."""


class ServerStopping(ThreadBusy):
    """The shared server is going away, and another may be about to take its place."""

    def __init__(self) -> None:
        super().__init__("Codex's shared server has stopped, or is restarting.")


class Refused(CodexFailed):
    """Codex replied to a call with an error."""
