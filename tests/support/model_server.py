"""A loopback stand-in for the model behind Codex. It speaks just enough of the Responses API."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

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


def answer(request, text="It holds."):
    """`text`, inside a valid answer if the request carries a schema."""
    wanted = (request.get("text") or {}).get("format")
    if not wanted:
        return text
    fields = wanted["schema"]["properties"]
    pinned = {name: fields[name]["enum"][0] for name in ("request_revision", "request_digest")}
    return json.dumps({"decision": "adopt", "reason": "Checked.", "text": text, **pinned})


class Pause:
    """A reply that stops in mid-stream until it is released."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    def __call__(self, request):
        yield message("Working on it.", "commentary")
        self.reached.set()
        self.released.wait(120)
        yield message(answer(request, "After the pause."))


class ModelServer(ThreadingHTTPServer):
    """Gives each request the next reply in `script`, and after those a valid answer.

    A reply is a list of output items, a function from the request to such items, or an HTTP status.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = deque()
        self.requests = []
        self.config = CONFIG.format(port=self.server_port)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._begin(200, "application/json")
        self.wfile.write(b'{"models": []}')

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.script.popleft() if self.server.script else [message(answer(request))]
        if isinstance(reply, int):
            self._begin(reply, "application/json")
            self.wfile.write(b'{"error": {"message": "The stand-in refuses."}}')
            return
        self._begin(200, "text/event-stream")
        response = {"id": f"resp_{next(_ids)}"}
        try:
            self._send("response.created", response=response)
            for item in reply(request) if callable(reply) else reply:
                self._send("response.output_item.done", item=item)
            self._send("response.completed", response=response)
        except ConnectionError:  # Codex was interrupted.
            pass

    def log_message(self, *_):
        pass

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _send(self, kind, **fields):
        data = json.dumps({"type": kind, **fields})
        self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())
