"""Who may ask: sources, and the grants given to them."""

from collections.abc import Iterable, Mapping

from rich.text import Text

from peerturn.machines.errors import DAMAGED
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.states import GrantState
from peerturn.machines.lifecycle.tables import GRANT
from peerturn.render import advice
from peerturn.render.advice import Command, suggestion
from peerturn.render.layout import (
    Lines,
    View,
    clip,
    dim,
    dotted,
    fields,
    hang,
    indent,
    inline,
    wrap,
)
from peerturn.render.quotes import quote
from peerturn.render.words import STYLES, Words, moment, requester_name

_MARKS = {GrantState.ALLOWED: "✓ ", GrantState.REVOKED: "✗ ", GrantState.LAPSED: "- "}
_MARGIN = "  "


def grants_table(grants: Iterable[Grant], *, lang: str = "en", db: str | None = None) -> View:
    """Each grant with its source's purpose, and the command that reverses it."""
    words, given = Words(lang), list(grants)

    def draw(width: int) -> Lines:
        yield Text(words("Grants"), "bold")
        for grant in given:
            session_id = grant.recipient.session_id
            name = Text.assemble((grant.parent_request_id, "bold"), dim(" → "), session_id)
            yield Text()
            yield from hang(mark(grant), dotted(name, standing(grant, words)), width)
            about = _about(grant, dim(requester_name(grant.requester)), width - 2)
            yield from indent(about, _MARGIN)
            yield from _choice(grant, session_id, grant, words, width, db)
        if not given:
            none = words("No source is allowed to ask. To see which could be:")
            yield from suggestion(none, [("sources",)], width, db)

    return View(draw)


def sources_table(
    sources: Iterable[Source],
    grants: Iterable[Grant] = (),
    *,
    session_id: str | None = None,
    lang: str = "en",
    db: str | None = None,
) -> View:
    """Open sources. Given a conversation and its `grants`, also what it has decided about each."""
    words, opened = Words(lang), list(sources)
    decided = {grant.parent_request_id: grant for grant in grants if grant.current}

    def draw(width: int) -> Lines:
        yield from wrap(dotted(Text(words("Open sources"), "bold"), Text(session_id or "")), width)
        for source in opened:
            grant = decided.get(source.parent_request_id)
            has_standing = session_id or source.waiting or source.damaged
            state = standing(grant or source, words) if has_standing else None
            name = dotted(Text(source.parent_request_id, "bold"), state)
            yield Text()
            yield from hang(mark(grant or source), name, width)
            byline = dotted(dim(requester_name(source.requester)), dim(moment(source.opened_at)))
            yield from indent(_about(source, byline, width - 2), _MARGIN)
            yield from _choice(source, session_id or "SESSION", grant, words, width, db)
        if not opened:
            begin = "source", "open", "SOURCE", "--goal-id", "GOAL", "--agent-id", "AGENT"
            none = words("No source is open. A requester opens one before it can be allowed:")
            yield from suggestion(none, [(*begin, "--purpose", "TEXT")], width, db)

    return View(draw)


def consent_panel(
    source: Source,
    session_id: str,
    title: str,
    *,
    turns_per_hour: int | None = None,
    lang: str = "en",
) -> View:
    """What an owner should know before allowing a source. Its purpose is shown whole."""
    words = Words(lang)
    facts = [
        (words("Conversation"), dotted(inline(title), Text(session_id))),
        (words("Budget"), Text(words.budget(turns_per_hour))),
    ]
    return consent_view(source, facts, words)


def consent_view(source: Source, facts: list[tuple[str, Text]], words: Words) -> View:
    def draw(width: int) -> Lines:
        yield from _introduction(source, facts, words, width)
        yield Text()
        meaning = words(
            "Its requests will run in this conversation, with the history, workspace and tools "
            "that it has now, until you revoke the grant or the source closes."
        )
        yield from wrap(dim(meaning), width)
        yield Text()

    return View(draw)


def source_panel(source: Source, grant: Grant | None, words: Words) -> View:
    """A source whole, with one of its grants."""
    facts = [(words("Grant"), standing(grant or source, words))]
    if grant:
        facts.append((words("Conversation"), Text(grant.recipient.session_id)))
    return View(lambda width: _introduction(source, facts, words, width))


