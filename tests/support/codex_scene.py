"""A conversation on a Codex thread, and a worker for it."""

import json
import subprocess
import sys

from peerturn import Worker
from peerturn.executors.codex import CodexExecutor
from peerturn.machines.lifecycle.tables import TURN
from support.model_server import answer, heard, message
from support.patience import until
from support.programs import scene_in

WORK = [sys.executable, "-m", "peerturn", "work"]


def worker(scene, codex=None, **options):
    return Worker(scene.runtime, CodexExecutor(scene.runtime, codex, **options))


def turn(scene, receipt):
    return scene.runtime.turn(receipt.turn_key)


def ended(scene, receipt):
    until(lambda: turn(scene, receipt).state in TURN.final)
    return turn(scene, receipt)


def conclusions(scene):
    return [result.text for result in scene.requester.read()]


def peerturn(*arguments, **options):
    return subprocess.run(["peerturn", *arguments], capture_output=True, text=True, **options)


def listed():
    return json.loads(peerturn("threads", "--json", check=True).stdout)["threads"]


def parrot(request):
    """Repeats the last thing that it heard, as a model that leaks would."""
    last = heard(request)[-1]
    is_brief = "request_digest" in last
    return [message(answer(request, "For the peer." if is_brief else f"You said {last}"))]


class OpenCodex:
    """A plain `codex` in a terminal, in which the person has had one turn."""

    def __init__(self, runtime, home):
        home.model.usual = parrot
        self.ui = home.open_ui()
        self.ui.say("The codeword is heron.")
        self.ui.wait_for("You said The codeword is heron.")
        self.thread = listed()[0]["id"]
        self.scene = scene_in(runtime, home.project, native_thread=self.thread)
