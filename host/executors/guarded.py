"""Running a program under `guard.py`, so that nothing that it starts outlives its Turn."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import psutil

from peerturn.executors.guard import in_session

_GUARD = str(Path(__file__).with_name("guard.py"))
_POLL_SECONDS = 0.02


class Ending(NamedTuple):
    status: int | None
    """As `Popen.returncode`, or `None` if the program could not be followed to its end."""
    stopped: bool
    """The program was told to stop before it had finished."""
    too_long: bool
    """It wrote more than `max_bytes`, and the rest was dropped."""


def run_guarded(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    streams: tuple[IO[bytes], IO[bytes], IO[bytes]],
    grace: float,
    max_bytes: int,
    keep_open: Sequence[int],
    should_stop: Callable[[], bool],
) -> Ending:
    """Returns when the program and all that it started are gone.

    Until then the descriptors in `keep_open` stay open, even if this process is killed.
    """
    orders = {
        "argv": argv,
        "env": env,
        "grace": grace,
        "max_bytes": max_bytes,
        "worker": os.getpid(),
        "psutil": str(Path(psutil.__file__).parents[1]),
    }
    channel, theirs = socket.socketpair()
    with channel:
        with theirs:
            # In a session of its own, a terminal's Ctrl-C reaches only the worker, which decides.
            guard = subprocess.Popen(
                [sys.executable, "-I", "-S", _GUARD, str(theirs.fileno())],
                cwd=cwd,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                pass_fds=[theirs.fileno(), *keep_open],
                start_new_session=True,
            )
        try:
            channel.sendall(json.dumps(orders).encode() + b"\n")
            facts = _listen(channel, guard, should_stop)
        finally:
            _hang_up(channel)
            guard.wait()
    if facts.get("error"):
        raise OSError(facts["error"])
    if "pid" in facts and "status" not in facts:  # Someone has killed the guard.
        for process in in_session(facts["pid"]):
            with suppress(OSError):  # By its group, which has any child that it has forked since.
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)
    return Ending(facts.get("status"), facts.get("stopped", False), facts.get("too_long", False))


def _listen(
    channel: socket.socket, guard: "subprocess.Popen[bytes]", should_stop: Callable[[], bool]
) -> dict[str, Any]:
    channel.settimeout(_POLL_SECONDS)
    heard = b""
    while True:
        is_gone = guard.poll() is not None
        try:
            if not (more := channel.recv(4096)):
                break
            heard += more
        except TimeoutError:
            if is_gone:  # A fork of this process has kept its end of the socket open.
                break
            if should_stop():
                _hang_up(channel)
    return {name: fact for line in heard.splitlines() for name, fact in json.loads(line).items()}


def _hang_up(channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_WR)
