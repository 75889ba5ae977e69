"""Views of peerturn's records, for a terminal or a host's own Rich console."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from peerturn.render.status import status_table as status_table
    from peerturn.render.text import harmless as harmless
else:
    # Loaded on first use, so that a command pays only for the view that it shows.
    _MODULES = {"harmless": "text", "status_table": "status"}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
