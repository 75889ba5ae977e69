"""A fresh CODEX_HOME whose model is the stand-in, and a person who uses Codex there directly.

PEERTURN_TEST_CODEX names the native `bin/codex` to test. By default it is the SDK's.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from support.codex_ui import Terminal
from support.tools import need

PROMPT = "stand-in default"


def codex_program():
    if chosen := os.environ.get("PEERTURN_TEST_CODEX"):
        return Path(chosen).resolve()
    bundled = find_spec("codex_cli_bin")
    return bundled and Path(bundled.origin).with_name("bin") / "codex"


def ask(client, method, **parameters):
    """An SDK client's reply as plain JSON, with the fields that the SDK's models drop."""
    from pydantic import RootModel

    return client.request(method, parameters, response_model=RootModel[dict]).root


def say(client, thread_id, text, **overrides):
    turn = client.turn_start(thread_id, text, overrides).turn
    assert client.wait_for_turn_completed(turn.id).turn.status.value == "completed"


class CodexHome:
    """Under `environment`, `codex` and `peerturn` are the programs that are being tested."""

    def __init__(self, root, model):
        assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"], "Not isolated"
        self.folder, self.project, self.model = root / "codex", root / "project", model
        self.program = root / "bin" / "codex"
        for folder in (self.folder, self.project, root / "bin", root / "tmp"):
            folder.mkdir()
        self.program.symlink_to(codex_program())
        # Otherwise the shared server copies 400 MB of Codex into each home.
        installed = self.folder / "packages" / "app-server-daemon" / "current"
        installed.parent.mkdir(parents=True)
        installed.symlink_to(codex_program().parents[1])
        programs = [self.program.parent, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = {
            "CODEX_HOME": str(self.folder),
            "HOME": str(root),
            "TMPDIR": str(root / "tmp"),
            "TMUX_TMPDIR": str(root / "tmp"),
            "PATH": os.pathsep.join(map(str, programs)),
        }
        self.configure()

    def configure(self, before="", after=""):
        """`before` holds top-level settings. `after` goes on in the provider's table."""
        trusted = f'[projects."{self.project}"]\ntrust_level = "trusted"'
        quiet = "check_for_update_on_startup = false\ntui.animations = false"
        lines = [quiet, before, self.model.config, after, trusted]
        (self.folder / "config.toml").write_text("\n".join(lines))

    def open_ui(self, *command, **size):
        """Runs `codex`, or another command that shows its UI, and waits for the prompt."""
        need(shutil.which("tmux"), "Install tmux.")
        terminal = Terminal(command or ["codex"], self.project, **size)
        terminal.wait_for(PROMPT)
        return terminal

    def daemon(self, action):
        """Starts, restarts or stops the shared server."""
        subprocess.run(["codex", "app-server", "daemon", action], check=True, capture_output=True)

    def sdk_config(self, **options):
        from openai_codex import CodexConfig

        return CodexConfig(codex_bin=str(self.program), **options)

    @contextmanager
    def client(self, name="codex-tui", **options):
        """Another Codex, outside the shared server. By default its threads pass for the UI's."""
        from openai_codex.client import CodexClient

        with CodexClient(self.sdk_config(client_name=name), **options) as client:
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


def _is_up(interface):
    return bool(subprocess.check_output(["ip", "link", "show", "up", "dev", interface]))
