"""What a shell can do to a command: close its streams, fill its disk, delete its folder."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from peerturn.render.text import harmless


@contextmanager
def any_surroundings() -> Iterator[None]:
    """Ends the process with a short error where the system refuses something."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # It was closed, so this takes its descriptor too.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character gets its escape, and not a traceback.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except OSError as error:
        with suppress(OSError):
            click.ClickException(harmless(_explain(error))).show()
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and print that failure too.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(1)


def _explain(error: OSError) -> str:
    try:
        os.getcwd()
    except FileNotFoundError:
        if error.errno == errno.ENOENT:
            return "The current folder has been deleted. Change to another, and try again."
    if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"Cannot write the output: {error.strerror}. Make room, or send it elsewhere. "
            "Whatever the command changed is stored."
        )
    return f"The system refused an operation: {error}."
