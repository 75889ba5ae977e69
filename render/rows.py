"""Anything that the panel lists, in two lines: what it is, and how it stands."""

from rich.text import Text

from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.progress import Blocker
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render import conversation as of_conversation
from peerturn.render import grants, items
from peerturn.render.layout import dim, dotted, excerpt
from peerturn.render.words import BLOCKERS, Words

Subject = Source | Grant | ConversationStatus | StatusItem
ROW_HEIGHT = 2


def row(subject: Subject, words: Words, width: int, now: float) -> list[Text]:
    age: float | None = None
    match subject:
        case Source():
            mark, age = grants.mark(subject), now - subject.opened_at
            name = excerpt(subject.purpose, "bold" if subject.waiting else "")
            new = (
                Text(words("new"), "bold yellow")
                if subject.waiting and not subject.damaged
                else None
            )
            who = _agent(subject)
            facts = dotted(new or grants.standing(subject, words), grants.wish(subject, words), who)
        case Grant():
            mark, name = grants.mark(subject), excerpt(subject.purpose)
            facts = dotted(grants.standing(subject, words), _agent(subject))
        case ConversationStatus():
            mark = of_conversation.mark(subject)
            name = excerpt(subject.title or subject.session_id, "bold")
            counts = of_conversation.counts(subject, words)
            facts = dotted(of_conversation.service(subject, words), *counts)
        case StatusItem():
            mark, name, age = (
                items.mark(subject),
                excerpt(subject.message),
                now - subject.created_at,
            )
            facts = _item_facts(subject, words)
    mark.rstrip()
    mark.pad_right(max(2 - mark.cell_len, 1))
    edge = Text() if age is None else dim(f" {words.age(age)}")
    first = _cut(Text.assemble(mark, name), width - edge.cell_len)
    first.pad_right(width - edge.cell_len - first.cell_len)
    return [first.append_text(edge), _cut(Text.assemble(" " * mark.cell_len, facts), width)]


def _agent(subject: Source | Grant) -> Text:
    """The Agent before its Goal, which says less and is the first to be cut."""
    return dim(f"{subject.requester.agent_id} · {subject.requester.goal_id}")


def _item_facts(item: StatusItem, words: Words) -> Text:
    who = Text(words("Collaborator"), "magenta") if item.requester else Text(words("Owner"), "blue")
    if item.result_state:
        return dotted(who, *items.result(item, words), words.name(item.decision or ""))
    state, *why = items.turn(item, words)
    if item.blocked_by not in (None, Blocker.TURN_AHEAD, Blocker.TURN_FAILED):
        why = [Text(words(BLOCKERS[item.blocked_by]).rstrip(".。"), "yellow")]
    revision = dim(f"r{item.revision}") if (item.revision or 0) > 1 else None
    return dotted(who, state, *why, revision)


def _cut(line: Text, width: int) -> Text:
    if line.cell_len > width:
        line.truncate(max(width - 1, 0))
        line.plain = line.plain.rstrip(" ·")
        line.append("…", "dim")
    return line
