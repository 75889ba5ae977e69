"""`peerturn connect`."""

import os
from typing import Any, NamedTuple

import click
from attrs import evolve

from peerturn.cli.arguments import id_argument
from peerturn.cli.context import Options, needing_extra
from peerturn.cli.screen import Screen, warning, with_screen
from peerturn.cli.setup import show_conversation
from peerturn.executors.codex.identity import first_identity
from peerturn.executors.codex.program import has_threads
from peerturn.machines.errors import InvalidInput, unless_damaged
from peerturn.machines.values.fields import ID, TITLE
from peerturn.machines.values.parties import NAME, Identity
from peerturn.relay.naming import conversation_on
from peerturn.relay.native import login_name

_CODEX = "codex"


class _Thread(NamedTuple):
    identity: Identity
    """What a new conversation on it has, unless options say otherwise."""
    report: dict[str, str] | None = None
    """What Codex says of it, if Codex was asked."""


@click.command()
@id_argument("session", required=False)
@click.option(
    "--thread",
    metavar="ID",
    help="The executor's own thread id. For Codex, also its name, or the start of either.",
)
@click.option("--last", is_flag=True, help="The first thread that `peerturn threads` lists.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="The folder that it works in. By default, the thread's or this one.",
)
@click.option("--title", default="", help="A name that requesters see.")
@click.option("--executor", metavar="NAME", help="What runs its Turns. By default, codex.")
@click.option("--provider", metavar="NAME", help="The model's provider, if you wish to bind it.")
@click.option("--operator", metavar="NAME", help="Who runs it. By default, your login name.")
@click.option("--audience", metavar="NAME", help="Who reads it. By default, private.")
@click.option("--replace", is_flag=True, help="Disconnect other conversations on this thread.")
@with_screen
def connect(
    options: Options,
    screen: Screen,
    session: str | None,
    thread: str | None,
    last: bool,
    title: str,
    replace: bool,
    **given: str | None,
) -> None:
    """Connect a conversation that is already open.

    A new one needs --last or --thread. SESSION is a name of your choice, and by default one is
    made from the thread's folder. A known one keeps whatever you leave out. Changing anything but
    its title makes it another recipient, which earlier grants do not cover.
    """
    if session is not None:
        ID.check("SESSION", session)
    TITLE.check("--title", title)
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    before = _identity_of(options, session)
    executor = changes.get("executor", before.executor if before else _CODEX)
    chosen = _choose(thread, last, executor)
    if chosen:
        changes["native_thread"] = chosen.identity.native_thread
        session = session or _name_for(options, evolve(chosen.identity, **changes))
        before = before or _identity_of(options, session)
    if session is None or not (base := before or (chosen and chosen.identity)):
        missing = f"No thread is known for {session}." if session else "Which thread?"
        raise InvalidInput(f"{missing} Give --last, or --thread with one from `peerturn threads`.")
    identity = evolve(base, **changes)
    with options.open("create") as runtime:
        if "executor" in changes:
            runtime.add_executor(executor)
        runtime.connect(session, identity, title=title, replace=replace)
        if chosen and chosen.report:  # From here on, a change of account or folder is noticed.
            runtime.first_report(identity, chosen.report)
        show_conversation(screen, runtime, session)
    if chosen and not chosen.report and executor == _CODEX:
        unknown = screen.words("Codex has no threads here, so it does not know this one.")
        screen.tell(warning(unknown))
    if before is None:
        begin = screen.words("To see which sources could be allowed to ask it:")
        screen.tell(screen.hint(begin, ("sources", session)))
    elif before != identity:
        changed = screen.words("Its identity has changed, so earlier grants do not cover it:")
        screen.tell(screen.hint(changed, ("grants", session)))


def _choose(words: str | None, last: bool, executor: str) -> _Thread | None:
    if last and (words is not None or executor != _CODEX):
        raise InvalidInput("--last chooses one of Codex's threads. Leave it out, or give it alone.")
    if words is None and not last:
        return None
    if words is not None:
        NAME.check("--thread", words)
    if executor == _CODEX and has_threads():
        return _ask_codex(words)
    if words is None:
        raise InvalidInput("Codex has no thread yet. Begin one with `codex`, or check CODEX_HOME.")
    facts = {"id": words, "cwd": os.getcwd(), "modelProvider": "unspecified"}
    return _Thread(first_identity(facts, login_name()))


def _ask_codex(words: str | None) -> _Thread:
    with needing_extra("codex"):
        from peerturn.executors.codex.listing import codex_threads

    with codex_threads() as codex:
        found = codex.last() if words is None else codex.find(words)
        return _Thread(first_identity(found.facts, login_name()), codex.report(found))


def _identity_of(options: Options, session: str | None) -> Identity | None:
    if session is None or not options.path.exists():
        return None
    with options.open("create") as runtime:
        is_known = session in runtime.complete("session", session, limit=1)
        if not is_known:
            return None
        return unless_damaged(lambda: runtime.conversation(session).identity, None)


def _name_for(options: Options, identity: Identity) -> str:
    place = identity.executor, identity.project, identity.native_thread
    with options.open("create") as runtime:
        return conversation_on(runtime, *place)[0]
