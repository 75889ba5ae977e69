"""A change of folder or account makes a conversation another recipient."""

import subprocess

import pytest

from peerturn import Runtime, Worker
from peerturn.executors.codex import CodexExecutor
from support.codex_home import say
from support.codex_scene import turn, worker
from support.model_server import Pause

pytestmark = pytest.mark.agents


def move_project(home, thread):
    with home.client() as client:
        client.thread_resume(thread)
        say(client, thread, "Work here now.", cwd=str(home.project.parent))


def log_in(home, thread):
    home.configure(after="requires_openai_auth = true")
    subprocess.run(["codex", "login", "--with-api-key"], input=b"not-a-real-key", check=True)


@pytest.mark.parametrize(("change", "field"), [(move_project, "project"), (log_in, "operator")])
def test_a_change_between_two_workers_voids_the_grant(
    scene, path, home, model, thread, change, field
):
    connected = scene.conversation.identity
    scene.ask()
    worker(scene).drain()
    assert scene.conversation.identity == connected
    change(home, thread)
    receipt, calls = scene.ask(), len(model.requests)
    with Runtime(path) as restarted:
        Worker(restarted, CodexExecutor(restarted)).drain()
    assert (turn(scene, receipt).cause, len(model.requests)) == ("recipient_unavailable", calls)
    changed = scene.conversation.identity
    assert getattr(changed, field) != getattr(connected, field)
    scene.runtime.connect("session-1", connected)  # As a host does whenever it starts.
    assert CodexExecutor(scene.runtime).observe("session-1") == changed


def test_a_change_during_the_turn_keeps_its_answer_unpublished(scene, home, model, thread):
    model.script.append(pause := Pause())
    receipt = scene.ask()
    with worker(scene) as running:
        pause.reach()
        log_in(home, thread)
        pause.released.set()
        running.drain()
    assert (turn(scene, receipt).cause, scene.requester.read()) == ("recipient_unavailable", [])
