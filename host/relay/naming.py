"""Which conversation a native thread is, and what a new one is called."""

import re
from functools import partial
from hashlib import sha256
from pathlib import PurePath

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import unless_damaged
from peerturn.machines.values.parties import Identity


def conversation_on(
    runtime: Runtime, agent: str, project: str, thread: str
) -> tuple[str, Identity | None]:
    """The thread's conversation and its last identity, or else a name that is free.

    A thread keeps its conversation so that its grants hold. Of several, it is the connected one.
    """
    found = runtime.conversations(native_thread=thread)
    if known := max(found, key=lambda each: each.connected, default=None):
        return known.session_id, unless_damaged(lambda: known.identity, None)
    name = partial(conversation_name, agent, project, thread)
    is_taken = name() in runtime.complete("session", name(), limit=1)
    return name(digits=20) if is_taken else name(), None


def conversation_name(agent: str, project: str, thread: str, digits: int = 6) -> str:
    """Such as `claude-billing-3f9a1c`. A thread gets the same one each time."""
    parts = (agent, PurePath(project).name)
    slugs = (re.sub("[^a-z0-9]+", "-", part.lower())[:24].strip("-") for part in parts)
    return "-".join(filter(None, [*slugs, sha256(thread.encode()).hexdigest()[:digits]]))
