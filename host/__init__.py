"""Let one agent hand work to a conversation that a person already has open.

Start with `Runtime`. The rules alone are in `peerturn.machines`, and views in `peerturn.render`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from peerturn._api import *  # noqa: F403
else:
    # Loaded on first use, so that importing `peerturn.machines` does not bring in SQLite.
    def __getattr__(name):
        if name == "__all__" or name[0].isupper():
            api = import_module("peerturn._api")
            if hasattr(api, name):
                return getattr(api, name)
        raise AttributeError(f"module 'peerturn' has no attribute {name!r}")

    def __dir__():
        return __getattr__("__all__")
