"""The decisions of a conversation's owner, and what they are made from."""

import secrets
from collections.abc import Sequence
from typing import TypeVar

import click

from peerturn import render
from peerturn.cli.arguments import id_argument, page_option, yes_option
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, done, warning, with_screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle import grants as rules
from peerturn.machines.lifecycle.tables import TURN, TurnState
from peerturn.machines.progress import Action
from peerturn.machines.records import Turn
from peerturn.machines.values.fields import HUMAN_INPUT
from peerturn.render.advice import Command
from peerturn.render.words import short_turn

Item = TypeVar("Item")

_PAGE = 20
_ALL = 2**31


@click.command()
@id_argument("session", required=False)
@page_option
@with_screen
def sources(options: Options, screen: Screen, session: str | None, page: int) -> None:
    """List the open sources that could be allowed.

    The newest come first. With SESSION, each says whether that conversation allows it.
    """
    with options.open("read") as runtime:
        session_id = None if session is None else runtime.resolve("session", session)
        given = runtime.grants(session_id, limit=_ALL) if session_id else []
        shown, more = _page(runtime.sources()[::-1], page)
    named = {source.parent_request_id for source in shown}
    given = [grant for grant in given if grant.parent_request_id in named]
    screen.show(
        {"sources": shown, "grants": given, "more": more},
        render.sources_table(shown, given, session_id=session_id, lang=screen.lang, db=screen.db),
    )
    if more:
        _tell_of_more(screen, ("sources", *filter(None, [session_id])), page)


@click.command()
@id_argument("session", required=False)
@click.option("--all", "lapsed", is_flag=True, help="Include grants whose source has closed.")
@page_option
@with_screen
def grants(options: Options, screen: Screen, session: str | None, lapsed: bool, page: int) -> None:
    """List who may ask, and who no longer may."""
    with options.open("read") as runtime:
        session_id = None if session is None else runtime.resolve("session", session)
        shown, more = _page(runtime.grants(session_id, lapsed=lapsed, limit=page * _PAGE + 1), page)
    screen.show(
        {"grants": shown, "more": more}, render.grants_table(shown, lang=screen.lang, db=screen.db)
    )
    if more:
        _tell_of_more(screen, ("grants", *filter(None, [session_id, "--all" * lapsed])), page)


def _page(items: Sequence[Item], page: int) -> tuple[Sequence[Item], bool]:
    end = page * _PAGE
    if page > 1 and len(items) <= end - _PAGE:
        raise InvalidInput(f"There is no page {page}. Give a lower --page.")
    return items[end - _PAGE : end], len(items) > end


def _tell_of_more(screen: Screen, command: Command, page: int) -> None:
    sentence = screen.words("Not everything is shown. For more:")
    screen.tell(screen.footer(sentence, (*command, "--page", str(page + 1))))


@click.command()
@id_argument("session")
@id_argument("source")
@yes_option
@with_screen
def allow(options: Options, screen: Screen, session: str, source: str, yes: bool) -> None:
    """Let a source ask a conversation.

    It shows the source's purpose, and asks first.
    """
    words = screen.words
    with options.open("write") as runtime:
        conversation = runtime.conversation(runtime.resolve("session", session))
        asking = runtime.source(runtime.resolve("source", source))
        session_id, source_id = conversation.session_id, asking.parent_request_id
        if not yes:
            rules.allow(None, asking, conversation.unavailable_reason)  # Refuse before asking.
            panel = render.consent_panel(asking, session_id, conversation.title, lang=screen.lang)
            screen.confirm(words("Allow this source?"), panel)
        grant = conversation.allow(source_id)
    allowed = words("{source} may now ask {session}.", source=source_id, session=session_id)
    screen.show(grant, done(allowed))


@click.command()
@id_argument("session")
@id_argument("source")
@with_screen
def revoke(options: Options, screen: Screen, session: str, source: str) -> None:
    """Stop a source from asking a conversation.

    Its queued requests fail when their Turn comes. Nothing is interrupted or erased.
    """
    words = screen.words
    with options.open("write") as runtime:
        session_id = runtime.resolve("session", session)
        source_id = runtime.resolve("source", source)
        grant = runtime.conversation(session_id).revoke(source_id)
    names = {"source": source_id, "session": session_id}
    if grant:
        screen.show(grant, done(words("{source} may no longer ask {session}.", **names)))
    else:
        screen.show(None, warning(words("{source} was never allowed to ask {session}.", **names)))


@click.command()
@id_argument("session")
@click.argument("text")
@click.option("--key", help="The Turn's key. With one, repeating the command is safe.")
@with_screen
def say(options: Options, screen: Screen, session: str, text: str, key: str | None) -> None:
    """Queue your own input for a conversation.

    If TEXT is -, it is read from stdin.
    """
    words = screen.words
    with options.open("write") as runtime:
        conversation = runtime.conversation(runtime.resolve("session", session))
        key = f"say-{secrets.token_hex(6)}" if key is None else key
        turn = conversation.submit(_stdin() if text == "-" else text, key=key)
        connected, session_id = conversation.connected, conversation.session_id
    state = words.name(turn.state)
    screen.show(turn, done(words("Turn {turn} is {state}.", turn=turn.key, state=state)))
    if not connected:
        waits = words("It waits until the conversation is connected again:")
        screen.tell(screen.hint(waits, ("connect", session_id)))


def _stdin() -> str:
    try:
        with click.open_file("-", encoding="utf-8-sig") as stdin:
            # One past the limit, so that `submit` refuses an endless stream.
            return str(stdin.read(HUMAN_INPUT.longest + 1))
    except UnicodeDecodeError:
        raise InvalidInput("stdin is not UTF-8. Convert it, and try again.") from None


@click.command()
@id_argument("turn")
@click.option("--force", is_flag=True, help="Do not wait for its executor to confirm.")
@with_screen
def stop(options: Options, screen: Screen, turn: str, force: bool) -> None:
    """Stop a queued or running Turn for good.

    TURN is a Turn's key, a request's id, or REQUEST/REVISION.
    """
    words = screen.words
    with options.open("write") as runtime:
        before = runtime.turn(runtime.resolve("turn", turn))
        was_owed = _is_owed(runtime, before)
        after = runtime.conversation(before.session_id).stop(before.key, force=force)
    name, state = short_turn(after.key), words.name(after.state)
    if was_owed:
        dropped = words(
            "Turn {turn} had failed. Its saved answer will not be published.", turn=name
        )
        screen.show(after, done(dropped))
    elif before.state in TURN.final:
        ended = words("Turn {turn} had already ended as {state}.", turn=name, state=state)
        screen.show(after, warning(ended))
    elif after.state is TurnState.INTERRUPTING:
        hung = screen.hint(words("If its executor never confirms:"), ("stop", "--force", name))
        screen.show(after, done(words("Turn {turn} is being stopped.", turn=name)), hung)
    else:
        screen.show(after, done(words("Turn {turn} is stopped.", turn=name)))


def _is_owed(runtime: Runtime, turn: Turn) -> bool:
    if turn.request_id is None or turn.state not in TURN.final:
        return False
    view = runtime.request(turn.request_id)
    return view.turn == turn and Action.RECOVER in view.actions
