"""Finding and showing whatever `status` lists: a request, or a person's Turn."""

from collections.abc import Collection

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput, NotFound
from peerturn.machines.status import StatusItem
from peerturn.render.advice import Adviser
from peerturn.render.layout import View
from peerturn.render.request import outcome_view, request_view
from peerturn.render.turn import turn_view
from peerturn.render.words import Words


def find_item(runtime: Runtime, name: str) -> StatusItem:
    """A whole key comes first, since a person may choose one that starts a request's id."""
    try:
        return runtime.item(runtime.turn(name).request_id or name)
    except (NotFound, InvalidInput):
        pass
    try:
        return runtime.item(runtime.resolve("request", name))
    except NotFound as no_request:
        try:
            return runtime.item(runtime.resolve("turn", name))
        except NotFound:
            raise no_request from None


def item_view(
    runtime: Runtime,
    item: StatusItem,
    *,
    lang: str,
    db: str | None = None,
    whole: bool = True,
    omit: Collection[str] = (),
) -> View:
    """Where it stands and what was answered, and if `whole` its brief and timeline too.

    It suggests no command that is named in `omit`.
    """
    [conversation] = runtime.status(item.session_id, limit=1).conversations
    events = runtime.timeline(id_of(item)) if whole else []
    adviser = Adviser(conversation, Words(lang), db, omit)
    if item.request_id is None:
        return turn_view(item, runtime.turn(id_of(item)), events, adviser)
    view = runtime.request(item.request_id)
    return request_view(view, events, adviser) if whole else outcome_view(view, adviser)


def id_of(item: StatusItem) -> str:
    return item.request_id or item.turn_key or ""
