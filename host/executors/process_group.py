"""Running a program so that neither it nor its children outlive their Turn."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

# A worker that is killed frees its queue at once, so its program must not go on using the thread.
# The guard is told a process group, and kills it when its input closes: that is, when we die.
_GUARD = ["/bin/sh", "-c", 'read group && { read _; kill -s KILL -- "-$group"; }']


@contextmanager
def process_group(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    stdin: IO[bytes],
    stdout: IO[bytes],
    stderr: IO[bytes],
    grace: float,
) -> Iterator["subprocess.Popen[bytes]"]:
    """On leaving, the group gets SIGTERM, and SIGKILL once the program exits or `grace` passes."""
    with subprocess.Popen(
        _GUARD, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, start_new_session=True
    ) as guard:
        assert guard.stdin
        # In a session of its own, a terminal's Ctrl-C reaches only the worker, which then decides.
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            guard.stdin.write(b"%d\n" % process.pid)
            yield process
        finally:
            _signal(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
            _signal(process.pid, signal.SIGKILL)
            guard.kill()
            process.wait()


def _signal(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS says the second of a dead group.
        os.killpg(group, number)
