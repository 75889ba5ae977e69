"""Real Codex and real Claude Code ask, each set up by one line. Only their model is a stand-in."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest

from peerturn import Runtime, testing
from support import agent_model, model_server
from support.agent_home import AgentHome, need_agent
from support.patience import until

pytestmark = pytest.mark.agents

QUESTION = {"question": "Can a total be rounded twice?"}


class Client:
    """Its model makes the calls that it is given. A call may be a function of the last reply."""

    def __init__(self, environment, project):
        self.environment, self.project = environment, project
        self.store = Path(environment["HOME"], ".local/share/peerturn/peerturn.db")
        self.run(self.program, "mcp", "add", "peerturn", "--", "peerturn", "mcp")

    def run(self, *command):
        options = {"env": self.environment, "cwd": self.project, "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def converse(self, *calls, resume=None):
        """The conversation's id, and the replies as its model got them."""
        replies = self.plan(*calls)
        return self.turn(resume), replies

    def plan(self, *calls):
        replies = []

        def speak(request, upcoming, is_first):
            # A client waits a second or two for a server, which a busy machine may not start.
            if passing := self.until_it_has_the_tools(request):
                self.model.script.appendleft(partial(speak, upcoming=upcoming, is_first=is_first))
                return passing
            if not is_first:
                seen = self.last_output(request)
                replies.append(json.JSONDecoder().raw_decode(seen, seen.index("{"))[0])
            if upcoming is None:
                return self.says("Done.")
            return self.calls(*(upcoming(replies[-1]) if callable(upcoming) else upcoming))

        for number, upcoming in enumerate([*calls, None]):
            self.model.script.append(partial(speak, upcoming=upcoming, is_first=not number))
        return replies


class Codex(Client):
    program = "codex"

    def __init__(self, home):
        self.model = home.model
        super().__init__(home.environment, home.project)

    def turn(self, resume):
        resuming = ["resume", resume] if resume else []
        events = self.run("codex", "exec", "--json", "--skip-git-repo-check", *resuming, "Ask.")
        return json.loads(events.splitlines()[0])["thread_id"]

    def until_it_has_the_tools(self, request):
        if "mcp__peerturn" not in {tool.get("name") for tool in request["tools"]}:
            return [model_server.call("exec_command", cmd="sleep 0.5", login=False)]
        return None

    def says(self, text):
        return [model_server.message(text)]

    def calls(self, name, arguments):
        return [model_server.call(name, **arguments) | {"namespace": "mcp__peerturn"}]

    def last_output(self, request):
        return model_server.heard(request)[-1]


class ClaudeCode(Client):
    program = "claude"

    def __init__(self, folder, model):
        self.model, home = model, AgentHome(folder, model)
        super().__init__(home.environment, home.project)

    def turn(self, resume):
        session = ["--resume", resume] if resume else []
        options = ["--output-format=json", "--allowedTools=mcp__peerturn", *session]
        return json.loads(self.run("claude", "-p", "Ask.", *options))["session_id"]

    def until_it_has_the_tools(self, request):
        """They must come without being looked up, which would be a third call."""
        if {"mcp__peerturn__ask", "mcp__peerturn__consume_peer_result"} - set(request.tools):
            return [request.shell("sleep 0.5")]
        return None

    def says(self, text):
        return [text]

    def calls(self, name, arguments):
        return [agent_model.Call(f"mcp__peerturn__{name}", arguments)]

    def last_output(self, request):
        return request.results[-1]


@pytest.fixture(params=["codex", "claude"])
def client(request, home, tmp_path):
    if request.param == "codex":
        yield Codex(home)
        return
    need_agent("claude")
    with agent_model.AgentModel() as model:
        yield ClaudeCode(tmp_path / "claude", model)


@contextmanager
def owner(client, text):
    """Allows the first job that appears in the client's store, and answers one question."""

    def attend():
        until(client.store.exists)
        with Runtime(client.store) as runtime:
            billing = runtime.connect("billing", testing.identity())
            billing.allow(until(runtime.sources)[0].parent_request_id)
            with billing.claim(wait=60) as claim:
                claim.finish(testing.answer(claim, text))

    with ThreadPoolExecutor() as pool:
        attending = pool.submit(attend)
        yield
        attending.result()


def consume(reply):
    keys = ("request_id", "result_key")
    return "consume_peer_result", {key: reply["result"][key] for key in keys}


def test_two_calls_go_from_nothing_to_a_consumed_result_with_the_grant_during_or_before(client):
    conversation = None
    for text in ("Allowed during the call.", "Allowed before it."):
        with owner(client, text):
            conversation, (asked, consumed) = client.converse(
                ("ask", QUESTION), consume, resume=conversation
            )
        assert (asked["result"]["text"], consumed["consumed"]) == (text, True)
    with Runtime(client.store) as runtime:
        assert (len(runtime.sources()), len(runtime.conversation("billing").turns())) == (1, 2)


def test_a_result_is_hidden_from_another_conversation_and_found_after_a_restart(client):
    with owner(client, "Only for the first."):
        first, _ = client.converse(("ask", QUESTION))
    look = "read_context", {}
    _, (seen, asked) = client.converse(look, ("ask", QUESTION | {"wait_seconds": 0}))
    assert (seen["peer_returns"]["items"], asked["stage"]) == ([], "awaiting_grant")
    _, (seen,) = client.converse(look, resume=first)
    assert [item["text"] for item in seen["peer_returns"]["items"]] == ["Only for the first."]


def test_the_largest_conclusion_reaches_the_model_uncut(client):
    def go_on(reply):
        return "read_context", {"cursor": reply.get("peer_returns", reply)["next_cursor"]}

    text = "结论😀x" * 5_000
    with owner(client, text):
        _, (asked, *pages) = client.converse(("ask", QUESTION), *[go_on] * 7)
    parts = [asked["result"], *(page["peer_returns"]["items"][0] for page in pages)]
    last = next(n for n, part in enumerate(parts) if part["part"]["to"] == part["part"]["of"])
    assert "".join(part["text"] for part in parts[: last + 1]) == text


@pytest.mark.parametrize("client", ["claude"], indirect=True)
def test_after_clear_claude_code_is_another_requester_of_the_same_server(client):
    for _ in range(2):
        client.plan(("ask", QUESTION | {"wait_seconds": 0}))
    streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    command = ["claude", "-p", "--allowedTools=mcp__peerturn", *streams]
    options = {"env": client.environment, "cwd": client.project, "text": True}
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, **options) as claude:
        for text in ("Ask.", "/clear", "Ask."):
            said = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(said), file=claude.stdin, flush=True)
            next(line for line in claude.stdout if json.loads(line)["type"] == "result")
    with Runtime(client.store) as runtime:
        assert len({source.requester for source in runtime.sources()}) == 2


@pytest.mark.parametrize(
    ("sandbox", "has_store", "words"),
    [
        ("read-only", False, "Use the tool `ask`"),
        ("read-only", True, "Use the tool `ask`"),
        ("workspace-write", True, "[awaiting_grant]"),  # The store is in a temporary folder.
    ],
)
def test_in_codexs_sandbox_the_command_works_or_points_to_mcp(home, sandbox, has_store, words):
    home.configure(before=f'sandbox_mode = "{sandbox}"')
    codex = Codex(home)
    if has_store:
        codex.run("peerturn", "ask", "Why", "--wait=0")
    command = {"cmd": "peerturn ask Why --wait 0.1", "login": False, "yield_time_ms": 30_000}
    home.model.script.append([model_server.call("exec_command", **command)])
    codex.turn(None)
    assert words in codex.last_output(home.model.requests[-1])
