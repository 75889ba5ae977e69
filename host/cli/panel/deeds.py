"""What the owner can do to a row, and by which key."""

from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.tables import GRANT
from peerturn.machines.progress import Action
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render.rows import Subject
from peerturn.render.words import Words

if TYPE_CHECKING:
    from peerturn.cli.panel.doer import Doer


class Deed(NamedTuple):
    key: str
    label: str
    begin: Callable[["Doer"], Awaitable[None]]


def at_hand(
    subject: Subject | None, conversation: ConversationStatus | None, words: Words, *, waiting: bool
) -> Iterator[Deed]:
    """A source in the `waiting` list belongs to no conversation yet."""
    session_id = conversation.session_id if conversation else None

    def allow(source_id: str, *, again: bool = False) -> Deed:
        label = words("Change budget" if again else "Allow this source")
        return Deed("a", label, lambda do: do.allow(source_id, session_id, choose=waiting))

    match subject:
        case Source(parent_request_id=source_id):
            yield allow(source_id)
            if subject.waiting:
                yield Deed("d", words("Dismiss"), lambda do: do.decline(source_id))
        case Grant() as grant:
            yield allow(grant.parent_request_id, again=grant.stands)
            if "revoke" in GRANT.legal(grant.state):
                yield Deed("r", words("Revoke"), lambda do: do.revoke(grant))
        case StatusItem() as item:
            if item.parent_request_id and {Action.ALLOW, Action.RAISE_BUDGET} & {*item.actions}:
                yield allow(item.parent_request_id, again=Action.ALLOW not in item.actions)
            if item.may_release:
                yield Deed("p", words("Release"), lambda do: do.release(item))
            if item.may_stop:
                yield Deed("s", words("Stop"), lambda do: do.stop(item))
            if item.may_dismiss:
                yield Deed("d", words("Dismiss"), lambda do: do.dismiss(item))
    if conversation and not waiting:
        if conversation.paused_until:
            yield Deed("u", words("Resume"), lambda do: do.resume(conversation.session_id))
        yield Deed("i", words("Say"), lambda do: do.say(conversation))
        yield Deed("t", words("Transcript"), lambda do: do.transcript(conversation))
