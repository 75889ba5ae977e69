"""One request whole. Nothing here is cut short."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from peerturn.machines.records import Event, RequestView, Result, Revision, Turn
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.machines.values.brief import Brief, InputRef
from peerturn.render import advice
from peerturn.render.journal import timeline
from peerturn.render.layout import (
    MEASURE,
    Lines,
    View,
    dim,
    dotted,
    fields,
    hang,
    indent,
    inline,
    passage,
    wrap,
)
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.words import TOLD_BY_DETAIL, Words, moment, requester_name, short


def request_panel(
    view: RequestView,
    *,
    events: Sequence[Event] = (),
    conversation: ConversationStatus | None = None,
    lang: str = "en",
    db: str | None = None,
) -> View:
    """Where it stands, its conclusions, its brief and its revisions. `events` is its timeline."""
    words = Words(lang)

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        inner = width - 2
        yield from _standing(view, conversation, words, width, db)
        for result in reversed(view.results):
            yield from _conclusion(result, words, width)
        yield from _brief(view.brief, words, width)
        revisions = (_revision(each, view, words, inner) for each in view.revisions)
        yield from _section(words("Revisions"), *revisions)
        if cancellation := view.cancellation:
            when = dim(moment(cancellation.requested_at))
            yield from _section(words("Cancellation"), [when], quote(cancellation.reason, inner))
        if events:
            yield from _section(words("Timeline"), timeline(events, words, inner))

    return View(draw)


def outcome_panel(
    view: RequestView,
    *,
    conversation: ConversationStatus | None = None,
    lang: str = "en",
    db: str | None = None,
) -> View:
    """The top of `request_panel`: where the request stands, and its current conclusion."""
    words = Words(lang)

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        yield from _standing(view, conversation, words, width, db)
        if view.result:
            yield from _conclusion(view.result, words, width)

    return View(draw)


def _section(title: Text | str, *parts: Iterable[Text]) -> Lines:
    yield Text()
    yield Text(title, "bold") if isinstance(title, str) else title
    for part in parts:
        yield from indent(part, "  ")


def _standing(
    view: RequestView,
    conversation: ConversationStatus | None,
    words: Words,
    width: int,
    db: str | None,
) -> Lines:
    name = Text(words("Request {id}", id=short(view.request_id)), "bold")
    revision = dim(words("revision {n}", n=view.revision))
    yield from wrap(dotted(name, revision, words.name(view.stage)), width)
    yield from quote(view.brief.purpose, width, "bold")
    yield Text()
    title = inline(conversation.title) if conversation else None
    facts = [
        (words("From"), Text(requester_name(view.requester))),
        (words("Source"), Text(view.parent_request_id)),
        (words("To"), dotted(title, Text(view.recipient.session_id))),
        *_turn(view.turn, words),
        (words("Result"), _result(view.result, words)),
        (words("ID"), dim(view.request_id)),
    ]
    yield from fields(facts, width)
    if view.actions:
        item = StatusItem.of(view)
        yield Text()
        yield from hang(dim("↳ "), advice.explanation(item, words), width)
        for command in advice.commands(item, conversation):
            yield from indent(advice.prompt(command, width - 2, db), "  ")


def _turn(turn: Turn | None, words: Words) -> list[tuple[str, Text]]:
    if turn is None:
        return [(words("Turn"), dim(words("none")))]
    state = dotted(words.name(turn.state), Text(words.cause(turn.cause)) if turn.cause else None)
    facts = [(words("Turn"), state)]
    if turn.detail and turn.cause in TOLD_BY_DETAIL:
        facts.append((words("Detail"), passage(turn.detail)))
    return facts


def _result(result: Result | None, words: Words) -> Text:
    if result is None:
        return dim(words("none"))
    recovered = Text(words("recovered"), "cyan") if result.recovered else None
    return dotted(words.result(result.state, current=result.current), recovered)


def _conclusion(result: Result, words: Words, width: int) -> Lines:
    title = words("Conclusion" if result.current else "Earlier conclusion")
    facts = [
        (words("Decision"), words.name(result.decision)),
        (words("Reason"), passage(result.reason)),
        (words("Result"), _result(result, words)),
        (words("Key"), dotted(dim(result.key), dim(words("revision {n}", n=result.revision)))),
    ]
    return _section(title, quote_markdown(result.text, width - 2), fields(facts, width - 2))


def _brief(brief: Brief, words: Words, width: int) -> Lines:
    inner = width - 2
    yield from _section(words("Context"), wrap(passage(brief.context), inner))
    if brief.constraints:
        yield from _section(words("Constraints"), *_bullets(brief.constraints, inner))
    if brief.inputs:
        yield from _section(words("Inputs"), *(_input(ref, words, inner) for ref in brief.inputs))
    yield from _section(words("Acceptance"), *_bullets(brief.acceptance, inner))
    yield from _section(words("Return requirement"), wrap(passage(brief.return_requirement), inner))


def _bullets(texts: Iterable[str], width: int) -> Iterable[Lines]:
    return (hang(dim("• "), passage(text), width) for text in texts)


def _input(ref: InputRef, words: Words, width: int) -> Lines:
    yield from hang(dim("• "), inline(ref.ref, "cyan"), width)
    yield from hang("  ", passage(ref.description), width)
    if ref.sha256:
        yield from hang(dim("  sha256 "), dim(ref.sha256), width)
    if earlier := ref.delegation:
        relation = f"{words.name(earlier.relation)} {earlier.operation_id} ({earlier.ref})"
        yield from hang("  ", inline(relation, "dim"), width)


def _revision(revision: Revision, view: RequestView, words: Words, width: int) -> Lines:
    number = f"{revision.revision:>{len(str(view.revision))}}  "
    summary = dotted(words.name(revision.stage), dim(moment(revision.created_at)))
    yield from hang(Text(number, "bold"), summary, width)
    reason = passage(revision.reason) if revision.revision > 1 else Text(words("Original request"))
    facts = [(words("Reason"), reason)]
    if revision.revision < view.revision:
        facts.append((words("Purpose"), passage(revision.brief.purpose)))
        facts += _turn(revision.turn, words)
    facts.append((words("Digest"), dim(revision.digest)))
    yield from indent(fields(facts, width - len(number), words("Purpose")), " " * len(number))
