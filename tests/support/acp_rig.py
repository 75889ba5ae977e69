"""An editor, the relay, and a mock ACP agent whose every move the test makes."""

import asyncio
import json
import socket
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, contextmanager
from functools import partial

from peerturn import Runtime, testing
from peerturn.relay.acp.pipe import LONGEST_LINE, Pipe
from peerturn.relay.acp.proxy import Proxy
from peerturn.relay.store import LazyStore
from support.acp_editor import Editor, background_loop
from support.agent_home import ACP_COMMANDS
from support.patience import PATIENCE, until

RELAY = [sys.executable, "-m", "peerturn", "acp", "--"]
MODES = {"currentModeId": "default", "availableModes": []}
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]
# Joins its standard streams to the test's socket.
_BRIDGE = """
import os, socket, sys, threading
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
def copy(source, sink):
    while data := os.read(source, 65536): os.write(sink, data)
    os._exit(3)
threading.Thread(target=copy, args=(0, link.fileno())).start(); copy(link.fileno(), 1)
"""


def answer(prompt, text="It holds."):
    request = json.loads(text_of(prompt).splitlines()[-1])
    pinned = {name: request[name] for name in ("request_revision", "request_digest")}
    return json.dumps({"decision": "adopt", "reason": "Checked.", "text": text, **pinned})


def text_of(prompt):
    return prompt["params"]["prompt"][0]["text"]


class MockAgent:
    def __init__(self, connection):
        connection.settimeout(PATIENCE)
        self._connection = connection
        self._lines = connection.makefile("rb")
        self.session = "thread-1"
        self.heard = deque()

    def hear(self, method):
        """The next message, which must have this method. A cancel may have been repeated."""
        while True:
            self.heard.append(message := json.loads(self._lines.readline()))
            if message.get("method") == method:
                return message
            assert message.get("method") == "session/cancel", message

    def send(self, **parts):
        self.write(json.dumps({"jsonrpc": "2.0", **parts}).encode())

    def write(self, line):
        self._connection.sendall(line + b"\n")

    def reply(self, request, **result):
        self.send(id=request["id"], result=result)

    def update(self, kind, **fields):
        update = {"sessionUpdate": kind, **fields}
        self.send(method="session/update", params={"sessionId": self.session, "update": update})

    def say(self, text, kind="agent_message_chunk", **fields):
        self.update(kind, content={"type": "text", "text": text}, **fields)

    def end(self, prompt, text="", reason="end_turn"):
        if text:
            self.say(text)
        self.reply(prompt, stopReason=reason)

    def serve(self, text="It holds."):
        """Answers the next prompt, a peer's or the person's, and returns its text."""
        prompt = self.hear("session/prompt")
        self.end(prompt, answer(prompt, text) if "request_digest" in text_of(prompt) else text)
        return text_of(prompt)

    def ask(self, method, **params):
        self.send(id=0, method=method, params={"sessionId": self.session, **params})
        return self.hear(None)

    def ask_permission(self, call="call-1", **params):
        """The kind of the option that was chosen."""
        tool = {"toolCallId": call, "title": "rm -r build"}
        asked = self.ask("session/request_permission", toolCall=tool, options=OPTIONS, **params)
        return asked["result"]["outcome"]["optionId"]

    def exit(self):
        self._lines.close()
        self._connection.close()


class Rig(ExitStack):
    """The relay runs on a loop in this process, unless `as_process`."""

    def __init__(self, path, *, as_process=False, name="@vendor/mock-agent"):
        super().__init__()
        self.path = path
        self.project = path.parent / "billing"
        self.start = self.enter_context(background_loop())
        self.editor = Editor(self.start)
        self.agent = MockAgent(self._spawn() if as_process else self._host())
        self.callback(self.agent.exit)
        self.callback(self.editor.quit)
        begun = self.editor.call("initialize", protocol_version=1)
        info = {"name": name, "version": "1"}
        self.agent.reply(self.agent.hear("initialize"), protocolVersion=1, agentInfo=info)
        begun.result(PATIENCE)

    def open(self, session="thread-1", **result):
        opening = self.editor.call("new_session", cwd=str(self.project), mcp_servers=[])
        self.agent.reply(self.agent.hear("session/new"), sessionId=session, modes=MODES, **result)
        self.editor.session = self.agent.session = opening.result(PATIENCE).session_id
        return self

    def load(self, history=lambda: None, project=None):
        self.editor.session = self.agent.session
        cwd = str(project or self.project)
        loading = self.editor.in_session("load_session", cwd=cwd, mcp_servers=[])
        request = self.agent.hear("session/load")
        history()
        self.agent.reply(request, modes=MODES)
        loading.result(PATIENCE)
        return self

    def _host(self):
        ours, theirs = socket.socketpair()
        relay = self.start(_relay(self.path, *self.editor.far_ends, theirs))
        self.callback(relay.result, PATIENCE)
        return ours

    def _spawn(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(PATIENCE)
            bridge = [sys.executable, "-S", "-c", _BRIDGE, str(listener.getsockname()[1])]
            self.process = spawn(bridge, self.editor, stderr=subprocess.PIPE, text=True)
            self.enter_context(self.process)
            return listener.accept()[0]


@contextmanager
def editing(name, home, runtime):
    """An editor that has started a real agent behind `peerturn acp`."""
    environment = home.environment | {"PEERTURN_DB": str(runtime.path)}
    with background_loop() as start:
        editor = Editor(start)
        with spawn(ACP_COMMANDS[name], editor, env=environment, cwd=home.project) as relay:
            try:
                editor.call("initialize", protocol_version=1).result(PATIENCE)
                yield editor
            finally:
                editor.quit()
    assert relay.returncode == 0


def spawn(agent, editor, **options):
    stdin, stdout = editor.far_ends
    with stdin, stdout:
        return subprocess.Popen([*RELAY, *agent], stdin=stdin, stdout=stdout, **options)


async def _relay(path, *connections):
    stdin, stdout, agent = [
        await asyncio.open_connection(sock=each, limit=LONGEST_LINE) for each in connections
    ]
    store = LazyStore(partial(Runtime, path, busy_timeout=0.5))
    await Proxy(Pipe(stdin[0], stdout[1]), Pipe(*agent), store, "agent").run()
    for _, writer in (stdin, stdout, agent):
        writer.close()


def connected(runtime, thread="thread-1"):
    """The thread's conversation, once it is connected."""
    found = partial(runtime.conversations, native_thread=thread)
    return until(lambda: next((each for each in found() if each.connected), None))


def allowed(runtime, thread="thread-1"):
    """A scene in which `planner` may ask the thread."""
    conversation, requester = connected(runtime, thread), runtime.register("goal", "planner")
    with runtime.transaction():  # So that the session never says that it wants a grant.
        requester.open_source("job-1", "Ship the invoice fix")
        recipient = conversation.allow("job-1").recipient
    return testing.Scene(runtime, conversation, requester, "job-1", recipient)


def ended(scene, receipt):
    """A request's Turn, once it has ended."""
    turn = partial(scene.runtime.turn, receipt.turn_key)
    until(lambda: turn().ended_at)
    return turn()
