"""One request whole. Nothing here is cut short."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle.events import Event
from peerturn.machines.records import RequestView, Result, Revision
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.machines.values.answer import Answer
from peerturn.machines.values.brief import Brief, InputRef
from peerturn.render.advice import Adviser
from peerturn.render.journal import timeline
from peerturn.render.layout import (
    MEASURE,
    Lines,
    View,
    clip,
    dim,
    dotted,
    fields,
    hang,
    indent,
    inline,
    passage,
    section,
    wrap,
)
from peerturn.render.quotes import quote, quote_markdown
from peerturn.render.turn import attachments, turn_facts
from peerturn.render.words import Words, moment, requester_name, short


def request_panel(
    view: RequestView,
    *,
    events: Sequence[Event] = (),
    conversation: ConversationStatus | None = None,
    lang: str = "en",
    db: str | None = None,
) -> View:
    """Where it stands, its conclusions, its brief and its revisions. `events` is its timeline."""
    return request_view(view, events, Adviser(conversation, Words(lang), db))


def outcome_panel(
    view: RequestView,
    *,
    conversation: ConversationStatus | None = None,
    lang: str = "en",
    db: str | None = None,
) -> View:
    """The top of `request_panel`: where the request stands, and its current conclusion."""
    return outcome_view(view, Adviser(conversation, Words(lang), db))


def request_view(view: RequestView, events: Sequence[Event], adviser: Adviser) -> View:
    words = adviser.words

    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        inner = width - 2
        yield from _standing(view, adviser, width)
        yield from _unpublished(view, words, width)
        for result in reversed(view.results):
            yield from _conclusion(result, words, width)
        yield from _brief(view.brief, words, width)
        revisions = (_revision(each, view, words, inner) for each in view.revisions)
        yield from section(words("Revisions"), *revisions)
        if cancellation := view.cancellation:
            when = dim(moment(cancellation.requested_at))
            yield from section(words("Cancellation"), [when], quote(cancellation.reason, inner))
        if view.turn:
            yield from attachments(view.turn, words, width)
        yield from section(words("ID"), wrap(dim(view.request_id), inner))
        if events:
            yield from section(words("Timeline"), timeline(events, words, inner))

    return View(draw)


def outcome_view(view: RequestView, adviser: Adviser) -> View:
    def draw(width: int) -> Lines:
        width = min(width, MEASURE)
        yield from _standing(view, adviser, width)
        yield from _unpublished(view, adviser.words, width)
        if view.result:
            yield from _conclusion(view.result, adviser.words, width)

    return View(draw)


def withheld_view(view: RequestView, words: Words) -> View:
    """What would be released, and to whom."""

    def draw(width: int) -> Lines:
        yield from clip(inline(view.brief.purpose, "bold"), width, 2)
        yield from wrap(dim(requester_name(view.requester)), width)
        yield from _unpublished(view, words, width)

    return View(draw)


def _standing(view: RequestView, adviser: Adviser, width: int) -> Lines:
    words = adviser.words
    name = Text(words("Request {id}", id=short(view.request_id)), "bold")
    revision = dim(words("revision {n}", n=view.revision))
    yield from wrap(dotted(name, revision, words.name(view.stage)), width)
    yield from quote(view.brief.purpose, width, "bold")
    yield Text()
    kept = None if view.result else view.answer_state
    facts = [
        (words("From"), Text(requester_name(view.requester))),
        (words("Source"), Text(view.parent_request_id)),
        (words("To"), adviser.address(view.recipient.session_id)),
        *turn_facts(view.turn, words),
        (words("Result"), words.answer(kept) if kept else _result(view.result, words)),
    ]
    yield from fields(facts, width)
    yield from adviser.next_steps(StatusItem.of(view), width)


def _unpublished(view: RequestView, words: Words, width: int) -> Lines:
    """What the model wrote that is no result. A requester's view has none of it."""
    if view.result or not (view.turn and view.turn.output):
        return
    try:
        answer = Answer.parse(view.turn.output, revision=view.revision, digest=view.digest)
    except InvalidInput:
        yield from section(words("What the model wrote"), quote(view.turn.output, width - 2))
        return
    facts = [
        (words("Decision"), words.name(answer.decision)),
        (words("Reason"), passage(answer.reason)),
    ]
    title = words("Answer, not published")
    yield from section(title, quote_markdown(answer.text, width - 2), fields(facts, width - 2))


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
    return section(title, quote_markdown(result.text, width - 2), fields(facts, width - 2))


def _brief(brief: Brief, words: Words, width: int) -> Lines:
    inner = width - 2
    yield from section(words("Context"), wrap(passage(brief.context), inner))
    if brief.constraints:
        yield from section(words("Constraints"), *_bullets(brief.constraints, inner))
    if brief.inputs:
        yield from section(words("Inputs"), *(_input(ref, words, inner) for ref in brief.inputs))
    yield from section(words("Acceptance"), *_bullets(brief.acceptance, inner))
    yield from section(words("Return requirement"), wrap(passage(brief.return_requirement), inner))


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
        facts += turn_facts(revision.turn, words)
    facts.append((words("Digest"), dim(revision.digest)))
    yield from indent(fields(facts, width - len(number), words("Purpose")), " " * len(number))
