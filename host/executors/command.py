"""An executor for any agent that has a command line."""

import json
import os
import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from peerturn.executors.guarded import run_guarded
from peerturn.handles.claim import Claim
from peerturn.machines.errors import InvalidInput
from peerturn.machines.values.fields import SECONDS, Whole, require_object, wrong_type
from peerturn.worker.executor import Executor, Interrupted

__all__ = ["CommandExecutor", "CommandFailed"]

_FACTS = ("session", "thread", "project", "turn", "schema")
_PLACEHOLDER = re.compile(r"\{(" + "|".join(_FACTS) + r")\}")
_TAIL_BYTES = 1_500


class CommandFailed(Exception):
    """The command gave no answer."""


class CommandExecutor(Executor):
    """Runs a program for each Turn, with no shell: the input on stdin, the answer on stdout.

    In its arguments `{session}`, `{thread}`, `{project}`, `{turn}` and `{schema}` (the path of the
    response schema) are filled in. They are also in its environment, as `PEERTURN_SESSION` and so
    on. A human Turn has no schema, so there an argument that names it is left out.

    It runs in the conversation's project unless `cwd` is given, and `env` adds to the worker's
    environment. All that it started ends with the Turn: SIGTERM, then SIGKILL `grace` seconds on.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        serves: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str | os.PathLike[str]] | None = None,
        grace: float = 2.0,
        max_bytes: int = 100_000_000,
    ) -> None:
        self.serves = serves
        self._program, self._arguments = _parse(command)
        self._cwd = None if cwd is None else os.path.abspath(_word("cwd", cwd))
        self._env = {
            _word("A name in env", name): _word(f"env[{name!r}]", value)
            for name, value in require_object("env", env or {}).items()
        }
        self._grace = SECONDS.check("grace", grace)
        self._max_bytes = Whole(1).check("max_bytes", max_bytes)
        self._interrupts: dict[Claim, threading.Event] = {}

    def run(self, claim: Claim) -> str:
        interrupted = self._interrupts[claim] = threading.Event()
        try:
            if claim.should_stop():
                raise InterruptedError("It was stopped before the command ran.")
            with TemporaryDirectory(prefix="peerturn-") as folder:
                return self._run(claim, _facts(claim, Path(folder)), interrupted)
        finally:
            del self._interrupts[claim]

    def interrupt(self, claim: Claim) -> None:
        if interrupted := self._interrupts.get(claim):
            interrupted.set()

    def _run(self, claim: Claim, facts: dict[str, str], interrupted: threading.Event) -> str:
        cwd = self._cwd or facts["project"]
        if not os.path.isdir(cwd):
            raise CommandFailed(f"It cannot run in {cwd}, which is not a folder.")
        # Files, since a pipe would block on a program that never reads, or a worker that dies.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(claim.model_input.encode())
            stdin.seek(0)
            ending = run_guarded(
                [self._program, *_fill(self._arguments, facts)],
                cwd=cwd,
                env=self._environment(facts, cwd),
                streams=(stdin, stdout, stderr),
                grace=self._grace,
                max_bytes=self._max_bytes,
                # With the holder's lock, a killed worker's Turn is held until its command is gone.
                keep_open=claim._store.holders.descriptors,
                should_stop=interrupted.is_set,
            )
            if ending.too_long:
                raise CommandFailed(f"It wrote more than {self._max_bytes:,} bytes.")
            if ending.status != 0 and not ending.stopped:
                said = "\n".join(filter(None, map(_tail, (stderr, stdout))))
                name = Path(self._program).name
                raise CommandFailed(f"{name} {_ended(ending.status)}. {said}".strip())
            text = _text(stdout).rstrip("\r\n")
            # A peer's answer shows by itself whether it is whole. A person's reply does not.
            if ending.stopped and not (text and claim.revision):
                raise Interrupted(text)
            return text

    def _environment(self, facts: dict[str, str], cwd: str) -> dict[str, str]:
        # Every one is set, so that none is inherited from a worker that runs this worker.
        ours = {f"PEERTURN_{fact.upper()}": facts.get(fact, "") for fact in (*_FACTS, "data")}
        # Some programs believe PWD, and would work in the worker's folder.
        return {**os.environ, "PWD": os.path.abspath(cwd), **self._env, **ours}


def _parse(command: Sequence[str | os.PathLike[str]]) -> tuple[str, list[str]]:
    if not isinstance(command, list | tuple):
        raise wrong_type("command", "a list of a program and its arguments", command)
    if not command:
        raise InvalidInput("command is empty. Give a program and its arguments.")
    name, *arguments = (_word("Each part of command", part) for part in command)
    program = shutil.which(name)
    if program is None:
        raise InvalidInput(
            f"{name!r} is not a program that can be run. Check its path and mode. "
            "No shell is used, so give each argument separately."
        )
    for option, value in pairwise(arguments):
        if option.startswith("-") and "=" not in option and value == "{schema}":
            raise InvalidInput(
                f"A human Turn has no schema, and would leave {option} without a value. "
                f"Write {option}={{schema}}, or read PEERTURN_SCHEMA."
            )
    return os.path.abspath(program), arguments


def _facts(claim: Claim, folder: Path) -> dict[str, str]:
    identity = claim.identity
    facts = {
        "session": claim.session_id,
        "thread": identity.native_thread,
        "project": identity.project,
        "turn": claim.turn.key,
    }
    if schema := claim.response_schema:
        path = folder / "schema.json"
        path.write_text(json.dumps(schema), encoding="utf-8")
        facts["schema"] = str(path)
    if claim.data is not None:
        path = folder / "data.json"
        path.write_text(json.dumps(claim.data), encoding="utf-8")
        facts["data"] = str(path)
    return facts


def _word(name: str, value: object) -> str:
    word = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(word, str):
        raise wrong_type(name, "text or a path", value)
    return word


def _fill(arguments: list[str], facts: dict[str, str]) -> list[str]:
    filled = []
    for argument in arguments:
        if "schema" in facts or "{schema}" not in argument:
            filled.append(_PLACEHOLDER.sub(lambda match: facts[match[1]], argument))
            if filled[-1].startswith("-") and not argument.startswith("-"):
                raise CommandFailed(f"{argument} starts with '-', and would be read as an option.")
    return filled


def _ended(status: int | None) -> str:
    if status is None:
        return "lost the process that guarded it"
    return f"exited with status {status}" if status > 0 else f"died of signal {-status}"


def _tail(file: IO[bytes]) -> str:
    return _text(file, max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES)).strip()


def _text(file: IO[bytes], start: int = 0) -> str:
    file.seek(start)
    return file.read().decode("utf-8-sig", errors="backslashreplace")
