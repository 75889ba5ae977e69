"""A program that runs a command, and ends everything that the command started.

It is a process of its own so that it can do so when the worker is killed too. Its argument is the
descriptor of a socket, from which it reads its orders, and to which it reports in lines of JSON.
The end of that socket's input tells it to stop. It starts once for each Turn, so it imports little.
"""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.01
# The most that Linux gives by default, and so also enough to empty a pipe in one read.
_PIPE_BYTES = 1 << 20


def main(channel: int) -> None:
    with open(channel, "rb", closefd=False) as lines:
        orders = json.loads(lines.readline())
    sys.path.append(orders["psutil"])
    adopts = _adopt_orphans()
    signals = _signals_as_input(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    output = _Output(orders["max_bytes"])
    try:
        command = _Command(orders["argv"], orders["env"], output)
    except (OSError, ValueError) as error:
        _report(channel, error=str(error))
        return
    _report(channel, pid=command.pid)
    # A fork of the worker would keep the socket open, so its death is looked for as well.
    while (has_children := command.reap()) and command.status is None:
        ready = output.copy_or_wait(0.25, channel, signals)
        if channel in ready or os.getppid() != orders["worker"] or output.is_cut:
            break
        if signals in ready:
            os.read(signals, 1024)
    stopped = command.reap() and command.status is None
    if has_children or not adopts:
        command.end(orders["grace"])
    output.copy_or_wait(0)
    _report(
        channel,
        status=command.status,
        stopped=stopped,
        too_long=output.room < 0,
        error=output.error,
    )


class _Output:
    """Pipes for the command's stdout and stderr, which are copied to the guard's own files.

    Given the files themselves, a command would empty one by opening /dev/stdout, and could fill
    the disk. The writing ends stay open here, so nothing waits for a pipe to close.
    """

    def __init__(self, max_bytes: int) -> None:
        self.room = max_bytes
        self.error: str | None = None
        (out, self.stdout), (err, self.stderr) = os.pipe(), os.pipe()
        self._files = {out: 1, err: 2}
        if sys.platform == "linux":
            for pipe in self._files:
                with suppress(OSError):  # Node drops what does not fit in the pipe as it exits.
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def is_cut(self) -> bool:
        return self.room < 0 or self.error is not None

    def copy_or_wait(self, seconds: float, *others: int) -> list[int]:
        """Returns the descriptors that had something to read."""
        ready = select.select([*self._files, *others], [], [], seconds)[0]
        for pipe in self._files.keys() & ready:
            data = os.read(pipe, _PIPE_BYTES)
            if not self.is_cut:
                self._keep(self._files[pipe], data[: self.room])
                self.room -= len(data)
        return ready

    def _keep(self, file: int, data: bytes) -> None:
        try:
            while data:
                data = data[os.write(file, data) :]
        except OSError as error:
            self.error = (
                f"The command's output cannot be kept: {error.strerror}. "
                "Make room for temporary files, or set TMPDIR."
            )


class _Command:
    def __init__(self, argv: list[str], env: dict[str, str], output: _Output) -> None:
        self._output = output
        # It is kept, since a `Popen` that is dropped would collect the status itself.
        self._process = subprocess.Popen(
            argv, env=env, stdout=output.stdout, stderr=output.stderr, start_new_session=True
        )
        self.pid = self._process.pid
        self.status: int | None = None
        self._family: list[psutil.Process] = []
        """Parents first: one whose child ended sooner could exit without getting its signal."""

    def reap(self) -> bool:
        """Collects the children that have ended, and says whether any is left."""
        with suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                if child[0] == self.pid:
                    self.status = os.waitstatus_to_exitcode(child[1])
            return True
        return False

    def end(self, grace: float) -> None:
        """SIGTERM for all, and SIGKILL for what is left after `grace`. Returns when none is."""
        self._find_family()
        deadline = time.monotonic() + grace
        self._send(signal.SIGTERM)
        self._send(signal.SIGCONT)  # A suspended process handles no signal.
        while self._find_family():
            if time.monotonic() >= deadline:
                self._send(signal.SIGKILL)
            self._output.copy_or_wait(_POLL_SECONDS)
        self.reap()

    def _find_family(self) -> bool:
        import psutil  # Late, since most commands leave nothing to find.

        self.reap()
        found = [*self._family, *psutil.Process().children(recursive=True)]
        found += in_session(self.pid)  # Where orphans cannot be adopted, their session shows them.
        self._family = list(dict.fromkeys(found))
        self._send(0)
        return bool(self._family)

    def _send(self, number: int) -> None:
        """Forgets a process that is gone, or that runs as another user and cannot be ended."""
        import psutil

        for process in list(self._family):
            try:
                process.send_signal(number)
            except psutil.Error:
                self._family.remove(process)


def in_session(leader: int) -> "list[psutil.Process]":
    import psutil

    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                found.append(psutil.Process(pid))
    return found


def _adopt_orphans() -> bool:
    """On Linux a process whose parent ends becomes our child, so that none can slip away."""
    if sys.platform != "linux":
        return False
    import ctypes

    return not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def _signals_as_input(*numbers: signal.Signals) -> int:
    """These signals now end a `select` on the descriptor returned, and do nothing else."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return readable


def _report(channel: int, **facts: Any) -> None:
    with suppress(OSError):  # The worker is dead.
        os.write(channel, json.dumps(facts).encode() + b"\n")


if __name__ == "__main__":
    # `select` refuses a descriptor above 1023, which a host with many open files hands on.
    main(os.dup(int(sys.argv[1])))
