"""`peerturn codex` open in a terminal, and a peer that its owner has allowed to ask."""

import os
import re
from pathlib import Path

from peerturn import Runtime, testing
from peerturn.cli.context import Options
from peerturn.machines import TURN
from support.model_server import answer, heard, message
from support.patience import PATIENCE, until

RAW = ("request_digest", "collaborating agent", '"decision"')
"""Words of the instructions and of an answer's JSON."""


def newest(request):
    """What the model is being asked: a person's words, or a brief's purpose."""
    last = heard(request)[-1]
    purpose = re.search(r'"purpose":"(.*?)"', last)
    return purpose[1] if purpose else last


def echo(request):
    return [message(answer(request, f"Re {newest(request)}"))]


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


class OpenCodex:
    def __init__(self, home, *arguments, **size):
        self.home, self.model = home, home.model
        self.model.usual = echo
        self.runtime = None
        self.open(*arguments, **size)

    def introduce_planner(self):
        self.planner = self.runtime.register("release", "planner")
        self.planner.open_source("invoice-fix", "Ship the invoice fix")
        return self

    def open(self, *arguments, **size):
        self.ui = self.home.open_ui("peerturn", "codex", *arguments, **size)
        store = Options(os.environ.get("PEERTURN_DB")).path
        until(store.exists)
        self.runtime = self.runtime or Runtime(store)
        self.conversation = until(self.connected)[0]

    def connected(self):
        return [each for each in self.runtime.conversations() if each.connected]

    def allow(self):
        to = self.conversation.allow("invoice-fix").recipient
        self.peer = testing.Scene(self.runtime, self.conversation, self.planner, "invoice-fix", to)
        return self

    def talk(self, words):
        self.ui.say(words)
        self.ui.wait_for(f"Re {words}")
        self.rest()

    def wait(self, receipt):
        return self.planner.wait(receipt.request_id, timeout=PATIENCE)

    def conclusion(self, receipt):
        """`None` if the request came to rest without one."""
        self.wait(receipt)
        results = self.planner.read(request_id=receipt.request_id)
        return results[0].text if results else None

    def rest(self):
        """The screen, once every Turn has ended."""
        until(lambda: not {turn.state for turn in self.conversation.turns()} - TURN.final)
        return self.ui.wait_until(lambda screen: "esc to interrupt" not in screen, "rest")

    def quit(self):
        self.ui.say("/quit")
        until(lambda: self.ui.has_ended)

    @property
    def asked(self):
        return [newest(request) for request in self.model.requests]

    @property
    def transcript(self):
        return [(each.message, each.reply) for each in self.conversation.transcript(limit=1000)]

    @property
    def server_pid(self):
        commands = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children(self.ui.pid)}
        return next(pid for pid, command in commands.items() if b"app-server" in command)
