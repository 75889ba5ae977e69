"""An app-server of our own, for a thread that nobody has open."""

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from attrs import Factory, frozen

from peerturn.executors.codex.approvals import decline
from peerturn.executors.codex.errors import CodexFailed, LinkLost
from peerturn.executors.codex.files import login_stamp
from peerturn.executors.codex.link import Link, in_background
from peerturn.executors.codex.program import codex_home, find_codex, require_version
from peerturn.executors.codex.protocol import Json

_EXIT_SECONDS = 2.0
_UNLOAD_SECONDS = 0.5
# A login that is kept in the system's keyring leaves no stamp.
_FRESH_SECONDS = 30.0
_LAST_WORDS_BYTES = 1_000


@frozen
class Launch:
    """How to start an app-server."""

    program: str | None = None
    overrides: tuple[str, ...] = ()
    whole_command: tuple[str, ...] | None = None
    cwd: str | None = None
    extra_environment: Mapping[str, str] = Factory(dict)

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.extra_environment}

    @property
    def home(self) -> Path:
        return codex_home(self.environment)

    @property
    def command(self) -> tuple[str, ...]:
        if self.whole_command:
            return self.whole_command
        settings = (*self.overrides, "thread_unload_delay_secs=0")
        overrides = [word for each in settings for word in ("--config", each)]
        return (self.program or find_codex(self.environment), *overrides, "app-server")


def require_usable_codex(timeout: float) -> None:
    """A Codex that is too old may not even have an app-server to ask."""
    program = find_codex()
    # A file, since a pipe stays open for as long as any child that a wrapper leaves behind.
    with tempfile.TemporaryFile() as said:
        try:
            process = subprocess.Popen(
                [program, "--version"],
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise _cannot_start(program, error) from None
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise CodexFailed(
                f"`{program} --version` did not finish within {timeout:g} seconds. "
                "Run it yourself to see what it waits for."
            ) from None
        finally:
            _kill_if_running(process)
        said.seek(0)
        require_version(said.read().decode(errors="replace"))


class OwnServer(Link):
    """It declines whatever Codex asks a person. A thread stays locked until it is unloaded."""

    is_ours = True

    def __init__(self, launch: Launch, timeout: float) -> None:
        super().__init__(timeout)
        self._home, command = launch.home, launch.command
        self._login, self._began = login_stamp(self._home), time.monotonic()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command,
                cwd=launch.cwd,
                env=launch.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                # At a terminal's Ctrl-C it would die on the spot, and leave its commands running.
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise _cannot_start(command[0], error) from None
        assert self._process.stdin
        self._stdin = self._process.stdin
        os.set_blocking(self._stdin.fileno(), False)
        in_background(self._read)
        self._initialize()

    @property
    def is_fresh(self) -> bool:
        """Each Codex reads its account only once."""
        is_young = time.monotonic() - self._began < _FRESH_SECONDS
        return super().is_fresh and is_young and self._login == login_stamp(self._home)

    def unload(self, thread_id: str) -> bool:
        """Whether Codex has closed the thread. It waits a minute, if it was not told otherwise."""
        with suppress(CodexFailed):
            self.call("thread/unsubscribe", {"threadId": thread_id})
            return self.hears("thread/closed", thread_id, _UNLOAD_SECONDS)
        return False

    def close(self) -> None:
        self._stdin.close()
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        _kill_if_running(self._process)

    def _send(self, message: Json) -> None:
        unsent = memoryview(json.dumps(message).encode() + b"\n")
        deadline = time.monotonic() + self._timeout
        with suppress(BrokenPipeError):  # The reader says why.
            while unsent:
                try:
                    unsent = unsent[os.write(self._stdin.fileno(), unsent) :]
                except BlockingIOError:
                    self._await_room(deadline)

    def _await_room(self, deadline: float) -> None:
        room = select.poll()
        room.register(self._stdin, select.POLLOUT)
        if not room.poll(max(deadline - time.monotonic(), 0) * 1000):
            self.is_lost = True
            raise LinkLost(
                f"Codex did not read its input within {self._timeout:g} seconds. "
                "Check that `codex app-server` runs."
            )

    def _receive(self, seconds: float) -> Json:
        message = super()._receive(seconds)
        if "id" in message and "method" in message:
            self._send({"id": message["id"], "result": decline(message["method"])})
        return message

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, self._stderr as stderr:
            for line in lines:
                with suppress(ValueError):  # A wrapper around Codex may print something too.
                    if isinstance(message := json.loads(line), dict):
                        self._inbox.put(message)
            stderr.seek(max(stderr.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES, 0))
            last_words = stderr.read().decode(errors="replace")
        self._inbox.put(LinkLost(f"Codex has exited. {last_words}".strip()))


def _kill_if_running(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)  # npm's `codex` is a launcher.
        process.wait()


def _cannot_start(program: str, error: OSError) -> CodexFailed:
    return CodexFailed(f"Cannot start {program}: {error.strerror}. Check how Codex is installed.")
