"""Commands about who may ask: `sources`, `grants`, `allow` and `revoke`."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import click
from attrs import evolve

from peerturn import render
from peerturn.cli import deciding
from peerturn.cli.arguments import complete, id_argument, page_option, yes_option
from peerturn.cli.consent import Offer, conversations_for
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, with_screen
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import Damaged, InvalidInput, RecipientUnavailable, SourceUnavailable
from peerturn.machines.lifecycle.grants import OFFERED_TURNS_PER_HOUR
from peerturn.machines.values.fields import TURNS_PER_HOUR
from peerturn.render.advice import Command
from peerturn.render.grants import choices_table
from peerturn.render.layout import warning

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
        offered = runtime.conversation(session_id) if session_id else runtime
        shown, more = _page(offered.sources(limit=page * _PAGE + 1, newest_first=True), page)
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
@id_argument("session", required=False)
@id_argument("source", required=False)
@click.option(
    "--source",
    "source_option",
    metavar="SOURCE",
    shell_complete=partial(complete, "source"),
    help="Name the source alone, and be offered the conversations that it could ask.",
)
@click.option(
    "--turns-per-hour",
    type=int,
    callback=lambda _, __, given: TURNS_PER_HOUR.check("--turns-per-hour", given),
    metavar="N",
    help=f"Its budget. By default the one that it has, or else {OFFERED_TURNS_PER_HOUR}.",
)
@click.option("--no-budget", is_flag=True, help="Let it start any number of Turns.")
@yes_option
@with_screen
def allow(
    options: Options,
    screen: Screen,
    session: str | None,
    source: str | None,
    source_option: str | None,
    turns_per_hour: int | None,
    no_budget: bool,
    yes: bool,
) -> None:
    """Let a source ask a conversation.

    It shows the source's purpose, and asks first. Without SOURCE it offers each source that is
    waiting for a grant. Allowing a source again changes its budget.
    """
    if source is not None and source_option is not None:
        raise click.UsageError("Name the source once, as SOURCE or with --source.")
    if turns_per_hour and no_budget:
        raise click.UsageError("Give either --turns-per-hour or --no-budget.")
    source = source_option if source is None else source
    if yes and None in (session, source):
        raise click.UsageError("--yes would allow what you have not read. Name SESSION and SOURCE.")
    words, allowed = screen.words, False
    with options.open("write") as runtime:
        session_id = None if session is None else runtime.resolve("session", session)
        named = [] if source is None else [runtime.resolve("source", source)]
        wanting = named or _waiting(runtime, session_id)
        if not wanting:
            none = words("No source is waiting. To see those that could be allowed:")
            screen.tell(screen.hint(none, ("sources", *filter(None, [session_id]))))
            return
        for source_id in wanting:
            try:
                if not (chosen := session_id or _choose(screen, runtime, source_id)):
                    continue
                offer = Offer.of(runtime, source_id, chosen)
                if turns_per_hour or no_budget:
                    offer = evolve(offer, turns_per_hour=turns_per_hour)
                if yes or screen.agrees(words("Allow this source?"), offer.view(screen.lang)):
                    screen.show(*deciding.allow(runtime, words, offer))
                    allowed = True
            except (Damaged, RecipientUnavailable, SourceUnavailable) as error:
                if len(wanting) == 1:
                    raise
                screen.tell_aside(warning(str(error)))
            except click.Abort:
                click.echo(err=True)
                break
    if not allowed:
        screen.give_up()


def _waiting(runtime: Runtime, session_id: str | None) -> list[str]:
    asked = runtime.conversation(session_id) if session_id else runtime
    return [source.parent_request_id for source in asked.sources(waiting=True, newest_first=True)]


def _choose(screen: Screen, runtime: Runtime, source_id: str) -> str | None:
    session_ids = conversations_for(runtime, source_id)
    if len(session_ids) == 1:
        return session_ids[0]
    titles = {each: runtime.conversation(each).title for each in session_ids[:_PAGE]}
    left_out = len(session_ids) - len(titles)
    table = choices_table(runtime.source(source_id), titles, left_out, screen.words, screen.db)
    number = screen.pick(screen.words("Which conversation? (0 for none)"), len(titles), table)
    return session_ids[number - 1] if number else None


@click.command()
@id_argument("session")
@id_argument("source")
@with_screen
def revoke(options: Options, screen: Screen, session: str, source: str) -> None:
    """Stop a source from asking a conversation.

    Its queued requests fail, for good. A running Turn goes on, and its answer is withheld until you
    release it. Nothing is erased.
    """
    with options.open("write") as runtime:
        names = runtime.resolve("session", session), runtime.resolve("source", source)
        screen.show(*deciding.revoke(runtime, screen.words, *names))
