"""What blocks a request, the next step, and the commands that take it."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from peerturn.machines.progress import Action, Blocker
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.machines.values.parties import Unavailable
from peerturn.render.layout import Lines, dim, dotted, hang, indent, inline
from peerturn.render.quotes import quote
from peerturn.render.text import harmless
from peerturn.render.words import BLOCKERS, Words, moment, short, short_turn

Command = tuple[str, ...]
"""The words after `peerturn`."""

_CONTINUED = " \\"
_REMEDIES = {
    Unavailable.UNLISTED_EXECUTOR: Action.LIST_EXECUTOR,
    Unavailable.DISCONNECTED: Action.CONNECT,
    Unavailable.TWIN: Action.DISCONNECT_TWIN,
}


def commands(item: StatusItem, conversation: ConversationStatus | None) -> list[Command]:
    """The commands for an item's actions, in order. Some need its conversation to be known."""
    found = (each for action in item.actions for each in _for_item(action, item, conversation))
    return list(dict.fromkeys(found))


def dismissal(items: Iterable[StatusItem]) -> list[Command]:
    """One command for all of these that can be dismissed, if any can."""
    ids = [short(item.request_id) for item in items if item.request_id and item.may_dismiss]
    return [("dismiss", *ids)] if ids else []


def remedy(conversation: ConversationStatus) -> list[Command]:
    """The commands that let a conversation receive again."""
    if conversation.unavailable not in _REMEDIES:
        return []
    return _for_conversation(_REMEDIES[conversation.unavailable], conversation)


def _for_item(
    action: Action, item: StatusItem, conversation: ConversationStatus | None
) -> list[Command]:
    match action:
        case Action.RECOVER:
            return [("recover",)]
        case Action.RESTORE_ROUTE:
            return [("verify",)]
        case Action.ALLOW if item.parent_request_id:
            return [("allow", item.session_id, item.parent_request_id)]
        case Action.CONNECT if conversation is None:
            return [("connect", item.session_id)]
        case Action.FORCE_STOP if item.blocked_by is Blocker.STOPPING and item.turn_key:
            return [("stop", "--force", short_turn(item.turn_key))]
        case Action.RESUME:
            return [("resume", item.session_id)]
        case Action.RAISE_BUDGET if item.parent_request_id:
            budget = "--turns-per-hour", _higher_budget(item, conversation)
            return [("allow", item.session_id, item.parent_request_id, *budget)]
        case Action.END_CYCLE if item.turn_key:
            return [("stop", short_turn(item.turn_key))]
        case Action.RELEASE if item.request_id:
            return [("show", short(item.request_id)), ("release", short(item.request_id))]
        case Action.READ:
            return [(*_inbox(item), "read")]
        case Action.CONSUME if item.request_id and item.result_key:
            result = "--request-id", item.request_id, "--result-key", item.result_key
            return [(*_inbox(item), "acknowledge-return", *result)]
    return _for_conversation(action, conversation) if conversation else []


def _for_conversation(action: Action, conversation: ConversationStatus) -> list[Command]:
    executor = conversation.identity.executor
    match action:
        case Action.CONNECT if executor != "acp":  # Only its editor can bring that back.
            return [("connect", conversation.session_id)]
        case Action.LIST_EXECUTOR:
            return [("executors", "--add", executor)]
        case Action.DISCONNECT_TWIN:
            return [("disconnect", twin) for twin in conversation.twins]
        case Action.FORCE_STOP if conversation.head:
            return [("stop", "--force", short_turn(conversation.head))]
        # Any other executor needs a command that we cannot know.
        case Action.START_WORKER | Action.OBSERVE | Action.WORK if (
            executor == "codex" and not conversation.served
        ):
            return [("work",)]
    return []


def _higher_budget(item: StatusItem, conversation: ConversationStatus | None) -> str:
    for grant in conversation.grants if conversation else ():
        if grant.parent_request_id == item.parent_request_id and grant.turns_per_hour:
            return str(grant.turns_per_hour * 2)
    return "N"


def _inbox(item: StatusItem) -> Command:
    assert item.requester is not None
    asker = item.requester
    return "manager-inbox", "--goal-id", asker.goal_id, "--agent-id", asker.agent_id


def explanation(item: StatusItem, words: Words) -> Text:
    """Why an item is not moving, if it is not, and then the next step."""
    text = Text()
    if item.blocked_by:
        ahead = short_turn(item.turn_ahead).partition("/")[0] if item.turn_ahead else ""
        style = "dim" if item.blocked_by is Blocker.TURN_AHEAD else "yellow"
        text.append(words(BLOCKERS[item.blocked_by], turn=ahead), style).append(words.space)
    if item.blocked_until:
        until = words("It is tried again at {time}.", time=moment(item.blocked_until, "%H:%M:%S"))
        text.append(until, "yellow").append(words.space)
    return text.append(words.next_step(item.actions), "dim")


class Adviser(NamedTuple):
    """What a view of one item needs in order to say where it is and what to do about it."""

    conversation: ConversationStatus | None
    words: Words
    db: str | None
    omit: Collection[str] = ()
    """Commands that its reader has a shorter way to run."""

    def address(self, session_id: str) -> Text:
        title = inline(self.conversation.title) if self.conversation else None
        return dotted(title, Text(session_id))

    def next_steps(self, item: StatusItem, width: int) -> Lines:
        """The explanation under a blank line, with the executor's own words and the commands."""
        if not item.actions:
            return
        yield Text()
        yield from hang(dim("↳ "), explanation(item, self.words), width)
        if item.blocked_detail:
            yield from indent(quote(item.blocked_detail, width - 2), "  ")
        for command in *commands(item, self.conversation), *dismissal([item]):
            if command[0] not in ("show", *self.omit):
                yield from indent(prompt(command, width - 2, self.db), "  ")


def suggestion(sentence: str, typed: Iterable[Command], width: int, db: str | None) -> Lines:
    yield from hang("", Text(sentence, "dim"), width)
    for command in typed:
        yield from prompt(command, width, db)


def prompt(command: Command, width: int, db: str | None) -> Lines:
    """A command, broken with backslashes where it must be, so that it can still be pasted."""
    lines = _shell_lines(("peerturn", *(("--db", db) if db else ()), *command), width - 2)
    for number, line in enumerate(lines):
        yield Text.assemble(("  " if number else "$ ", "dim"), (line, "cyan"))


def _shell_lines(arguments: Sequence[str], width: int) -> list[str]:
    lines = [""]
    for phrase in _phrases(arguments, width - len(_CONTINUED)):
        if lines[-1] and cell_len(f"{lines[-1]} {phrase}{_CONTINUED}") > width:
            lines[-1] += _CONTINUED
            lines.append("")
        lines[-1] += f" {phrase}" if lines[-1] else phrase
    return lines


def _phrases(arguments: Sequence[str], width: int) -> list[str]:
    """The quoted words, with an option and its value as one where they fit a line."""
    phrases = [""]
    for word in (harmless(shlex.quote(argument)) for argument in arguments):
        last = phrases[-1]
        if last.startswith("--") and " " not in last and cell_len(f"{last} {word}") <= width:
            phrases[-1] += f" {word}"
        else:
            phrases.append(word)
    return phrases[1:]
