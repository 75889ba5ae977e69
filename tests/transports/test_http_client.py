import os
import socket
import threading
from contextlib import closing

import pytest

from peerturn import Runtime, testing
from peerturn.transports import http_client
from peerturn.transports.dispatcher import dispatch
from support.entry_points import by_command, connect, request_parameters, serving, stand_in


def post(scene, url, parameters=None, **options):
    caller = scene.runtime.id, scene.requester.ref
    parameters = parameters or request_parameters(scene)
    return http_client.post(url, *caller, "request", parameters, **options)


def saying(raw):
    return lambda handler: handler.wfile.write(raw)


def test_a_reply_dropped_after_the_commit_says_to_retry_and_the_retry_gives_one_turn(scene, path):
    def forward_and_drop(handler):
        with closing(connect(host)) as connection:
            connection.request("POST", handler.path, handler.body, dict(handler.headers))
            connection.getresponse()

    with serving(path) as host, stand_in(forward_and_drop) as (relay, received):
        with by_command(path, "--chat-url", relay) as call:
            lost = call("request", request_parameters(scene))
        [committed] = scene.conversation.turns()
        with by_command(path, "--chat-url", host) as call:
            retried = call("request", request_parameters(scene))
    assert (lost["code"], len(received)) == ("reply_lost", 1)
    assert "Retry the same operation" in lost["error"]
    assert (retried["replayed"], retried["turn_id"]) == (True, committed.key)
    assert scene.conversation.turns() == [committed]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(scene, status):
    with stand_in(saying(b"")) as (target, at_target):
        redirect = f"HTTP/1.0 {status} Moved\r\nLocation: {target}\r\n\r\n".encode()
        with stand_in(saying(redirect)) as (url, received):
            reply = post(scene, url)
    assert (len(received), at_target) == (1, [])
    assert reply["code"] == "host_unavailable"
    assert "no redirect is followed" in reply["error"]


def test_no_proxy_is_used_whatever_the_environment_says(scene, path):
    with serving(path) as host, stand_in(saying(b"")) as (proxy, at_proxy):
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
        env = os.environ | proxies | {name.upper(): value for name, value in proxies.items()}
        with by_command(path, "--chat-url", host, env=env) as call:
            assert call("request", request_parameters(scene))["ok"]
    assert at_proxy == []


@pytest.mark.parametrize(
    "raw",
    [
        b"HTTP/1.1 202 Accepted\r\ncontent-le",
        b'HTTP/1.1 202 OK\r\nPeerturn-Reply: 1\r\nContent-Length: 99\r\n\r\n{"ok"',
        b"HTTP/1.1 202 OK\r\nPeerturn-Reply: 1\r\n",
        b'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{"ok": true}',
        b"HTTP/1.1 502 Bad Gateway\r\n\r\n<html>",
        b"not HTTP\r\n",
    ],
)
def test_a_cut_or_foreign_reply_is_never_taken_for_an_answer(scene, raw):
    with stand_in(saying(raw)) as (url, _):
        assert post(scene, url)["code"] == "reply_lost"


def test_a_silent_host_times_out(scene):
    given_up = threading.Event()
    with stand_in(lambda _: given_up.wait()) as (url, _):
        reply = post(scene, url, timeout=0.2)
        given_up.set()
    assert reply["code"] == "reply_lost"
    assert "0.2 seconds" in reply["error"]


def test_a_host_that_is_not_listening_says_how_to_start_one(scene):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        reply = post(scene, f"http://127.0.0.1:{reserved.getsockname()[1]}")
    assert reply["code"] == "host_unavailable"
    assert "peerturn serve" in reply["error"]


def test_a_bad_url_or_a_supplied_key_is_refused_before_connecting(scene):
    with stand_in(saying(b"")) as (url, received):
        replies = [post(scene, f"{url}/api"), post(scene, url, {"operation": "read"})]
    assert ([reply["code"] for reply in replies], received) == (["invalid_request"] * 2, [])


def test_a_host_of_another_store_takes_nothing_and_refuses_as_the_dispatcher_does(scene, tmp_path):
    with Runtime(tmp_path / "other.db") as runtime, serving(runtime.path) as host:
        other = testing.scene(runtime)
        assert post(scene, host)["code"] == "runtime_mismatch"
        unsendable = request_parameters(other, context="\ud800")
        assert post(other, host, unsendable) == dispatch(other.requester, "request", unsendable)
        assert other.conversation.turns() == scene.conversation.turns() == []
