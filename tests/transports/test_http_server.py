import asyncio
import json
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from peerturn import InvalidInput, Runtime, testing
from peerturn.transports.http_server import asgi_app, listen
from support.entry_points import PATH, connect, peerturn, request_parameters, serving
from support.patience import PATIENCE, until
from support.sharing import locked

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Runtime(tmp_path_factory.mktemp("served") / "store.db") as runtime:
        yield testing.scene(runtime)


@pytest.fixture(scope="module")
def url(scene):
    with serving(scene.runtime.path) as url:
        yield url


def body(scene, operation_id="never-accepted", **changes):
    supplied = {
        "operation": "request",
        "requester": scene.requester.ref.to_json(),
        "coordination_runtime_root": scene.runtime.id,
    }
    return json.dumps(supplied | request_parameters(scene, operation_id) | changes).encode()


@pytest.fixture
def refusal(scene, url):
    """Sends what must be refused, changing nothing and keeping the runtime's id secret."""

    def send(content, headers=JSON, method="POST", path=PATH):
        before = scene.runtime.events()
        with closing(connect(url)) as connection:
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            text = response.read().decode()
        assert scene.runtime.id not in text + str(response.headers)
        assert scene.runtime.events() == before
        reply = json.loads(text)
        assert reply["ok"] is False
        return response.status, reply["code"], reply["error"]

    return send


def status_of(url, content, headers=JSON):
    with closing(connect(url)) as connection:
        connection.request("POST", PATH, content, headers)
        return connection.getresponse().status


def test_an_accepted_request_is_202_and_any_other_success_200(scene, url):
    assert status_of(url, body(scene, "op-1")) == 202
    supplied = json.loads(body(scene))
    agenda = {key: supplied[key] for key in ("requester", "coordination_runtime_root")}
    headers = {"Content-Type": "Application/JSON; charset=utf-8", "Host": "localhost"}
    assert status_of(url, json.dumps(agenda | {"operation": "agenda"}), headers) == 200


def test_another_runtime_is_409_before_anything_else_is_judged(scene, refusal):
    for changes in ({}, {"requester": 1, "operation": "x", "brief": None}):
        sent = body(scene, coordination_runtime_root="别的", **changes)
        assert refusal(sent)[:2] == (409, "runtime_mismatch")


def test_a_requester_of_another_lifetime_is_not_found(scene, refusal):
    requester = scene.requester.ref.to_json()
    requester["goal_ref"]["goal_instance_id"] = "ginst_" + "0" * 32
    assert refusal(body(scene, requester=requester))[:2] == (404, "not_found")


@pytest.mark.parametrize(
    "changes",
    [
        {"coordination_runtime_root": None},
        {"coordination_runtime_root": "\ud800"},
        {"requester": {"agent_id": "requester"}},
        {"operation": ["request"]},
        {"\ud800": 1},
    ],
    ids=ascii,
)
def test_a_bad_supplied_key_is_400(scene, refusal, changes):
    assert refusal(body(scene, **changes))[:2] == (400, "invalid_request")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"a=1", "line 1, column 1"),
        (b"[]", "must be an object"),
        (b"{}", "missing operation, requester, coordination_runtime_root"),
        (b'{"requester": 1, "requester": 2}', "duplicate key"),
        (b"[" * 100_000, "nests deeper"),
        (b'"\xff"', "not valid UTF-8"),
    ],
    ids=range(6),
)
def test_a_body_that_is_not_the_json_object_is_400(refusal, content, words):
    status, _, error = refusal(content)
    assert status == 400
    assert words in error


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.invalid"},
        {"Host": "localhost.example.invalid:80"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://localhost"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_any_origin_is_403(scene, refusal, header):
    assert refusal(body(scene), JSON | header)[:2] == (403, "forbidden")


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/plain; application/json"}])
def test_a_body_not_declared_as_json_is_415(scene, refusal, headers):
    assert refusal(body(scene), headers)[0] == 415


def test_an_oversized_body_is_413_before_it_has_all_been_sent(refusal):
    assert refusal(None, JSON | {"Content-Length": str(10**9)})[0] == 413
    unfinished = b"%x\r\n" % 10**9 + b" " * 129_001
    assert refusal(unfinished, JSON | {"Transfer-Encoding": "chunked"})[0] == 413


def test_another_method_or_path_says_which_to_use(scene, refusal):
    for status, where in ((405, {"method": "GET"}), (404, {"path": PATH + "/"})):
        found, _, error = refusal(body(scene), **where)
        assert found == status
        assert f"Use POST {PATH}" in error


def test_a_caller_that_leaves_in_mid_body_changes_nothing(scene, url):
    before = scene.runtime.events()
    with closing(connect(url)) as connection:
        connection.request("POST", PATH, body(scene), JSON | {"Content-Length": "5000"})
    assert status_of(url, b"{}") == 400
    assert scene.runtime.events() == before


def test_the_app_refuses_a_peer_on_another_machine(scene):
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": PATH, "headers": headers}
    sent = asyncio.Queue()
    asyncio.run(asgi_app(scene.runtime)(scope | {"client": ("192.0.2.1", 1)}, None, sent.put))
    assert sent.get_nowait()["status"] == 403


@contextmanager
def hosting(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def test_a_host_mounts_the_app_beside_its_own_routes_and_its_hooks_run(runtime, caplog):
    scene = testing.scene(runtime)
    vetoes = [RuntimeError("the host's secret")]

    @runtime.before_commit
    def veto_once(event, db):
        if vetoes:
            raise vetoes.pop()

    own = Route("/health", lambda _: PlainTextResponse("fine"))
    with hosting(Starlette(routes=[own, Mount("/", asgi_app(runtime))])) as url:
        with closing(connect(url)) as connection:
            connection.request("GET", "/health")
            assert connection.getresponse().read() == b"fine"
            connection.request("POST", PATH, body(scene, "op-1"), JSON)
            failure = json.load(connection.getresponse())
        assert status_of(url, body(scene, "op-1")) == 202
    assert failure["code"] == "internal_error"
    assert "secret" not in failure["error"]
    assert "the host's secret" in caplog.text
    assert len(scene.conversation.turns()) == 1


def test_a_read_is_answered_while_more_writes_than_threads_wait_for_the_lock(path):
    def status(operation):
        caller = {"requester": requester.ref.to_json(), "coordination_runtime_root": runtime.id}
        return status_of(url, json.dumps({"operation": operation, **caller}))

    with Runtime(path, busy_timeout=PATIENCE) as runtime, hosting(asgi_app(runtime)) as url:
        requester = testing.scene(runtime).requester
        with ThreadPoolExecutor(50) as pool:
            with locked(path):
                writes = [pool.submit(status, "read") for _ in range(50)]
                until(lambda: len(runtime._store.writer._ready) == 50)
                assert status("agenda") == 200
            assert {write.result() for write in writes} == {200}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "example.invalid"])
def test_it_listens_only_on_loopback(host, monkeypatch):
    monkeypatch.delattr(socket, "create_server")
    with pytest.raises(InvalidInput, match="must be a loopback address"):
        listen(host, 0)


def test_a_port_in_use_is_explained():
    with listen("localhost", 0) as first, pytest.raises(InvalidInput, match="Choose another port"):
        listen("localhost", first.getsockname()[1])


def test_ctrl_c_ends_the_server_quietly(scene):
    command = peerturn(scene.runtime.path, "serve", "--port", 0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            assert status_of(server.stdout.readline().decode().strip(), b"{}") == 400
        finally:
            server.send_signal(signal.SIGINT)
        assert (*server.communicate(), server.returncode) == (b"", b"", 0)
