"""Keeping a peer from tools that a thread lacked. Codex does not record a thread's tools."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from peerturn.executors.codex.errors import CodexFailed
from peerturn.executors.codex.files import features_off
from peerturn.executors.codex.protocol import Json

OWN_SETTINGS = "peerturn-own-settings"
"""The `threadSource` of a thread that `peerturn codex` began with settings of its own."""

# A plain `codex` goes through the shared server, whose threads have another source.
_FROM_A_COMMAND_LINE = ("cli", "exec")
# The shared server goes by the name of its first client, which after a restart may be a worker.
_PLAIN_ORIGINATORS = ("codex-tui", "peerturn")
# The thread has its own record of these.
_RECORDED = frozenset(
    {
        "approval_policy",
        "approvals_reviewer",
        "default_permissions",
        "model",
        "model_provider",
        "model_reasoning_effort",
        "sandbox_mode",
        "sandbox_workspace_write",
    }
)


def require_known_tools(thread: Json) -> None:
    """For a closed thread, which Codex would resume with the tools that config.toml gives."""
    if (
        thread["source"] in _FROM_A_COMMAND_LINE
        or thread.get("originator") not in _PLAIN_ORIGINATORS
        or thread.get("threadSource") == OWN_SETTINGS
    ):
        raise CodexFailed(
            "The thread was not begun by a plain `codex`, so tools may have been off, and Codex "
            f"does not record which. Open it with `codex resume {thread['id']}`, or give its "
            "settings with `peerturn work --codex-settings FILE` or CodexExecutor(settings=...)."
        )


def settings_to_resume_with(home: Path, given: Mapping[str, Any] | None) -> Json:
    turned_off = {f"features.{name}": False for name in features_off(home)}
    return turned_off | {key: value for key, value in (given or {}).items() if key not in _RECORDED}
