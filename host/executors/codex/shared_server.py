"""The server that a plain `codex` starts, and shares with every other client of its home."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Self

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from peerturn.executors.codex.errors import LinkLost, ServerStopping
from peerturn.executors.codex.link import Link, in_background
from peerturn.executors.codex.program import socket_in
from peerturn.executors.codex.protocol import Json


class SharedServer(Link):
    """It never replies to what Codex asks: the first reply counts, and that is the person's."""

    is_attended = True

    def __init__(self, connection: ClientConnection, timeout: float) -> None:
        super().__init__(timeout)
        self._connection = connection
        in_background(self._read)
        self._initialize()

    @classmethod
    def if_running(cls, home: Path, timeout: float) -> Self | None:
        try:
            # It is a link, since the path of a socket must be short.
            connection = unix_connect(
                str(socket_in(home).resolve(strict=True)),
                open_timeout=timeout,
                compression=None,
                max_size=None,
                ping_interval=None,
            )
        except (FileNotFoundError, ConnectionError, ConnectionClosed):
            return None
        except (OSError, WebSocketException) as error:
            raise LinkLost(
                f"Codex's shared server cannot be reached ({error}). "
                "Run `codex app-server daemon restart`."
            ) from None
        return cls(connection, timeout)

    def close(self) -> None:
        """That ends our subscriptions, so the server unloads a thread that the person leaves."""
        self._connection.close()

    def _send(self, message: Json) -> None:
        with suppress(ConnectionClosed):  # The reader says so.
            self._connection.send(json.dumps(message))

    def _read(self) -> None:
        with suppress(ConnectionClosed):
            for text in self._connection:
                self._inbox.put(json.loads(text))
        self._inbox.put(ServerStopping())
