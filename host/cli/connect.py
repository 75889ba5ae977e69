"""`peerturn connect`."""

import getpass
import os

import click
from attrs import evolve

from peerturn.cli.arguments import id_argument
from peerturn.cli.context import Options
from peerturn.cli.screen import Screen, with_screen
from peerturn.cli.setup import show_conversation
from peerturn.machines.errors import InvalidInput
from peerturn.machines.values.fields import ID, TITLE
from peerturn.machines.values.parties import Identity


@click.command()
@id_argument("session")
@click.option("--thread", "native_thread", metavar="ID", help="The executor's own thread id.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="The folder that it works in. By default, this one.",
)
@click.option("--title", default="", help="A name that requesters see.")
@click.option("--executor", metavar="NAME", help="What runs its Turns. By default, codex.")
@click.option("--provider", metavar="NAME", help="The model's provider, if you wish to bind it.")
@click.option("--operator", metavar="NAME", help="Who runs it. By default, your login name.")
@click.option("--audience", metavar="NAME", help="Who reads it. By default, private.")
@click.option("--replace", is_flag=True, help="Disconnect other conversations on this thread.")
@with_screen
def connect(
    options: Options, screen: Screen, session: str, title: str, replace: bool, **given: str | None
) -> None:
    """Connect a conversation that is already open.

    SESSION is a name of your choice, and a new one needs --thread. A known one keeps whatever you
    leave out. Changing anything but its title makes it another recipient, which earlier grants do
    not cover.
    """
    ID.check("SESSION", session)
    TITLE.check("--title", title)
    changes = {name: value for name, value in given.items() if value is not None}
    fresh = _new_identity(changes) if "native_thread" in changes else None
    if fresh is None and not options.path.exists():
        raise _needs_thread(session)
    with options.open("create") as runtime:
        known = session in runtime.complete("session", session, limit=1)
        before = runtime.conversation(session).identity if known else None
        identity = evolve(before, **changes) if before else fresh  # type: ignore[arg-type]
        if identity is None:
            raise _needs_thread(session)
        runtime.connect(session, identity, title=title, replace=replace)
        show_conversation(screen, runtime, session)
    if before is None:
        begin = screen.words("To see which sources could be allowed to ask it:")
        screen.tell(screen.hint(begin, ("sources", session)))
    elif before != identity:
        changed = screen.words("Its identity has changed, so earlier grants do not cover it:")
        screen.tell(screen.hint(changed, ("grants", session)))


def _new_identity(given: dict[str, str]) -> Identity:
    return Identity(
        provider=given.get("provider", "unspecified"),
        operator=given["operator"] if "operator" in given else _login_name(),
        audience=given.get("audience", "private"),
        project=given.get("project") or os.getcwd(),
        executor=given.get("executor", "codex"),
        native_thread=given["native_thread"],
    )


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "owner"


def _needs_thread(session: str) -> InvalidInput:
    return InvalidInput(f"There is no conversation {session} yet. Give its thread with --thread.")
