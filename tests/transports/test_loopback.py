"""The address checks are pure, so nothing here opens a socket."""

import pytest

from peerturn import InvalidInput
from peerturn.transports.loopback import check_url, ip_of


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("http://127.0.0.1:8767", ("127.0.0.1", 8767)),
        ("http://127.0.0.1:8767/", ("127.0.0.1", 8767)),
        ("http://127.8.9.10", ("127.8.9.10", 80)),
        ("HTTP://LocalHost:65535", ("127.0.0.1", 65535)),
        ("http://[::1]:1", ("::1", 1)),
    ],
)
def test_a_plain_loopback_url_gives_its_address(url, address):
    assert check_url(url) == address
    assert check_url(check_url(url).url) == address


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:8767",
        "https://127.0.0.1",
        "http://",
        "http://example.invalid",
        "http://192.0.2.1",
        "http://0.0.0.0",
        "http://[::]",
        "http://[::ffff:c000:201]",
        "http://[127.0.0.1]",
        "http://[::1%25lo]",
        "http://localhost.example.invalid",
        "http://127.0.0.1.example.invalid",
        "http://127.1",
        "http://0177.0.0.1",
        "http://2130706433",
        "http://localhoſt",
        "http://user:hunter2@127.0.0.1",
        "http://127.0.0.1@example.invalid",
        "http://127.0.0.1\\@example.invalid",
        "http://127.0.0.1/api",
        "http://127.0.0.1//",
        "http://127.0.0.1?",
        "http://127.0.0.1#",
        "http://127.0.0.1:",
        "http://127.0.0.1:0",
        "http://127.0.0.1:65536",
        "http://127.0.0.1:٨٠",
        "http://127.0.0.1\n",
        "http://127.0.\t0.1",
    ],
)
def test_any_other_url_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInput, match="plain http on a loopback address") as refusal:
        check_url(url)
    assert "hunter2" not in str(refusal.value)


def test_a_dual_stack_sockets_ipv4_peer_is_judged_by_its_ipv4_address():
    assert ip_of("::ffff:127.0.0.1") == "127.0.0.1"
    assert ip_of("::ffff:192.0.2.1") is None
