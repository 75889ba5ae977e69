"""An editor made of the official ACP client, which approves whatever it is asked."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import acp
from acp.schema import AllowedOutcome, CreateTerminalResponse, TextContentBlock

from support.patience import PATIENCE, until


@contextmanager
def background_loop():
    """Gives a function that starts a coroutine on a loop in another thread."""
    loop, ended = asyncio.new_event_loop(), asyncio.Event()

    def live():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(ended.wait())

    thread = threading.Thread(target=live, daemon=True)
    thread.start()
    try:
        yield lambda coroutine: asyncio.run_coroutine_threadsafe(coroutine, loop)
    finally:
        loop.call_soon_threadsafe(ended.set)
        thread.join(PATIENCE)


class Editor:
    """Its calls return futures. `session` is the session that they are about."""

    def __init__(self, start):
        self._start = start
        (hearing, stdout), (speaking, stdin) = socket.socketpair(), socket.socketpair()
        self.far_ends = stdin, stdout
        """The standard streams of the program that it talks to."""
        self.session = None
        self.updates = []
        self.asked = []
        """The requests that reached it, by name."""
        self.approval = "allow_once"
        self.may_answer = threading.Event()
        self.may_answer.set()
        self._writers, self._agent = start(self._connect(hearing, speaking)).result(PATIENCE)

    @property
    def messages(self):
        """Each chunk on the screen, as `user: text` or `agent: text`."""
        chunks = [each for each in self.updates if each.session_update.endswith("_chunk")]
        said = [(each.session_update.split("_")[0], each.content.text.strip()) for each in chunks]
        return [f"{who}: {text}" for who, text in said if text]

    def sees(self, text):
        """Waits for a message with this text in it, and returns the last such."""
        return until(lambda: [each for each in self.messages if text in each])[-1]

    def call(self, method, /, **parameters):
        return self._start(getattr(self._agent, method)(**parameters))

    def in_session(self, method, **parameters):
        return self.call(method, session_id=self.session, **parameters)

    def open(self, project):
        opening = self.call("new_session", cwd=str(project), mcp_servers=[])
        self.session = opening.result(PATIENCE).session_id
        return self.session

    def prompt(self, text, *blocks):
        return self.in_session("prompt", prompt=[TextContentBlock(text=text), *blocks])

    def quit(self):
        self._start(self._quit()).result(PATIENCE)

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, options, **_):
        self.asked.append("permission")
        await asyncio.to_thread(self.may_answer.wait, PATIENCE)
        allow = next(each for each in options if each.kind == self.approval)
        outcome = AllowedOutcome(outcome="selected", option_id=allow.option_id)
        return acp.RequestPermissionResponse(outcome=outcome)

    async def read_text_file(self, **_):
        self.asked.append("read")
        return acp.ReadTextFileResponse(content="Unsaved words")

    async def write_text_file(self, **_):
        self.asked.append("write")

    async def create_terminal(self, **_):
        self.asked.append("terminal")
        return CreateTerminalResponse(terminal_id="terminal-1")

    async def _connect(self, hearing, speaking):
        reader, unused = await asyncio.open_connection(sock=hearing, limit=2**24)
        _, writer = await asyncio.open_connection(sock=speaking)
        agent = acp.connect_to_agent(self, writer, reader, use_unstable_protocol=True)
        return (unused, writer), agent

    async def _quit(self):
        self.may_answer.set()
        await self._agent.close()
        for writer in self._writers:
            writer.close()
