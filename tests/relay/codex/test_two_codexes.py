"""The manual's commands alone take a question from one real Codex to another, and back."""

import json
import shlex
import subprocess
from itertools import count, dropwhile

import pytest

from peerturn import Runtime
from support.model_server import call, heard, message
from support.open_codex import echo
from support.patience import until

pytestmark = pytest.mark.agents

QUESTION = "Can a total be rounded twice?"


def asking_model(request):
    """It asks, consumes the result, and repeats its conclusion."""
    if "mcp__peerturn" not in [tool.get("name") for tool in request["tools"]]:
        return [message("I have no such tool yet.")]
    outputs = list(dropwhile(lambda said: '"ok"' not in said, heard(request)))
    if not outputs:
        return [call("ask", question=QUESTION) | {"namespace": "mcp__peerturn"}]
    reply, _ = json.JSONDecoder().raw_decode(outputs[0], outputs[0].index("{"))
    if len(outputs) == 1:
        consume = call("consume_peer_result", request_id=reply["request_id"])
        return [consume | {"namespace": "mcp__peerturn"}]
    return [message(f"Billing says: {reply['result']['text']}")]


def refusals(ui):
    return ui.screen().count("no such tool")


def test_a_second_codex_asks_the_open_ui_and_consumes_the_answer(home, tmp_path, monkeypatch):
    monkeypatch.delenv("PEERTURN_DB")
    home.model.usual = lambda it: (asking_model if "Ask billing." in heard(it) else echo)(it)
    subprocess.run(shlex.split("codex mcp add peerturn -- peerturn mcp"), check=True)
    billing = home.open_ui("peerturn", "codex")
    billing.say("the codeword is heron")
    billing.wait_for("Re the codeword is heron")

    asker = home.open_ui("codex")
    for tries in count(1):  # Codex does not wait for a server that is slow to start.
        asker.say("Ask billing.")
        until(lambda n=tries: "peerturn allow" in billing.screen() or refusals(asker) == n)
        if refusals(asker) < tries:
            break
    notice = billing.wait_for("peerturn allow").rpartition("peerturn allow")[2]
    subprocess.run(["peerturn", "allow", *notice.split()[:2], "--yes"], check=True)

    print(asker.wait_for(f"Billing says: Re {QUESTION}"))
    print(screen := billing.wait_for(f"Re {QUESTION}"))
    assert "› Collaborator" in screen
    with Runtime(tmp_path / ".local/share/peerturn/peerturn.db", readonly=True) as runtime:
        (conversation,) = runtime.conversations()
        (request,) = conversation.requests()
    assert request.result.state == "consumed"
