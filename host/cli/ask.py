"""`peerturn ask`."""

import selectors
import shlex
from typing import Any

import click

from peerturn.cli.arguments import NO_RESULT, STDIN, text_or_stdin
from peerturn.cli.asking import (
    explained,
    named_requester,
    print_json,
    requester_options,
    suggested_command,
)
from peerturn.cli.context import Options
from peerturn.machines import asking
from peerturn.machines.errors import PeerturnError
from peerturn.machines.values.fields import SECONDS
from peerturn.render.text import harmless
from peerturn.transports import leniency
from peerturn.transports.callers import SHELL, Caller, Named
from peerturn.transports.question import Question
from peerturn.transports.replies import Reply

_NAP_SECONDS = 0.01


class _LightSleeper(selectors.DefaultSelector):
    """A thread wakes a loop through a socket, and Codex's sandbox refuses to write to any."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        return super().select(_NAP_SECONDS if timeout is None else min(timeout, _NAP_SECONDS))


@click.command()
@click.argument("question")
@click.option("--context", help="What the other conversation needs to know.")
@click.option("--file", "files", multiple=True, help="A file for it to read, in its own folder.")
@click.option("--job", help="The wider task, which its owner allows once. By default, QUESTION.")
@click.option("--to", metavar="NAME", help="The conversation, if several have allowed the job.")
@click.option(
    "--wait",
    "wait_seconds",
    type=float,
    default=100,  # Claude Code ends a command after two minutes.
    show_default=True,
    metavar="SECONDS",
    help="The longest to wait.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@requester_options
@click.pass_context
def ask(ctx: click.Context, /, *, as_json: bool, **given: Any) -> None:
    """Ask an open conversation, and wait for its conclusion.

    Repeating the command goes on with the same request, until its result is consumed. Running out
    of time is no error. The exit status is 3 if the request has ended with no answer to come.

    If QUESTION or --context is -, it is read from stdin.
    """
    if given["question"] == given["context"] == STDIN:
        raise click.UsageError("Only one of QUESTION and --context can be read from stdin.")
    named = named_requester(*(given.pop(name) for name in Named._fields))
    try:
        reply = _reply(ctx.obj, named, _question(**given), quietly=as_json)
    except PeerturnError as error:
        reply = explained(error)
    if as_json:
        print_json(reply)
    else:
        _print_words(reply)
    if not reply["ok"]:
        ctx.exit(1)
    if asking.is_fruitless(reply["stage"]) and not reply["under_way"]:
        ctx.exit(NO_RESULT)


def _question(
    question: str, context: str | None, files: tuple[str, ...], wait_seconds: float, **names: Any
) -> Question:
    return Question(
        text_or_stdin(question),
        context and text_or_stdin(context),
        wait_seconds=SECONDS.check("--wait", wait_seconds),
        **leniency.mend(Question, {"files": list(files)}),  # A shell completes ./a.py and src/.
        **names,
    )


def _reply(options: Options, named: Named | None, question: Question, *, quietly: bool) -> Reply:
    import asyncio  # Late, since --help imports every command.

    from peerturn.transports.ask import ask

    async def tell(words: str) -> None:
        if question.wait_seconds and not quietly:
            click.echo(words, err=True)

    peerturn = suggested_command(options)
    runner = asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(_LightSleeper()))
    with options.open("create") as runtime, runner:
        caller = Caller.of_command()
        requester = caller.requester(runtime, named)
        seconds = question.wait_seconds or 0
        reply = runner.run(
            ask(runtime, requester, question, seconds=seconds, tell=tell, command=peerturn)
        )
    who = _flags((named or Named(requester.goal_id, requester.agent_id, None))._asdict())
    if result := reply["result"]:
        which = _flags({name: result[name] for name in ("request_id", "result_key")})
        command = [*peerturn, "manager-inbox", "acknowledge-return", *who, *which]
        reply["next_step"] = f"Check the conclusion, then consume it: {shlex.join(command)}"
    elif caller.agent == SHELL and not named:
        reply["next_step"] += f" To go on from another shell or program, add: {shlex.join(who)}"
    return reply


def _flags(values: dict[str, str | None]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value]


def _print_words(reply: Reply) -> None:
    """Only the conclusion goes to stdout, so that it can be piped."""
    if not reply["ok"]:
        raise click.ClickException(harmless(reply["error"]))
    if result := reply["result"]:
        conclusion = f"{result['decision']}: {result['reason']}\n\n{result['text']}"
        click.echo(harmless(conclusion, multiline=True))
    turn = {} if result else reply.get("turn") or {}  # An answer can outlive its Turn's failure.
    standing = filter(None, [reply["stage"], turn.get("cause"), turn.get("detail")])
    click.echo(harmless(f"[{': '.join(standing)}] {reply['next_step']}"), err=True)
