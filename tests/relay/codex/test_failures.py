"""The real Codex UI in tmux, while what stands behind it fails."""

import os
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from support.codex_ui import Terminal
from support.model_server import Pause, heard
from support.open_codex import RAW, children, echo
from support.patience import until

pytestmark = pytest.mark.agents

OLD = '{"id": "peerturn-0", "result": {"userAgent": "codex-tui/0.144.0"}}'


def test_with_the_store_locked_the_person_talks_on_and_peers_wait(codex, path):
    codex.talk("hello")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        codex.ui.say("are you there")
        codex.ui.wait_for("Re are you there")
        codex.ui.wait_for("Peers are paused")
    codex.ui.wait_for("Peers can ask again")
    assert codex.conclusion(codex.peer.ask("first question")) == "Re first question"
    assert codex.asked == ["hello", "are you there", "first question"]
    assert codex.transcript[1] == ("are you there", "Re are you there")


def test_with_a_store_that_cannot_be_opened_the_person_talks_on(home, path):
    path.write_text("This is not a database, and must not be overwritten.")
    home.model.usual = echo
    ui = home.open_ui("peerturn", "codex")
    ui.say("hello")
    ui.wait_for("Re hello")
    print(ui.wait_for("Peers are paused"))
    assert path.read_text().startswith("This is not a database")


def test_a_killed_relay_leaves_the_thread_intact_and_runs_nothing_twice(codex):
    codex.talk("the codeword is heron")
    codex.model.script.append(pause := Pause())
    lost, kept = codex.peer.ask("first question"), codex.peer.ask("second question")
    pause.reach()
    server = Path(f"/proc/{codex.server_pid}")
    os.kill(codex.ui.pid, signal.SIGKILL)
    until(lambda: not server.exists())

    codex.open("resume", "--last")
    assert codex.conclusion(kept) == "Re second question"
    assert codex.runtime.request(lost.request_id).revisions[0].turn.cause == "holder_lost"
    assert codex.asked == ["the codeword is heron", "first question", "second question"]
    assert "the codeword is heron" in heard(codex.model.requests[-1])
    assert not [words for words in RAW if words in codex.rest()]


def test_a_killed_relay_leaves_no_ui_and_no_socket_behind(home, tmp_path):
    shell = home.open_ui("sh", "-c", "peerturn codex; exec cat")
    (relay,) = children(shell.pid)
    started = children(relay)
    os.kill(relay, signal.SIGKILL)
    until(lambda: not any(Path(f"/proc/{pid}").exists() for pid in started))
    assert list((tmp_path / "tmp").glob("peerturn-*")) == []


def test_a_server_that_dies_is_replaced_and_the_ui_carries_on(codex):
    codex.talk("hello")
    codex.model.script.append(pause := Pause())
    lost, kept = codex.peer.ask("first question"), codex.peer.ask("second question")
    pause.reach()
    codex.ui.say("my secret")
    until(lambda: len(codex.transcript) == 4)
    os.kill(codex.server_pid, signal.SIGKILL)

    assert codex.conclusion(lost) is None
    assert codex.conclusion(kept) == "Re second question"
    codex.ui.wait_for("Re my secret")
    codex.talk("and more")
    assert codex.asked == ["hello", "first question", "second question", "my secret", "and more"]


def test_closing_the_terminal_ends_the_turn_the_server_and_the_connection(codex, tmp_path):
    codex.model.script.append(pause := Pause())
    asked = codex.peer.ask("first question")
    pause.reach()
    server = Path(f"/proc/{codex.server_pid}")
    os.killpg(codex.ui.pid, signal.SIGHUP)
    until(lambda: codex.ui.has_ended)
    assert not server.exists()
    assert codex.connected() == []
    assert codex.runtime.request(asked.request_id).revisions[0].turn.cause == "shutdown"
    assert list((tmp_path / "tmp").glob("peerturn-*")) == []


def test_the_socket_serves_only_the_terminal_that_started_it(codex, tmp_path):
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.client import unix_connect

    (folder,) = (tmp_path / "tmp").glob("peerturn-*")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    with unix_connect(str(folder / "s")) as stranger, pytest.raises(ConnectionClosed):
        stranger.recv(timeout=30)
    codex.talk("hello")


def wrap_server(home, script):
    """Runs `script` before each app server."""
    real = home.program.resolve()
    home.program.unlink()
    home.program.write_text(f'#!/bin/sh\n[ "$1" = app-server ] && {script}\nexec {real} "$@"\n')
    home.program.chmod(0o755)


def test_a_server_that_fails_as_it_starts_gets_a_second_try(home):
    wrap_server(home, "mkdir tried && exit 1")
    home.open_ui("peerturn", "codex", "hello").wait_for("It holds.")
    assert (home.project / "tried").exists()


@pytest.mark.parametrize(
    ("server", "says"),
    [
        ("echo The disk is full. >&2; exit 1", "The disk is full."),
        (f"read -r _; echo '{OLD}'; exec cat >/dev/null", "Update Codex"),
    ],
    ids=["failing", "old"],
)
def test_a_server_that_cannot_be_used_is_explained(home, server, says):
    wrap_server(home, f"{{ {server}; }}")
    ui = Terminal(["peerturn", "codex"], home.project)
    ui.wait_for(says)
    until(lambda: ui.has_ended)
    assert "Traceback" not in ui.screen()
