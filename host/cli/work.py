"""`peerturn work`: a worker for a host that writes no Python."""

import logging
import signal
import time
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

import click

from peerturn.cli.context import Options
from peerturn.executors.command import CommandExecutor
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput
from peerturn.machines.lifecycle.tables import TURN
from peerturn.machines.records import Event
from peerturn.render.text import harmless
from peerturn.worker.executor import Executor
from peerturn.worker.workers import Worker

logger = logging.getLogger("peerturn")

_MESSAGE_WIDTH = 80
_QUIET_SECONDS = 60


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option("--drain", is_flag=True, help="Exit when nothing more can start.")
@click.option(
    "--session", "sessions", multiple=True, metavar="ID", help="Serve only this one. Repeatable."
)
@click.option("--executor", metavar="NAME", help="Whose conversations COMMAND serves.")
@click.option("--concurrency", default=4, show_default=True, help="Turns to run at once.")
@click.option("--turn-timeout", type=float, metavar="SECONDS", help="Interrupt a longer Turn.")
@click.pass_obj
def work(
    options: Options,
    command: tuple[str, ...],
    drain: bool,
    sessions: tuple[str, ...],
    executor: str | None,
    concurrency: int,
    turn_timeout: float | None,
) -> None:
    """Run queued Turns, and log each one.

    Without COMMAND, Codex runs them on each conversation's own thread.

    COMMAND runs once for each Turn in the conversation's project, with the input on stdin and the
    answer on stdout. {thread}, {session}, {project}, {turn} and {schema} in its arguments are
    filled in.

    Ctrl-C or SIGTERM interrupts the running Turns and exits.
    """
    _log_to_terminal()
    _treat_as_ctrl_c(signal.SIGTERM, signal.SIGHUP)
    with options.open("write") as runtime:
        sessions = tuple(runtime.resolve("session", each) for each in sessions)
        runtime.after_commit(partial(_log_turn, runtime))
        chosen: Executor
        if command:
            serves = _known(runtime, executor) if executor else _only_executor(runtime, sessions)
            chosen = CommandExecutor(command, serves=serves)
        else:
            chosen = _codex(runtime, executor)
        worker = Worker(
            runtime,
            chosen,
            sessions=sessions or None,
            concurrency=concurrency,
            turn_timeout=turn_timeout,
        )
        if drain:
            count = worker.drain()
            logger.info("Ran %d %s.", count, "Turn" if count == 1 else "Turns")
        else:
            with suppress(KeyboardInterrupt):
                logger.info("Serving %s. Ctrl-C stops.", runtime.path)
                worker.run()
            logger.info("Stopped.")


def _codex(runtime: Runtime, executor: str | None) -> Executor:
    if executor not in (None, "codex"):
        raise InvalidInput("Only codex is built in. Give a command: peerturn work -- COMMAND.")
    if not find_spec("openai_codex"):
        raise click.ClickException(
            'Codex needs an extra: run pip install ".[codex]" in peerturn\'s checkout. '
            "For another agent, give its command: peerturn work -- COMMAND."
        )
    from peerturn.executors.codex import CodexExecutor  # Late, since it takes half a second.

    return CodexExecutor(runtime)


def _known(runtime: Runtime, executor: str) -> str:
    """A mistyped name would serve nothing, and look like an idle worker."""
    used = (each.identity.executor for each in runtime.conversations())
    if executor in runtime.executors or executor in used:
        return executor
    raise InvalidInput(
        f"The executor {executor!r} is not listed, and no conversation uses it. "
        "Check the name, or list it with `peerturn executors --add`."
    )


def _only_executor(runtime: Runtime, sessions: tuple[str, ...]) -> str | None:
    """A grant names an executor, so one command must not take the Turns of several."""
    served = map(runtime.conversation, sessions) if sessions else runtime.conversations()
    names = {each.identity.executor for each in served if sessions or each.connected}
    if len(names) > 1:
        raise InvalidInput(
            f"The conversations use several executors: {', '.join(map(repr, sorted(names)))}. "
            "Say with --executor which of them this command is."
        )
    return next(iter(names or runtime.executors), None)


def _treat_as_ctrl_c(*numbers: signal.Signals) -> None:
    for number in numbers:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As `nohup` leaves SIGHUP.
            signal.signal(number, signal.default_int_handler)


def _log_turn(runtime: Runtime, event: Event) -> None:
    if event.machine != "turn" or not (event.trigger == "start" or event.dest in TURN.final):
        return
    turn = runtime.turn(event.entity_id)
    if event.trigger == "start":
        note = turn.message[:_MESSAGE_WIDTH] + "…" * (len(turn.message) > _MESSAGE_WIDTH)
    else:
        note = ": ".join(filter(None, [turn.cause, turn.detail]))
    logger.info("%s  %s  %s  %s", turn.session_id, turn.key, event.dest, note)


class _TerminalLog(logging.Handler):
    """One harmless line for each record: news on stdout, and trouble on stderr."""

    def __init__(self) -> None:
        super().__init__()
        self._warned_at: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage().rstrip()
        if record.exc_info and record.exc_info[1]:
            text += f": {record.exc_info[1]!r}"
        if record.levelno > logging.INFO and self._is_repeat(text, record.created):
            return
        moment = time.strftime("%H:%M:%S", time.localtime(record.created))
        with suppress(OSError):  # Nobody reads the log any more, but the Turns still matter.
            click.echo(f"{moment}  {harmless(text)}", err=record.levelno > logging.INFO)

    def _is_repeat(self, text: str, now: float) -> bool:
        """A worker meets the same obstacle every second for as long as it lasts."""
        recent = {said: at for said, at in self._warned_at.items() if now - at < _QUIET_SECONDS}
        self._warned_at = {text: now} | recent
        return text in recent


def _log_to_terminal() -> None:
    logger.handlers = [_TerminalLog()]
    logger.setLevel(logging.INFO)
