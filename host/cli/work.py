"""`peerturn work`: a worker for a host that writes no Python."""

import logging
import signal
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

import click

from peerturn.cli.context import Options, needing_extra
from peerturn.cli.identities import identified
from peerturn.cli.work_log import WorkLog
from peerturn.executors.command import CommandExecutor
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput
from peerturn.worker.executor import Executor
from peerturn.worker.workers import Worker

logger = logging.getLogger("peerturn")


class _Terminated(KeyboardInterrupt):
    """Whoever sent it will not wait long, so it counts as a second Ctrl-C."""


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option("--drain", is_flag=True, help="Exit when nothing more can start.")
@click.option(
    "--session", "sessions", multiple=True, metavar="ID", help="Serve only this one. Repeatable."
)
@click.option("--executor", metavar="NAME", help="Whose conversations COMMAND serves.")
@click.option("--concurrency", default=4, show_default=True, help="Turns to run at once.")
@click.option("--turn-timeout", type=float, metavar="SECONDS", help="Interrupt a longer Turn.")
@click.option(
    "--codex-settings",
    type=click.File("rb"),
    metavar="FILE",
    help="TOML settings that closed Codex threads were begun with.",
)
@click.pass_obj
def work(
    options: Options,
    command: tuple[str, ...],
    drain: bool,
    sessions: tuple[str, ...],
    executor: str | None,
    concurrency: int,
    turn_timeout: float | None,
    codex_settings: BinaryIO | None,
) -> None:
    """Run queued Turns, and log each one.

    Without COMMAND, Codex runs them on each conversation's own thread.

    COMMAND runs once for each Turn in the conversation's project, with the input on stdin and the
    answer on stdout. {thread}, {session}, {project}, {turn} and {schema} in its arguments are
    filled in.

    Ctrl-C lets the running Turns finish, and exits. A second Ctrl-C or SIGTERM interrupts them.
    """
    _end_on("SIGTERM", "SIGHUP")
    with options.open("write") as runtime:
        sessions = tuple(runtime.resolve("session", each) for each in sessions)
        log = WorkLog(runtime, options.typed_db)
        chosen: Executor
        if command:
            if codex_settings:
                raise InvalidInput("--codex-settings is for Codex. Leave it out with a COMMAND.")
            serves = _known(runtime, executor) if executor else _only_executor(runtime, sessions)
            chosen = CommandExecutor(command, serves=serves)
        else:
            chosen = _codex(runtime, executor, codex_settings)
        worker = Worker(
            runtime,
            chosen,
            sessions=sessions or None,
            concurrency=concurrency,
            turn_timeout=turn_timeout,
        )
        if drain:
            log.say_pauses(chosen.serves, sessions)
            count = _work(worker, worker.drain, log)
            logger.info("Ran %d %s.", count, "Turn" if count == 1 else "Turns")
        else:
            with suppress(KeyboardInterrupt):
                logger.info("Serving %s. Ctrl-C stops.", runtime.path)
                log.say_pauses(chosen.serves, sessions)
                _work(worker, worker.run, log)
            logger.info("Stopped.")


def _work(worker: Worker, until: Callable[[], int | None], log: WorkLog) -> int | None:
    with worker:
        try:
            return until()
        except KeyboardInterrupt as interrupt:
            if not isinstance(interrupt, _Terminated):
                log.say_finishing()
                worker.finish()
            raise


def _codex(runtime: Runtime, executor: str | None, settings: BinaryIO | None) -> Executor:
    if executor not in (None, "codex"):
        raise InvalidInput("Only codex is built in. Give a command: peerturn work -- COMMAND.")
    with needing_extra("codex"):
        from peerturn.executors.codex import CodexExecutor

    if settings is None:
        return CodexExecutor(runtime)
    try:
        parsed = tomllib.load(settings)
    except ValueError as error:
        raise InvalidInput(f"{settings.name} is not TOML: {error}.") from None
    return CodexExecutor(runtime, settings=parsed)


def _known(runtime: Runtime, executor: str) -> str:
    """A mistyped name would serve nothing, and look like an idle worker."""
    used = (identity.executor for _, identity in identified(runtime.conversations()))
    if executor in runtime.executors or executor in used:
        return executor
    raise InvalidInput(
        f"The executor {executor!r} is not listed, and no conversation uses it. "
        "Check the name, or list it with `peerturn executors --add`."
    )


def _only_executor(runtime: Runtime, sessions: tuple[str, ...]) -> str | None:
    """A grant names an executor, so one command must not take the Turns of several."""
    served = map(runtime.conversation, sessions) if sessions else runtime.conversations()
    names = {its.executor for each, its in identified(served) if sessions or each.connected}
    if len(names) > 1:
        raise InvalidInput(
            f"The conversations use several executors: {', '.join(map(repr, sorted(names)))}. "
            "Say with --executor which of them this command is."
        )
    return next(iter(names or runtime.executors), None)


def _end_on(*names: str) -> None:
    def terminate(*_: object) -> None:
        raise _Terminated

    for name in names:
        # Windows has no SIGHUP, and `nohup` leaves it ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, terminate)
