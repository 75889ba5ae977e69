"""Who is asking: the requester for a conversation that nobody has registered."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from attrs import frozen

from peerturn.handles.requester import Requester
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import NotFound, SourceUnavailable
from peerturn.machines.values import codec

CODEX, CLAUDE_CODE, SHELL = "codex", "claude-code", "shell"
_VARIABLES = {CODEX: "CODEX_THREAD_ID", CLAUDE_CODE: "CLAUDE_CODE_SESSION_ID"}


class Named(NamedTuple):
    """A requester that was named in options."""

    goal_id: str
    agent_id: str
    goal_instance_id: str | None

    def find(self, runtime: Runtime) -> Requester:
        return runtime.requester(
            self.goal_id, self.agent_id, goal_instance_id=self.goal_instance_id
        )


@frozen(eq=False, repr=False)
class Caller:
    """The conversation that a call comes from. `marks` tell it from every other."""

    agent: str
    marks: tuple[str, ...]
    """Its native thread, where its client names one."""

    @classmethod
    def unknown(cls) -> Self:
        """One that nothing else will ever be taken for."""
        return cls("agent", (secrets.token_hex(),))

    @classmethod
    def of_mcp_call(cls, meta: Mapping[str, object]) -> Self | None:
        if isinstance(thread := meta.get("threadId"), str) and thread:
            return cls(CODEX, (thread,))
        if not (at_start := os.getenv(_VARIABLES[CLAUDE_CODE])):
            return None
        from peerturn.transports import ancestors  # Late, since psutil is slow to import.

        return cls(CLAUDE_CODE, (ancestors.claude_code_session() or at_start,))

    @classmethod
    def of_command(cls) -> Self:
        if in_agent := cls.of_agents_shell():
            return in_agent
        from peerturn.transports import ancestors  # Late, since psutil is slow to import.

        return cls(SHELL, (ancestors.starter() or secrets.token_hex(),))

    @classmethod
    def of_agents_shell(cls) -> Self | None:
        """An agent that another started inherits its variable, so only both tell them apart."""
        found = {agent: mark for agent, name in _VARIABLES.items() if (mark := os.getenv(name))}
        return cls(next(iter(found)), tuple(found.values())) if found else None

    def requester(self, runtime: Runtime, named: Named | None = None) -> Requester:
        """Its own requester or the one named, registered if need be, and linked to it."""
        if named is None:
            goal_id = f"chat-{codec.digest(list(map(ascii, self.marks)))[:16]}"
            return runtime.register(goal_id, self.agent, session_id=self._session(runtime))
        try:
            requester = named.find(runtime)
        except NotFound:
            if named.goal_instance_id:
                raise
            requester = runtime.register(named.goal_id, named.agent_id)
        self.link(runtime, requester)
        return requester

    def link(self, runtime: Runtime, requester: Requester) -> None:
        """Records that the requester speaks from this conversation, if that is connected."""
        if session_id := self._session(runtime):
            with suppress(SourceUnavailable):  # An ended lifetime can only read.
                runtime.register(
                    requester.goal_id,
                    requester.agent_id,
                    goal_instance_id=requester.goal_instance_id,
                    session_id=session_id,
                )

    def _session(self, runtime: Runtime) -> str | None:
        for mark in self.marks:
            for conversation in runtime.conversations(native_thread=mark):
                if conversation.connected:
                    return conversation.session_id
        return None
