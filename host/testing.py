"""For a host's own tests: a scripted model, and a conversation that is ready to be asked."""

import json
import secrets
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from peerturn.handles.claim import Claim
from peerturn.handles.conversation import Conversation
from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines.records import Receipt, Turn
from peerturn.machines.values.brief import Brief
from peerturn.machines.values.parties import Identity, Recipient
from peerturn.worker.executor import Executor

__all__ = ["HANG", "Scene", "ScriptedExecutor", "answer", "brief", "identity", "scene"]


def brief(purpose: str = "Review the retry policy", **changes: Any) -> Brief:
    """A valid brief, with any field replaced."""
    plain = Brief(
        purpose=purpose,
        context="The policy changed last week.",
        acceptance=["Names each risk"],
        return_requirement="A decision, with evidence",
    )
    return evolve(plain, **changes)


def identity(native_thread: str = "thread-1", **changes: Any) -> Identity:
    """An identity that can receive, with any field replaced."""
    return evolve(
        Identity("test", "owner", "private", "project", "codex", native_thread), **changes
    )


def answer(
    claim: Claim, text: str = "It holds.", *, decision: str = "adopt", reason: str = "Checked."
) -> str:
    """What a well-behaved model returns: `text` for a person, a valid answer for a peer."""
    if claim.revision is None:
        return text
    binding = {"request_revision": claim.revision, "request_digest": claim.digest}
    return json.dumps({"decision": decision, "reason": reason, "text": text, **binding})


class _Hang:
    def __repr__(self) -> str:
        return "HANG"


HANG = _Hang()
"""A line of script that blocks until the Turn is interrupted."""

Line = str | Exception | _Hang | Callable[[Claim], str]


class ScriptedExecutor(Executor):
    """Plays one line of script for each Turn, and then gives `answer(claim)` for ever.

    A text is returned as the conclusion of a valid answer, an exception is raised, and a function
    is called with the claim to give the raw output.
    """

    def __init__(self, *script: Line) -> None:
        self.script = deque(script)
        self.calls: list[Claim] = []
        """Every claim that reached the model, in order."""
        self.interrupts: list[Claim] = []
        self._changed = threading.Condition()

    def run(self, claim: Claim) -> str:
        with self._changed:
            line = self.script.popleft() if self.script else answer
            self.calls.append(claim)
            self._changed.notify_all()
            if isinstance(line, _Hang):
                self._changed.wait_for(lambda: claim in self.interrupts)
                raise InterruptedError("The scripted model was interrupted.")
        if isinstance(line, Exception):
            raise line
        return answer(claim, line) if isinstance(line, str) else line(claim)

    def interrupt(self, claim: Claim) -> None:
        with self._changed:
            self.interrupts.append(claim)
            self._changed.notify_all()

    def wait_for_calls(self, number: int, *, timeout: float = 10.0) -> None:
        """Blocks until that many Turns have reached the model."""
        with self._changed:
            if not self._changed.wait_for(lambda: len(self.calls) >= number, timeout):
                raise TimeoutError(f"Only {len(self.calls)} of {number} Turns reached the model.")


@frozen
class Scene:
    """A conversation, a requester and the grant between them, with short ways to use them."""

    runtime: Runtime
    conversation: Conversation
    requester: Requester
    parent_request_id: str
    recipient: Recipient

    def ask(self, purpose: str = "Review the retry policy", **changes: Any) -> Receipt:
        sent = brief(purpose, **changes)
        return self.requester.request(self.parent_request_id, self.recipient, self._id("op"), sent)

    def revise(self, basis: Receipt, purpose: str = "Review the new retry policy") -> Receipt:
        return self.requester.revise(
            basis.request_id,
            self._id("revise"),
            expected_revision=basis.revision,
            expected_digest=basis.digest,
            brief=brief(purpose),
            reason="The scope changed",
        )

    def cancel(self, basis: Receipt) -> Receipt:
        return self.requester.cancel(
            basis.request_id,
            self._id("cancel"),
            expected_revision=basis.revision,
            expected_digest=basis.digest,
            reason="No longer needed",
        )

    def say(self, text: str = "How is it going?") -> Turn:
        return self.conversation.submit(text, key=self._id("say"))

    def _id(self, kind: str) -> str:
        return f"{kind}-{secrets.token_hex(6)}"


def scene(
    runtime: Runtime,
    session_id: str = "session-1",
    *,
    title: str = "",
    goal_id: str = "source-goal",
    agent_id: str = "requester",
    parent_request_id: str = "parent-1",
    purpose: str = "Ship the invoice fix",
) -> Scene:
    """Connects a conversation, registers a requester, opens its source and allows it."""
    its_identity = identity(f"thread-of-{session_id}", executor=runtime.executors[0])
    conversation = runtime.connect(session_id, its_identity, title=title)
    requester = runtime.register(goal_id, agent_id)
    requester.open_source(parent_request_id, purpose)
    grant = conversation.allow(parent_request_id)
    return Scene(runtime, conversation, requester, parent_request_id, grant.recipient)
