"""Views of peerturn's records, for a terminal or a host's own Rich console."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from peerturn.render.data import to_json as to_json
    from peerturn.render.diagrams import diagram as diagram
    from peerturn.render.grants import consent_panel as consent_panel
    from peerturn.render.grants import grants_table as grants_table
    from peerturn.render.grants import sources_table as sources_table
    from peerturn.render.journal import history_table as history_table
    from peerturn.render.request import outcome_panel as outcome_panel
    from peerturn.render.request import request_panel as request_panel
    from peerturn.render.status import status_panel as status_panel
    from peerturn.render.status import status_table as status_table
    from peerturn.render.text import harmless as harmless
    from peerturn.render.transcript import transcript_panel as transcript_panel
else:
    # Loaded on first use, so that a command pays only for the view that it shows.
    _MODULES = {
        "consent_panel": "grants",
        "diagram": "diagrams",
        "grants_table": "grants",
        "harmless": "text",
        "history_table": "journal",
        "outcome_panel": "request",
        "request_panel": "request",
        "sources_table": "grants",
        "status_panel": "status",
        "status_table": "status",
        "to_json": "data",
        "transcript_panel": "transcript",
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
