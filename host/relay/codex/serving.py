"""Serves the UI until it ends. If a server ends first, the UI connects again and gets another."""

import asyncio
import json
import os
import socket
import struct
import sys
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, unix_serve
from websockets.exceptions import ConnectionClosed

from peerturn.executors.codex.protocol import Json
from peerturn.relay.codex.launch import Launched
from peerturn.relay.codex.settings import Settings
from peerturn.relay.codex.switchboard import Sitting, Switchboard
from peerturn.relay.codex.wire import Wire
from peerturn.relay.store import LazyStore

_LONGEST_LINE = 2**31
_PEERS_PID = (0, 2) if sys.platform == "darwin" else (socket.SOL_SOCKET, socket.SO_PEERCRED)


class Relay:
    def __init__(self, launched: Launched, store: LazyStore) -> None:
        self._launched = launched
        self._sitting = Sitting(store, Settings(launched.arguments))

    async def run(self) -> Json | None:
        """Returns the thread that the person opened last."""
        # A UI that is suspended answers no ping, and has not gone.
        async with unix_serve(
            self._serve,
            sock=self._launched.listener,
            compression=None,
            max_size=None,
            ping_interval=None,
        ):
            await asyncio.to_thread(self._launched.ui.wait)
        await self._sitting.store.close()
        return self._sitting.last_thread

    async def _serve(self, ui: ServerConnection) -> None:
        if not _is_from_this_terminal(ui.transport.get_extra_info("socket")):
            return
        with suppress(ConnectionClosed):
            greeting = json.loads(await ui.recv())
            # A server fails if it and the UI create or migrate Codex's databases at one moment.
            if not await self._relay(ui, greeting):
                await self._relay(ui, greeting)

    async def _relay(self, ui: ServerConnection, greeting: Json) -> bool:
        """Until either side ends. It is false if the server never started."""
        server = self._launched.take_server()
        reader, writer = await asyncio.open_connection(
            sock=server.streams.dup(), limit=_LONGEST_LINE
        )
        wire = Wire(ui, reader, writer)
        board = Switchboard(wire, self._sitting)
        board.from_ui(greeting)
        hearing = [asyncio.create_task(each) for each in (board.hear_ui(), board.hear_server())]
        try:
            for ended in (await asyncio.wait(hearing, return_when="FIRST_COMPLETED"))[0]:
                ended.result()
        finally:
            hearing[0].cancel()
            has_failed = wire.is_broken and not board.is_initialized
            await board.close()
            writer.close()
            await asyncio.to_thread(server.stop)
        return not has_failed


def _is_from_this_terminal(connection: socket.socket) -> bool:
    """The socket's folder keeps other users out, but not the commands that Codex runs.

    Through the socket they could leave their sandbox. They are not in this terminal's session.
    """
    (pid,) = struct.unpack("i", connection.getsockopt(*_PEERS_PID, struct.calcsize("i")))
    return pid > 0 and os.getsid(pid) == os.getsid(0)
