"""Asking a local host. `http.client` knows nothing of proxies or redirects, which is the point."""

import json
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse

from peerturn.machines.errors import PeerturnError
from peerturn.machines.values.parties import RequesterRef
from peerturn.transports import http_protocol, loopback, replies
from peerturn.transports.http_protocol import (
    MEDIA_TYPE,
    PATH,
    REPLY_HEADER,
    HostUnavailable,
    ReplyLost,
)
from peerturn.transports.loopback import Address
from peerturn.transports.replies import Reply

TIMEOUT_SECONDS = 30.0  # Longer than a host waits for its store, so that `busy` gets through.


def post(
    url: str,
    runtime_id: str,
    requester: RequesterRef,
    operation: str,
    parameters: object,
    *,
    timeout: float = TIMEOUT_SECONDS,
) -> Reply:
    """Has the host at `url` run one operation. It never resends, and a failure is a reply."""
    try:
        address = loopback.check_url(url)
        body = http_protocol.pack(runtime_id, requester, operation, parameters)
        return _exchange(address, body, timeout)
    except PeerturnError as error:
        return replies.failure(error)


def _exchange(address: Address, body: bytes, timeout: float) -> Reply:
    with closing(HTTPConnection(address.ip, address.port, timeout=timeout)) as connection:
        try:
            connection.connect()
        except OSError as error:
            raise HostUnavailable(
                f"Cannot connect to {address.url}: {error.strerror or error}. Nothing was sent. "
                "Start `peerturn serve`, or leave the URL out to use the store."
            ) from error
        try:
            connection.request("POST", PATH, body, {"Content-Type": MEDIA_TYPE})
            with connection.getresponse() as response:
                return _reply(address, response)
        except TimeoutError as error:
            raise _lost(address, f"it was silent for {timeout:g} seconds") from error
        except (OSError, HTTPException) as error:
            raise _lost(address, "the connection broke") from error


def _reply(address: Address, response: HTTPResponse) -> Reply:
    if response.getheader(REPLY_HEADER):
        with suppress(ValueError):
            reply: Reply = json.loads(response.read())
            return reply
    if not 300 <= response.status < 500:
        # A reply cut off inside its headers looks like this too, so the work may have been done.
        raise _lost(address, f"what came, with HTTP status {response.status}, is not peerturn's")
    raise HostUnavailable(
        f"The service at {address.url} is not a peerturn host: it answered HTTP {response.status}, "
        "and no redirect is followed. Check the port."
    )


def _lost(address: Address, why: str) -> ReplyLost:
    return ReplyLost(
        f"No reply came from {address.url}: {why}. The operation may have been done. "
        "Retry the same operation unchanged, which is safe."
    )
