"""Which addresses are this machine. Nothing here resolves a name or opens a socket."""

import re
from ipaddress import ip_address
from typing import NamedTuple

from peerturn.machines.errors import InvalidInput

# Narrower than any URL parser, so that there is no spelling on which two of them could differ.
_AUTHORITY = re.compile(
    r"(?:(?P<name>[a-z0-9.]+)|\[(?P<ipv6>[0-9a-f]*:[0-9a-f:]+)\])(?::(?P<port>[0-9]{1,5}))?",
    re.ASCII | re.IGNORECASE,
)


class Address(NamedTuple):
    ip: str
    port: int

    @property
    def url(self) -> str:
        host = f"[{self.ip}]" if ":" in self.ip else self.ip
        return f"http://{host}:{self.port}"


def ip_of(host: str) -> str | None:
    """The loopback address that `host` spells. `localhost` is not left to a resolver."""
    try:
        ip = ip_address("127.0.0.1" if host.lower() == "localhost" else host)
    except ValueError:
        return None
    ip = getattr(ip, "ipv4_mapped", None) or ip  # How a dual-stack socket names an IPv4 peer.
    return str(ip) if ip.is_loopback else None


def address_of(authority: str) -> Address | None:
    """The loopback address in a `host[:port]`, such as a `Host` header."""
    if (parts := _AUTHORITY.fullmatch(authority)) is None:
        return None
    ip, port = ip_of(parts["name"] or parts["ipv6"]), int(parts["port"] or 80)
    return Address(ip, port) if ip and 0 < port < 2**16 else None


def check_url(url: str) -> Address:
    """The address of a plain loopback URL, or `InvalidInput`."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() == "http" and (address := address_of(rest.removesuffix("/"))):
        return address
    # The URL is not repeated, since it may hold a password.
    raise InvalidInput(
        "chat_url must be plain http on a loopback address or localhost, with no credentials, "
        "path, query or fragment, such as http://127.0.0.1:8767. Leave it out to use the store."
    )
