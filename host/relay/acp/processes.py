"""The two programs on either side: the editor that started this one, and the agent."""

import asyncio
import os
import stat
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from peerturn.machines.errors import InvalidInput, UsageError
from peerturn.relay.acp.pipe import LONGEST_LINE, Pipe

_GRACE_SECONDS = 2.0


@asynccontextmanager
async def editor() -> AsyncIterator[Pipe]:
    streams = [os.fstat(stream.fileno()) for stream in (sys.stdin, sys.stdout)]
    are_pipes = all(stat.S_ISFIFO(each.st_mode) or stat.S_ISSOCK(each.st_mode) for each in streams)
    if not are_pipes or os.path.samestat(*streams):
        raise UsageError(
            "peerturn acp talks to an editor through two pipes. Put it where the editor's "
            "settings have the agent's, or run: toad acp 'peerturn acp -- AGENT'"
        )
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_LINE)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sys.stdout
    )
    writer = asyncio.StreamWriter(transport, protocol, None, loop)
    try:
        yield Pipe(reader, writer)
    finally:
        writer.close()
        with suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(writer.wait_closed(), _GRACE_SECONDS)


@asynccontextmanager
async def agent(command: Sequence[str]) -> AsyncIterator[tuple[Process, Pipe]]:
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=LONGEST_LINE
        )
    except OSError as error:
        raise InvalidInput(
            f"Cannot start {command[0]!r}: {error.strerror}. Install it, or give its full path."
        ) from None
    assert process.stdin
    assert process.stdout
    try:
        yield process, Pipe(process.stdout, process.stdin)
    finally:
        for end in (process.stdin.close, process.terminate, process.kill):
            with suppress(ProcessLookupError, TimeoutError):
                end()
                await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
                break