def choices_table(
    source: Source, titles: Mapping[str, str], left_out: int, words: Words, db: str | None
) -> View:
    """A source, and the conversations that it could be allowed to ask, numbered from 1."""

    def draw(width: int) -> Lines:
        yield from _introduction(source, [], words, width)
        yield Text()
        for number, (session_id, title) in enumerate(titles.items(), 1):
            name = dotted(*clip(inline(title), width - 4), Text(session_id))
            yield from hang(Text(f"{number:2}  ", "bold"), name, width)
        if left_out:
            others = words("For one of the other {n:,}:", n=left_out)
            yield from suggestion(
                others, [("allow", "SESSION", source.parent_request_id)], width, db
            )

    return View(draw)


def _introduction(source: Source, more: list[tuple[str, Text]], words: Words, width: int) -> Lines:
    # The purpose is the requester's own text, so what the store vouches for comes after it.
    yield dim(words("Purpose"))
    yield from quote(source.purpose, width, "bold")
    yield Text()
    facts = [
        (words("Source"), Text(source.parent_request_id)),
        (words("Requester"), Text(requester_name(source.requester))),
        (words("Speaks from"), Text(source.session_id or "")),
        (words("Wants"), inline(source.to or "")),
        (words("Opened"), Text(moment(source.opened_at))),
    ]
    yield from fields([*(fact for fact in facts if fact[1]), *more], width)


def waiting_lines(source: Source, words: Words, width: int, db: str | None) -> Lines:
    """A source that wants a grant, and the command that offers it one."""
    yield from indent(clip(inline(source.purpose), width - 2, 2), mark(source))
    byline = dotted(wish(source, words), dim(requester_name(source.requester)))
    yield from hang(_MARGIN, byline, width)
    if source.damaged:
        return
    command = "allow", "--source", source.parent_request_id
    yield from indent(_labelled(words("Allow this source"), command, width - 2, db), _MARGIN)


def grant_line(grant: Grant, words: Words, width: int) -> Lines:
    """A grant in brief, under its conversation."""
    who = dotted(
        standing(grant, words), Text(grant.parent_request_id), dim(requester_name(grant.requester))
    )
    lines = wrap(who, width - 2)
    if (room := width - 5 - who.cell_len) >= 16:
        lines = [dotted(who, *clip(inline(grant.purpose, "dim"), room))]
    return indent(lines, mark(grant))


def mark(subject: Grant | Source) -> Text:
    if isinstance(subject, Source):
        return Text("★ ", "yellow") if subject.waiting else dim("· ")
    return Text(_MARKS[subject.state], STYLES[subject.state] if subject.current else "dim")


def standing(subject: Grant | Source, words: Words) -> Text:
    """A grant's state and what it has spent, or that a source has no grant here."""
    if isinstance(subject, Source):
        if subject.damaged:
            return Text(words("damaged, cannot be allowed"), "red")
        waits = Text(words("wants a grant"), "yellow")
        return waits if subject.waiting else dim(words("not allowed"))
    state = words.name(subject.state)
    if not subject.current:
        return dim(words("{state}, to an earlier identity", state=state))
    if not (subject.stands and subject.turns_per_hour):
        return state
    spent = words("{n}/{most} an hour", n=subject.turns_spent, most=subject.turns_per_hour)
    return Text.assemble(state, " ", spent)


def wish(source: Source, words: Words) -> Text | None:
    return inline(words("for {name}", name=source.to)) if source.to and not source.damaged else None


def _about(subject: Grant | Source, byline: Text, width: int) -> list[Text]:
    return [*clip(inline(subject.purpose), width, 3), *wrap(byline, width)]


def _choice(
    subject: Grant | Source,
    session_id: str,
    grant: Grant | None,
    words: Words,
    width: int,
    db: str | None,
) -> Lines:
    legal = GRANT.legal(grant.state) if grant else ("allow",)
    source, is_readable = subject.parent_request_id, subject.purpose is not DAMAGED
    for trigger, label in ("allow", words("Allow this source")), ("revoke", words("Revoke")):
        if trigger in legal and (is_readable or trigger != "allow"):
            yield from indent(
                _labelled(label, (trigger, session_id, source), width - 2, db), _MARGIN
            )


def _labelled(label: str, command: Command, width: int, db: str | None) -> list[Text]:
    lines = list(advice.prompt(command, width, db))
    joined = Text.assemble(dim(label), "  ", lines[0])
    return [joined] if len(lines) == 1 and joined.cell_len <= width else [dim(label), *lines]
