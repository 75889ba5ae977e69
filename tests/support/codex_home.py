"""A fresh CODEX_HOME whose model is the stand-in, and a person who uses Codex there directly."""

import json
import subprocess
from contextlib import contextmanager

from openai_codex.client import CodexClient
from pydantic import RootModel


def require_only_loopback():
    listing = subprocess.run(["ip", "-json", "link", "show", "up"], capture_output=True, check=True)
    up = [link["ifname"] for link in json.loads(listing.stdout) if link]
    assert up == ["lo"], (
        "Codex runs only where there is no network. Run tests/executors/test_codex.py."
    )


def ask(client, method, **parameters):
    """The reply as plain JSON, with the fields that the SDK's models drop."""
    return client.request(method, parameters, response_model=RootModel[dict]).root


def say(client, thread_id, text, **overrides):
    turn = client.turn_start(thread_id, text, overrides).turn
    assert client.wait_for_turn_completed(turn.id).turn.status.value == "completed"


class CodexHome:
    def __init__(self, folder, project, model):
        self.folder, self.project, self.model = folder, project, model
        folder.mkdir()
        project.mkdir()
        self.configure()

    def configure(self, before="", after=""):
        (self.folder / "config.toml").write_text(f"{before}\n{self.model.config}\n{after}\n")

    @contextmanager
    def client(self, **options):
        with CodexClient(**options) as client:
            client.initialize()
            yield client

    def new_thread(self, first_turn=None, **settings):
        """A thread in which the person has had one turn, and which they have closed."""
        with self.client() as client:
            started = ask(client, "thread/start", cwd=str(self.project), **settings)
            say(client, started["thread"]["id"], "The codeword is heron.", **first_turn or {})
        return started["thread"]["id"]

    def permissions_of_each_turn(self, thread_id):
        """What Codex says that each turn really ran with."""
        (rollout,) = self.folder.rglob(f"*{thread_id}.jsonl")
        records = map(json.loads, rollout.read_text().splitlines())
        names = ("approval_policy", "approvals_reviewer", "sandbox_policy", "cwd")
        turns = [record["payload"] for record in records if record["type"] == "turn_context"]
        return [{name: turn[name] for name in names} for turn in turns]
