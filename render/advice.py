"""What blocks a request, the next step, and the commands that take it."""

import shlex
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from peerturn.machines.progress import Action, Blocker
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.machines.values.parties import Unavailable
from peerturn.render.layout import Lines, hang, inline
from peerturn.render.text import harmless
from peerturn.render.words import BLOCKERS, UNAVAILABLE, Words, short_turn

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
    return [each for action in item.actions for each in _for_item(action, item, conversation)]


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
        case Action.CONNECT:
            return [("connect", item.session_id)]
        case Action.FORCE_STOP if item.blocked_by is Blocker.STOPPING and item.turn_key:
            return [("stop", "--force", short_turn(item.turn_key))]
        case Action.READ:
            return [(*_inbox(item), "read")]
        case Action.CONSUME if item.request_id and item.result_key:
            result = "--request-id", item.request_id, "--result-key", item.result_key
            return [(*_inbox(item), "acknowledge-return", *result)]
    return _for_conversation(action, conversation) if conversation else []


def _for_conversation(action: Action, conversation: ConversationStatus) -> list[Command]:
    executor = conversation.identity.executor
    match action:
        case Action.CONNECT:
            return [("connect", conversation.session_id)]
        case Action.LIST_EXECUTOR:
            return [("executors", "--add", executor)]
        case Action.DISCONNECT_TWIN:
            return [("disconnect", twin) for twin in conversation.twins]
        case Action.FORCE_STOP if conversation.head:
            return [("stop", "--force", short_turn(conversation.head))]
        case Action.WORK if executor == "codex":  # Any other needs a command that we cannot know.
            return [("work",)]
    return []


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
    return text.append(words.next_step(item.actions), "dim")


def availability(conversation: ConversationStatus, words: Words) -> Text:
    if conversation.unavailable is None:
        return Text(words("can receive"), "green")
    reason = words(UNAVAILABLE[conversation.unavailable])
    return inline(words("cannot receive: {reason}", reason=reason), "yellow")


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
