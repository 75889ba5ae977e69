"""An executor for an existing Codex thread. It needs the extra `peerturn[codex]`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from peerturn.executors.codex.errors import CodexFailed, ThreadBusy
    from peerturn.executors.codex.executor import CodexExecutor

__all__ = ["CodexExecutor", "CodexFailed", "ThreadBusy"]


if not TYPE_CHECKING:

    def __getattr__(name):
        """Late, so that `peerturn codex` can find and start Codex before the core is imported."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "executor" if name == "CodexExecutor" else "errors"
        return getattr(import_module(f"{__name__}.{module}"), name)
