"""The processes of `peerturn codex`. Codex starts first, and loads while peerturn does."""

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple, NoReturn

from peerturn.relay.codex.arguments import Arguments, CannotStart

_EXIT_SECONDS = 5.0
# Its input ends unread only if the relay is killed. The UI would go on drawing over the shell.
_IF_KILLED = 'read -r _ || { kill "$0"; rm -r -- "$1"; }'


class Server(NamedTuple):
    """An app server on its standard streams, so that it ends with the relay however that ends."""

    process: subprocess.Popen[bytes]
    streams: socket.socket

    def stop(self) -> None:
        self.streams.close()
        try:
            self.process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Launched:
    """The UI, the socket that it connects to, and a server for each time that it does."""

    def __init__(
        self, program: str, arguments: Arguments, listener: socket.socket, errors: IO[bytes]
    ) -> None:
        self.arguments = arguments
        self.listener = listener
        self._program = program
        self._errors = errors
        self._spare: Server | None = self._start_server()
        # Without --cd, a UI behind a relay offers the threads of every folder to resume.
        address = f"--remote=unix://{listener.getsockname()}"
        self.ui = subprocess.Popen([program, address, f"--cd={arguments.cwd}", *arguments.ui])

    def take_server(self) -> Server:
        server, self._spare = self._spare or self._start_server(), None
        return server

    def server_errors(self) -> str:
        """What the latest server wrote, if it failed. The UI knows only that it hung up."""
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace") if self._latest.returncode else ""

    def close(self) -> None:
        self.ui.terminate()
        try:
            self.ui.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.ui.kill()
            self.ui.wait()
        if self._spare:
            self._spare.stop()

    def _start_server(self) -> Server:
        self._errors.truncate(0)
        ours, theirs = socket.socketpair()
        with theirs:
            self._latest = subprocess.Popen(
                [self._program, "app-server", *self.arguments.server],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._errors,
                cwd=self.arguments.cwd,
                start_new_session=True,  # The terminal's signals are for the UI.
            )
        return Server(self._latest, ours)


def become(program: str, typed: Sequence[str]) -> NoReturn:
    with _running(program):
        os.execv(program, [program, *typed])


@contextmanager
def launch(program: str, arguments: Arguments) -> Iterator[Launched]:
    with ExitStack() as cleanup:
        try:
            place = os.environ.get("XDG_RUNTIME_DIR")
            usable = place if place and os.access(place, os.W_OK) else None
            folder = cleanup.enter_context(tempfile.TemporaryDirectory("", "peerturn-", usable))
            listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(os.path.join(folder, "s"))
            listener.listen()
            errors = cleanup.enter_context(tempfile.TemporaryFile("a+b", dir=folder))
        except OSError as error:
            raise CannotStart(
                f"Cannot make the relay's socket: {error}. "
                "Set XDG_RUNTIME_DIR to a folder of yours with a short path."
            ) from None
        with _running(program):
            launched = Launched(program, arguments, listener, errors)
        cleanup.callback(launched.close)
        warden = subprocess.Popen(
            ["/bin/sh", "-c", _IF_KILLED, str(launched.ui.pid), folder],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        cleanup.callback(warden.communicate, b"\n")
        signal.signal(signal.SIGINT, lambda *_: None)  # The terminal sends it to the UI too.
        for ending in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(ending, lambda number, _: launched.ui.send_signal(number))
        yield launched


@contextmanager
def _running(program: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotStart(f"Cannot run {program}: {error.strerror}. Reinstall Codex.") from None
