"""The asyncio example, run as a server and used as a browser and an agent would use it."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from peerturn import GrantRequired, Runtime, testing
from support.patience import PATIENCE, until

EXAMPLE = Path(__file__).parents[2] / "examples" / "asyncio_host.py"


class Tab:
    """One chat, open in a browser."""

    def __init__(self, port, chat):
        self.port, self.chat = port, chat
        assert self.send("PUT", "")[0] == 204
        self._connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self._connection.request("GET", f"/chats/{chat}/feed")
        self._feed = self._connection.getresponse()
        assert self._feed.readline() == b": listening\n"

    def send(self, method, route, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, f"/chats/{self.chat}{route}", json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read()
        is_json = response.headers["content-type"] == "application/json"
        return response.status, json.loads(text) if is_json else text

    def news_until(self, **last):
        seen = [{}]
        while not last.items() <= seen[-1].items():
            line = self._feed.readline()
            assert line, "The feed ended."
            if line.startswith(b"data: "):
                seen.append(json.loads(line.removeprefix(b"data: ")))
        return seen

    def replies(self):
        return [entry["reply"] for entry in self.send("GET", "")[1]]

    def close(self):
        self._connection.close()


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("chat") / "chat.db"


@pytest.fixture(scope="module")
def port(store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, EXAMPLE, store, str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **quiet) as server:
        try:
            until(lambda: server.poll() is not None or is_listening(port))
            yield port
            with closing(Tab(port, "left-open")):
                server.send_signal(signal.SIGINT)
                log = server.communicate(timeout=PATIENCE)[1]
        finally:
            server.kill()
    assert (server.returncode, "Traceback" in log) == (0, False), log


@pytest.fixture
def tab(port, request):
    with closing(Tab(port, f"chat-{abs(hash(request.node.name))}")) as opened:
        yield opened


def test_a_reply_is_streamed_and_an_attachment_reaches_the_model_once(tab):
    message = {"text": "Hello", "attachment": "cat.png"}
    assert tab.send("PUT", "/turns/hello", message)[0] == 202
    words = [news["word"] for news in tab.news_until(state="completed") if "word" in news]
    assert tab.send("PUT", "/turns/hello", message) == (202, {"state": "completed"})
    assert len(words) == 7
    assert ["".join(words)] == tab.replies() == ["You said: Hello I have read cat.png. "]


def test_stop_ends_a_reply_and_keeps_what_was_said(tab):
    tab.send("PUT", "/turns/long", {"text": "on " * 5000})
    tab.news_until(word="on ")
    assert tab.send("DELETE", "/turns/long")[0] == 200
    tab.news_until(state="cancelled")
    [reply] = tab.replies()
    assert reply.startswith("You said: on ")
    assert reply.count("on ") < 5000


@pytest.mark.parametrize(
    ("approved", "reply"), [(True, "You said: deploy "), (False, "I did not deploy.")]
)
def test_a_turn_waits_for_an_approval(tab, store, approved, reply):
    key = f"deploy-{approved}"
    tab.send("PUT", f"/turns/{key}", {"text": "deploy"})
    tab.news_until(approve="deploy")
    with Runtime(store, readonly=True) as runtime:
        assert runtime.item(key).blocked_by == "waiting_for_owner"
    assert tab.send("PUT", f"/turns/{key}/approval", {"approved": approved})[0] == 204
    tab.news_until(state="completed")
    assert tab.replies() == [reply]
    assert tab.send("PUT", f"/turns/{key}/approval", {"approved": True})[0] == 404


def test_an_agent_can_ask_only_between_allow_and_revoke(tab, store):
    with Runtime(store) as runtime:
        agent = runtime.register("audit", "auditor")
        agent.open_source("rounding", "Check the rounding")
        assert [each["purpose"] for each in tab.send("GET", "/askers")[1]] == ["Check the rounding"]

        assert tab.send("PUT", "/grants/rounding")[0] == 204
        recipient = runtime.conversation(tab.chat).recipient
        sent = agent.request("rounding", recipient, "first", testing.brief("The export"))
        assert (
            agent.wait(sent.request_id, timeout=PATIENCE).result.text == "Looked into: The export"
        )

        assert tab.send("DELETE", "/grants/rounding")[0] == 204
        with pytest.raises(GrantRequired):
            agent.request("rounding", recipient, "second", testing.brief())


def test_bad_input_and_a_foreign_host_name_are_refused(tab):
    assert tab.send("PUT", "/turns/empty", {"text": ""})[0] == 400
    assert tab.send("PUT", "/turns/list", ["Hello"])[0] == 400
    assert tab.send("DELETE", "/turns/unknown")[0] == 404
    assert tab.send("GET", "", Host="elsewhere.example")[0] == 400
    assert tab.replies() == []
