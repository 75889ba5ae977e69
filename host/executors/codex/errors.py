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
        super().__init__("The thread is in a turn that did not come through the queue. Let it end.")


class UnknownThread(CodexFailed):
    """Codex has no such thread."""


class PermissionsChanged(CodexFailed):
    """Codex did not resume the thread with the approvals and sandbox that it had."""


class LinkLost(CodexFailed):
    """Codex has exited, or does not reply."""


class Refused(CodexFailed):
    """Codex replied to a call with an error."""
