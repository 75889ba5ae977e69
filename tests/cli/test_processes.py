"""The commands as real processes: on a terminal, in a pipe, and under Ctrl-C."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from support.terminal import answer_next, finish
from support.tools import need

pty, tty = pytest.importorskip("pty"), pytest.importorskip("tty")

PEERTURN = [sys.executable, "-m", "peerturn"]
ENVIRONMENT = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "COLUMNS": "100", "LINES": "40"}
LEAVE_FULL_SCREEN = "\x1b[?1049l"
BEYOND_AN_OVERVIEW = {
    "cattrs",
    "peerturn.machines.records",
    "peerturn.machines.values.brief",
    "peerturn.persistence.store",
    "peerturn.writes",
}


class Running:
    def __init__(self, process, output):
        self.process, self._output, self._unread = process, output, b""

    def expect(self, text):
        """Reads up to the next place where the text appears, and returns what came before."""
        deadline = time.monotonic() + 60
        while text.encode() not in self._unread:
            ready, _, _ = select.select([self._output], [], [], max(deadline - time.monotonic(), 0))
            assert ready, f"No {text!r} in {self._unread!r}"
            self._unread += os.read(self._output, 65_536)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode()

    def type(self, text):
        os.write(self._output, text.encode())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait()


@contextmanager
def started(*arguments, terminal, typed_ahead=""):
    ours, theirs = pty.openpty() if terminal else os.pipe()
    if typed_ahead:
        tty.setraw(theirs)
        os.write(ours, typed_ahead.encode())
    with subprocess.Popen(
        [*PEERTURN, *arguments],
        stdin=theirs if terminal else subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs if terminal else subprocess.PIPE,
        env=ENVIRONMENT | {"PEERTURN_DB": os.environ["PEERTURN_DB"]},
        # A shell's background job ignores SIGINT, and so would a child of a test run as one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield Running(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_watch_redraws_on_a_change_and_ctrl_c_gives_the_screen_back(scene):
    with started("status", "--watch", terminal=True) as watch:
        watch.expect("No requests yet")
        scene.ask("A new arrival")
        watch.expect("A new arrival")
        assert watch.interrupt() == 130
        assert "Traceback" not in watch.expect(LEAVE_FULL_SCREEN)


def test_watch_in_a_pipe_prints_one_line_of_json_for_each_change(scene):
    with started("status", "--watch", "--json", terminal=False) as watch:
        assert json.loads(watch.expect("\n"))["conversations"][0]["items"] == []
        scene.say("Hello")
        assert json.loads(watch.expect("\n"))["conversations"][0]["items"][0]["message"] == "Hello"


def test_history_follows_another_process_and_ctrl_c_ends_it_quietly(scene):
    with started("history", "--follow", terminal=False) as history:
        history.expect("allowed")
        scene.conversation.revoke("parent-1")
        history.expect("→ revoked")
        assert history.interrupt() == 130
        assert history.process.stderr.read() == b""


def test_allow_asks_on_a_terminal(scene):
    scene.conversation.revoke("parent-1")
    with started("allow", "session-1", "parent-1", terminal=True) as allow:
        assert "Ship the invoice fix" in allow.expect("Allow this source? [y/N]")
        allow.type("y\n")
        assert allow.process.wait() == 0
    assert scene.conversation.grants()[0].state == "allowed"


def test_wait_returns_when_another_process_answers(scene):
    with started("wait", scene.ask().request_id, terminal=True) as wait:
        wait.expect("Waiting for")
        answer_next(scene, "Here at last")
        wait.expect("Here at last")
        assert wait.process.wait() == 0


def test_prune_shows_its_progress_on_a_terminal(scene):
    finish(scene)
    with started("prune", "--older-than", "0s", terminal=True) as prune:
        assert "100%" in prune.expect("Deleted 1 request")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_reader_that_has_gone_ends_a_command_quietly(scene, options):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PEERTURN, "status", *options], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("$PT say session-1 - <&-", "blank"),
        ("$PT allow session-1 parent-1 <&-", "add --yes"),
        ("$PT status >/dev/full", "Cannot write the output: No space left"),
        ("$PT --version >/dev/full", "Cannot write the output: No space left"),
        ("mkdir gone; cd gone; rmdir ../gone; $PT connect z --thread z", "has been deleted"),
    ],
)
def test_a_shell_that_takes_something_away_gets_a_short_error(scene, tmp_path, script, error):
    need(os.path.exists("/dev/full"), "There is no /dev/full")
    environment = os.environ | {"PT": " ".join(PEERTURN)}
    done = subprocess.run(script, shell=True, cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 1
    assert error in done.stderr.decode().splitlines()[-1]
    assert b"Traceback" not in done.stderr


def test_status_imports_only_what_it_needs_and_survives_an_ascii_terminal(scene):
    scene.ask("中文")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "peerturn", "status"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert r"\u4e2d\u6587" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "rich.console" in imported
    assert imported & {"asyncio", "filelock", "rich.live", "sqlite_utils"} == set()
    assert imported & BEYOND_AN_OVERVIEW == set()


def test_the_panel_needs_nothing_that_writes_or_reads_a_brief_to_draw_its_lists():
    program = "import sys, peerturn.cli.panel.app; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "peerturn.handles.listing" in imported
    assert BEYOND_AN_OVERVIEW.intersection(imported) == set()


def test_say_waits_for_the_reply_and_a_follower_sees_each_part_once(scene):
    scene.say("Earlier")
    answer_next(scene, "Its reply")
    with started("transcript", "session-1", "--follow", terminal=False) as follower:
        follower.expect("Its reply")
        with started("say", "session-1", "Anyone there?", "--wait", terminal=True) as say:
            assert "Earlier" not in follower.expect("Anyone there?")
            answer_next(scene, "Here at last")
            say.expect("Here at last")
            assert say.process.wait() == 0
        assert "Anyone" not in follower.expect("Here at last")
        assert follower.interrupt() == 130


def test_a_terminal_gets_a_diagram_to_read_and_not_its_source():
    with started("diagram", "turn", "--lang", "zh", terminal=True) as diagram:
        before = diagram.expect("turn.svg")
    assert "排在队首" in before
    assert "stateDiagram" not in before


def test_keys_typed_before_the_panel_has_drawn_act_on_what_it_then_shows(scene):
    scene.requester.open_source("another-job", "Another job")
    scene.requester.ask_for_grant("another-job")
    with started("panel", terminal=True, typed_ahead="2iHello\r") as panel:
        panel.expect("is queued")
    assert [turn.message for turn in scene.conversation.turns()] == ["Hello"]


def test_the_panel_runs_on_a_terminal_and_gives_the_screen_back(scene):
    scene.ask("A request")
    with started("panel", terminal=True) as panel:
        panel.expect("A request")
        panel.type("q")
        assert "Traceback" not in panel.expect(LEAVE_FULL_SCREEN)
        assert panel.process.wait() == 0
