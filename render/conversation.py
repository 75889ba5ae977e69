"""One conversation: its name, whether it can receive, and whether anything serves it."""

from rich.text import Text

from peerturn.machines.status import MOST_COUNTED, ConversationStatus
from peerturn.render import advice
from peerturn.render.grants import grant_line
from peerturn.render.layout import (
    Lines,
    View,
    clip,
    dotted,
    fields,
    hang,
    indent,
    inline,
    section,
)
from peerturn.render.words import COUNTS, STYLES, UNAVAILABLE, Words, moment


def conversation_heading(
    conversation: ConversationStatus, words: Words, width: int, db: str | None
) -> Lines:
    """Its name, how it stands, and what to type if it cannot receive."""
    [title] = clip(inline(conversation.title, "bold"), max(width // 2, 38))
    name = Text(conversation.session_id, "" if title else "bold")
    if conversation.unavailable:
        reason = words(UNAVAILABLE[conversation.unavailable])
        standing = [Text(words("cannot receive: {reason}", reason=reason), "yellow")]
    else:
        standing = [Text(words("can receive"), "green"), service(conversation, words)]
    yield from hang(mark(conversation), dotted(title, name, *standing), width)
    for command in advice.remedy(conversation):
        yield from indent(advice.prompt(command, width - 2, db), "  ")


def conversation_panel(conversation: ConversationStatus, words: Words, db: str | None) -> View:
    """With the identity that its grants are bound to."""
    identity = conversation.identity

    def draw(width: int) -> Lines:
        yield from conversation_heading(conversation, words, width, db)
        if counted := counts(conversation, words):
            yield from hang("  ", dotted(*counted), width)
        facts = [
            (words("Project"), inline(identity.project)),
            (words("Executor"), inline(identity.executor)),
            (words("Thread"), inline(identity.native_thread)),
            (words("Provider"), inline(identity.provider)),
            (words("Operator"), inline(identity.operator)),
        ]
        yield from section(words("Identity"), fields(facts, width - 2))
        if conversation.grants:
            lines = (grant_line(grant, words, width - 2) for grant in conversation.grants)
            yield from section(words("Grants"), *lines)

    return View(draw)


def mark(conversation: ConversationStatus) -> Text:
    if conversation.unavailable:
        return Text("○ ", "yellow")
    moving = conversation.served and not conversation.paused_until
    return Text("● ", "green" if moving else "yellow")


def service(conversation: ConversationStatus, words: Words) -> Text:
    """Whether its Turns are being run, in a word or two."""
    if conversation.unavailable:
        return Text(words("cannot receive" if conversation.connected else "disconnected"), "yellow")
    if conversation.paused_until:
        until = moment(conversation.paused_until, "%H:%M:%S")
        return Text(words("paused until {time}", time=until), "yellow")
    if conversation.served:
        return Text(words("served"), "green")
    return Text(words("not served"), "yellow")


def counts(conversation: ConversationStatus, words: Words) -> list[Text]:
    return [
        Text(
            words(COUNTS[lane], n=f"{MOST_COUNTED}+" if n > MOST_COUNTED else n),
            STYLES.get(lane, ""),
        )
        for lane, n in conversation.counts.items()
        if n
    ]
