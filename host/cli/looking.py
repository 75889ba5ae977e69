"""Finding and showing whatever `status` lists: a request, or a person's Turn."""

from peerturn import render
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput, NotFound
from peerturn.machines.status import StatusItem
from peerturn.render.layout import View
from peerturn.render.turn import turn_panel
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
    runtime: Runtime, item: StatusItem, *, lang: str, db: str | None = None, whole: bool = True
) -> View:
    """Where it stands and what was answered, and if `whole` its brief and timeline too."""
    [conversation] = runtime.status(item.session_id, limit=1).conversations
    events = runtime.timeline(id_of(item)) if whole else []
    if item.request_id is None:
        turn = runtime.turn(id_of(item))
        return turn_panel(item, turn, events, conversation, Words(lang), db)
    view = runtime.request(item.request_id)
    if whole:
        return render.request_panel(
            view, events=events, conversation=conversation, lang=lang, db=db
        )
    return render.outcome_panel(view, conversation=conversation, lang=lang, db=db)


def id_of(item: StatusItem) -> str:
    return item.request_id or item.turn_key or ""
