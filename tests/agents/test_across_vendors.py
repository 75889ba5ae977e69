"""Codex and Claude Code, both open in front of a person, ask each other."""

import json
import re
import shlex
import subprocess

import pytest

from support import model_server
from support.acp_rig import editing
from support.agent_home import AgentHome, need_agent
from support.agent_model import AgentModel, Call
from support.patience import PATIENCE, until

pytestmark = [pytest.mark.agents, pytest.mark.timeout(300)]


def run(*command, **options):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, **options)


def allow_as_told(screen):
    run(*shlex.split(re.search("peerturn --db .* allow .*", screen)[0]), "--yes")


def receipt(tool_output):
    """The arguments that consume the result in the reply of `ask`."""
    reply, _ = json.JSONDecoder().raw_decode(tool_output, tool_output.index("{"))
    return {key: reply["result"][key] for key in ("request_id", "result_key")}


def codex_asks(model, question):
    def tool(name, **arguments):
        return [model_server.call(name, **arguments) | {"namespace": "mcp__peerturn"}]

    def ask(request):
        if "mcp__peerturn" in {each.get("name") for each in request["tools"]}:
            return tool("ask", question=question)
        model.script.appendleft(ask)  # Its server has not started yet.
        return [model_server.call("exec_command", cmd="sleep 0.5", login=False)]

    model.script += [
        ask,
        lambda request: tool("consume_peer_result", **receipt(model_server.heard(request)[-1])),
        [model_server.message("Consumed.")],
    ]


def claude_asks(model, question):
    def ask(request):
        if "mcp__peerturn__ask" in request.tools:
            return [Call("mcp__peerturn__ask", {"question": question})]
        model.script.appendleft(ask)
        return [request.shell("sleep 0.5")]

    model.script += [
        ask,
        lambda request: [Call("mcp__peerturn__consume_peer_result", receipt(request.results[-1]))],
        ["Consumed."],
    ]


def test_codex_and_claude_code_each_ask_the_other_and_consume_the_answer(home, runtime, tmp_path):
    need_agent("claude")
    add_the_tool = ("mcp", "add", "peerturn", "--", "peerturn", "--db", runtime.path, "mcp")
    with AgentModel() as model:
        claude = AgentHome(tmp_path / "claude", model)
        run("codex", *add_the_tool)
        run("claude", *add_the_tool, env=claude.environment, cwd=claude.project)
        codex = home.open_ui("peerturn", "codex", width=240)
        with editing("claude", claude, runtime) as editor:
            editor.open(claude.project)
            until(lambda: sum(each.connected for each in runtime.conversations()) == 2)

            model.script.append(lambda request: [request.answer("Round once.")])
            codex_asks(home.model, "How should totals be rounded?")
            codex.say("Ask Claude.")
            allow_as_told(editor.sees("wants to ask"))
            assert "wants to ask" not in codex.wait_for("Consumed.")
            editor.sees("(adopt): Round once.")
            assert "Round once." in model_server.heard(home.model.requests[-1])[-2]

            home.model.script.append(
                lambda request: [model_server.message(model_server.answer(request, "On Friday."))]
            )
            claude_asks(model, "When is the release?")
            asking = editor.prompt("Ask Codex.")
            allow_as_told(codex.wait_for(" allow codex-"))
            asking.result(PATIENCE)
            codex.wait_for("(adopt): On Friday.")
            assert "On Friday." in model.requests[-1].results[-2]
            assert sum("wants to ask" in each for each in editor.messages) == 1
            print(codex.screen(), *editor.messages, sep="\n")

    requests = [request for each in runtime.conversations() for request in each.requests()]
    assert [(each.brief.purpose, each.result.state) for each in requests] == [
        ("How should totals be rounded?", "consumed"),
        ("When is the release?", "consumed"),
    ]
