"""Requests at a glance."""

from collections.abc import Iterable

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from peerturn.machines.records import RequestView
from peerturn.render.text import harmless


def status_table(views: Iterable[RequestView], *, lang: str = "en") -> RenderableType:
    """One row for each request, with its Turn and its result apart."""
    table = Table("ID", "Request", "Turn", "Result", box=None)
    for view in views:
        table.add_row(
            view.request_id[:8],
            Text(harmless(view.brief.purpose)),
            view.turn.state if view.turn else "",
            view.result.state if view.result else "",
        )
    return table
