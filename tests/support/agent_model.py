"""A loopback stand-in for the model behind Claude Code, Gemini CLI and opencode."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_ids = count()
_PINNED = re.compile(r'"request_revision":(\d+),"request_digest":"([0-9a-f]{64})"')


class Call(NamedTuple):
    """A step of a reply that calls a tool. A step that is a string is text."""

    name: str
    arguments: dict


class Request(NamedTuple):
    """What an agent sent, whichever its wire format."""

    tools: list[str]
    messages: list[tuple[str, str]]
    """Each is `user`, `model` or `tool`, with its text."""
    raw: str

    @property
    def prompt(self):
        """What was said since the model last spoke."""
        roles = [role for role, _ in self.messages]
        since = len(roles) - roles[::-1].index("model") if "model" in roles else 0
        return "\n".join(text for _, text in self.messages[since:])

    @property
    def results(self):
        return [text for role, text in self.messages if role == "tool"]

    def shell(self, command):
        """A call of this agent's own shell tool."""
        (name,) = {"Bash", "bash", "run_shell_command"} & set(self.tools)
        return Call(name, {"command": command, "description": "Run it"})

    def answer(self, text="It holds."):
        """A valid answer to the last brief in the history."""
        revision, digest = _PINNED.findall("\n".join(text for _, text in self.messages))[-1]
        pinned = {"request_revision": int(revision), "request_digest": digest}
        return json.dumps({"decision": "adopt", "reason": "Checked.", "text": text, **pinned})


class Pause:
    """A reply that waits until it is released, and then goes on as `then` does."""

    def __init__(self, then=lambda request: [request.answer("After the pause.")]):
        self.reached, self.released, self.then = threading.Event(), threading.Event(), then

    def __call__(self, request):
        self.reached.set()
        self.released.wait(120)
        return self.then(request)


class AgentModel(ThreadingHTTPServer):
    """Gives each request the next reply in `script`, and after those a valid answer or "Noted."

    A reply is a list of steps, an HTTP status, or a function from the `Request` to either.
    Requests without tools, such as for a title, are answered aside and not kept.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        if not request.tools:
            return ["A title"]
        self.requests.append(request)
        if not self.script:
            return [request.answer() if _PINNED.search(request.prompt) else "Noted."]
        reply = self.script.popleft()
        return reply(request) if callable(reply) else reply


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


class _Anthropic:
    def read(self, body):
        for message in body["messages"]:
            content = message["content"]
            yield "model" if message["role"] == "assistant" else "user", _text(content)
            for part in content if isinstance(content, list) else ():
                if part["type"] == "tool_result":
                    yield "tool", _text(part.get("content"))

    def tools(self, tools):
        return [tool["name"] for tool in tools]

    def events(self, steps):
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant"}
        message |= {"model": "stand-in", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message}
        for index, step in enumerate(steps):
            if isinstance(step, Call):
                block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": step.name}
                block |= {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
            else:
                block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if isinstance(steps[-1], Call) else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class _ChatCompletions:
    def read(self, body):
        roles = {"assistant": "model", "tool": "tool"}
        for message in body["messages"]:
            yield roles.get(message["role"], "user"), _text(message.get("content"))

    def tools(self, tools):
        return [tool["function"]["name"] for tool in tools]

    def events(self, steps):
        for step in steps:
            if isinstance(step, Call):
                function = {"name": step.name, "arguments": json.dumps(step.arguments)}
                call = {"index": 0, "id": f"call_{next(_ids)}", "function": function}
                yield {"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]}
            else:
                yield {"choices": [{"index": 0, "delta": {"content": step}}]}
        reason = "tool_calls" if isinstance(steps[-1], Call) else "stop"
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


class _Gemini:
    def read(self, body):
        for message in body["contents"]:
            yield message["role"], _text(message["parts"])
            for part in message["parts"]:
                if "functionResponse" in part:
                    yield "tool", json.dumps(part["functionResponse"])

    def tools(self, tools):
        return [each["name"] for tool in tools for each in tool.get("functionDeclarations", [])]

    def events(self, steps):
        parts = [
            {"functionCall": {"name": step.name, "args": step.arguments}}
            if isinstance(step, Call)
            else {"text": step}
            for step in steps
        ]
        content = {"role": "model", "parts": parts}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


_FORMATS = {
    "/v1/messages": _Anthropic(),
    "/v1/chat/completions": _ChatCompletions(),
    ":streamGenerateContent": _Gemini(),
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
        body, path = json.loads(raw), self.path.partition("?")[0]
        wire = next((wire for end, wire in _FORMATS.items() if path.endswith(end)), None)
        reply = 404
        if wire:
            request = Request(wire.tools(body.get("tools", [])), list(wire.read(body)), raw)
            reply = self.server.reply_to(request)
        with suppress(ConnectionError):  # The agent was interrupted.
            if isinstance(reply, int):
                error = {"type": "api_error", "code": reply, "message": "The stand-in refuses."}
                self._send(reply, "application/json", json.dumps({"error": error}))
            else:
                self._send(200, "text/event-stream", "".join(map(_event, wire.events(reply))))

    def log_message(self, *_):
        pass

    def _send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


def _event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
