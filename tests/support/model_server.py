"""A loopback stand-in for the model behind Codex. It speaks just enough of the Responses API."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from attrs import Factory, frozen

from support.patience import PATIENCE

TITLE = "Heron watch"

CONFIG = """\
model = "stand-in"
model_provider = "mock"

[features]
plugins = false
apps = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""

_ids = count()


def message(text, phase="final_answer"):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "role": "assistant", "id": f"msg_{next(_ids)}", "content": content}
    return item | ({"phase": phase} if phase else {})


def call(name, **arguments):
    call_id = f"call_{next(_ids)}"
    arguments = json.dumps(arguments)
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}


def escalation(command="touch made"):
    """A call that needs the person's approval, under the policy `on-request`."""
    return call(
        "exec_command", cmd=command, sandbox_permissions="require_escalated", justification="Why"
    )


def _wanted_fields(request):
    wanted = (request.get("text") or {}).get("format")
    return wanted["schema"]["properties"] if wanted else {}


def answer(request, text="It holds."):
    """`text`, inside a valid answer if the request carries a schema."""
    fields = _wanted_fields(request)
    if not fields:
        return text
    pinned = {name: fields[name]["enum"][0] for name in ("request_revision", "request_digest")}
    return json.dumps({"decision": "adopt", "reason": "Checked.", "text": text, **pinned})


def heard(request):
    """The person's messages and the tools' outputs in a request, oldest first."""
    texts = []
    for item in request["input"]:
        body = item["content"] if item.get("role") == "user" else item.get("output")
        if body is not None:
            parts = [body] if isinstance(body, str) else [part.get("text", "") for part in body]
            texts.append("".join(parts))
    return texts


class Pause:
    """A reply that stops in mid-stream until it is released, and then goes on with `then`."""

    def __init__(self, then=None):
        self.reached = threading.Event()
        self.released = threading.Event()
        self._then = then or (lambda request: [message(answer(request, "After the pause."))])

    def __call__(self, request):
        yield message("Working on it.", "commentary")
        self.reached.set()
        self.released.wait(PATIENCE * 2)
        yield from self._then(request) if callable(self._then) else self._then

    def reach(self):
        assert self.reached.wait(PATIENCE), "The model was never asked."


@frozen
class Refusal:
    """An HTTP error, with these fields in its `error` object."""

    status: int
    error: dict = Factory(dict)
    headers: dict = Factory(dict)


@frozen
class Spent:
    """Among a reply's items, the tokens that it reports. Many make Codex compact the history."""

    tokens: int


class ModelServer(ThreadingHTTPServer):
    """Gives each request the next reply in `script`, and after those what `usual` returns.

    A reply is output items, an HTTP status, a `Refusal`, or a function from the request to one of
    those. Messages are streamed word by word. The UI's requests for a title are answered apart.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = deque()
        self.usual = lambda request: [message(answer(request))]
        self.requests = []
        self.config = CONFIG.format(port=self.server_port)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        fields = _wanted_fields(request)
        if "title" in fields:
            return [message(json.dumps(dict.fromkeys(fields, TITLE)))]
        self.requests.append(request)
        reply = self.script.popleft() if self.script else self.usual
        reply = reply(request) if callable(reply) else reply
        return Refusal(reply) if isinstance(reply, int) else reply


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        self._begin(200, "application/json")
        self.wfile.write(b'{"models": []}')

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(request)
        with suppress(ConnectionError):  # Codex was interrupted.
            if isinstance(reply, Refusal):
                self._begin(reply.status, "application/json", reply.headers)
                error = {"message": "The stand-in refuses.", **reply.error}
                self.wfile.write(json.dumps({"error": error}).encode())
            else:
                self._stream(reply)

    def log_message(self, *_):
        pass

    def _stream(self, items):
        self._begin(200, "text/event-stream")
        response = {"id": f"resp_{next(_ids)}"}
        self._send("response.created", response=response)
        for item in items:
            if isinstance(item, Spent):
                spent = {"input_tokens": item.tokens, "total_tokens": item.tokens}
                response["usage"] = {"output_tokens": 0, **spent}
                continue
            if item["type"] == "message":
                self._send("response.output_item.added", item=item | {"content": []})
                for word in re.findall(r"\s*\S+\s*", item["content"][0]["text"]):
                    self._send("response.output_text.delta", item_id=item["id"], delta=word)
            self._send("response.output_item.done", item=item)
        self._send("response.completed", response=response)

    def _begin(self, status, content_type, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, kind, **fields):
        data = json.dumps({"type": kind, **fields})
        self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())
