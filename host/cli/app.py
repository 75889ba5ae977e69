"""The command group: its options, its list of commands, and how errors end it."""

from importlib import import_module
from typing import Any

import click

import peerturn
from peerturn.cli.context import Options
from peerturn.cli.surroundings import any_surroundings
from peerturn.render.text import harmless

# Each command is imported when it is run, so that it pays only for the libraries that it needs.
# A name maps to `module:attribute` under `peerturn.cli`.
COMMANDS: dict[str, dict[str, str]] = {
    "Start here": {
        "codex": "codex:codex",
        "acp": "acp:acp",
        "panel": "panel:panel",
        "ask": "ask:ask",
        "demo": "demo:demo",
    },
    "Look": {
        "status": "status:status",
        "show": "inspecting:show",
        "wait": "wait:wait",
        "transcript": "transcript:transcript",
        "history": "inspecting:history",
        "sources": "granting:sources",
        "grants": "granting:grants",
        "diagram": "diagram:diagram",
    },
    "Decide": {
        "allow": "granting:allow",
        "revoke": "granting:revoke",
        "say": "owner:say",
        "stop": "owner:stop",
        "dismiss": "owner:dismiss",
        "release": "owner:release",
        "resume": "owner:resume",
    },
    "Set up by hand": {
        "threads": "threads:threads",
        "connect": "connect:connect",
        "disconnect": "setup:disconnect",
        "work": "work:work",
        "executors": "setup:executors",
        "source": "setup:source",
        "end-goal": "setup:end_goal",
    },
    "For requesters' programs": {
        "mcp": "serving:mcp",
        "manager-inbox": "inbox:manager_inbox",
        "serve": "serving:serve",
        "schema": "schema:schema",
    },
    "Maintain": {
        "recover": "upkeep:recover",
        "verify": "upkeep:verify",
        "prune": "upkeep:prune",
        "erase": "owner:erase",
    },
}

_INTERRUPTED = 130  # What a shell reports for Ctrl-C.


class _Group(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        with any_surroundings():
            return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in COMMANDS.values():
            if cmd_name in section:
                module, attribute = section[cmd_name].split(":")
                command: click.Command = getattr(import_module(f"peerturn.cli.{module}"), attribute)
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        column = max(map(len, self.list_commands(ctx)))
        for title, names in COMMANDS.items():
            commands = {name: each for name in names if (each := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(column), each.get_short_help_str(100))
                        for name, each in commands.items()
                    ]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.exceptions.NoArgsIsHelpError, click.exceptions.Exit):
            raise
        except click.UsageError as error:  # It may quote an argument.
            message = harmless(error.format_message(), multiline=True)
            if isinstance(error, click.NoSuchOption) and error.option_name == "--db":
                message = "--db goes before the command: peerturn --db PATH COMMAND."
            raise click.UsageError(message, error.ctx) from None
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except peerturn.PeerturnError as error:  # Last, since naming it imports the library.
            raise click.ClickException(harmless(str(error))) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--db",
    envvar="PEERTURN_DB",
    show_envvar=True,
    type=click.Path(readable=False),
    help="The store. By default, one file in your data folder.",
)
@click.version_option(package_name="peerturn")
@click.pass_context
def main(ctx: click.Context, db: str | None) -> None:
    """Let one agent hand work to a conversation that a person already has open."""
    ctx.obj = Options(db, ctx.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE)
