import logging
import os
import signal
import subprocess
import sys
import time

import pytest

from peerturn import Runtime
from peerturn.cli.work_log import TerminalLines
from peerturn.render.words import Words
from support.patience import until
from support.programs import AGENT, FAMILY, alive, family, scene_in

WORK = [sys.executable, "-m", "peerturn", "work"]


@pytest.fixture
def scene(runtime, tmp_path):
    return scene_in(runtime, tmp_path)


@pytest.fixture
def start():
    started = []

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([*WORK, *arguments], text=True, **pipes))
        return started[-1]

    # A suite that was started in the background would hand on an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, before)
    for process in started:
        process.kill()
        process.communicate()


def work(*arguments):
    return subprocess.run([*WORK, *arguments], capture_output=True, text=True)


def test_drain_runs_what_is_queued_and_logs_each_turn_harmlessly(scene):
    human = scene.say("Hello").key
    peer = scene.ask("Clear\x1b[2J\nthe screen").request_id[:8] + "/1"
    done = work("--drain", "--", *AGENT)
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.split("  ")[1:] for line in done.stdout.splitlines()] == [
        ["session-1", human, "running", "Hello"],
        ["session-1", human, "completed"],
        ["session-1", peer, "running", r"Clear\x1b[2J↵the screen"],
        ["session-1", peer, "published"],
        ["Ran 2 Turns."],
    ]


def test_a_failed_turn_is_logged_with_its_cause(scene):
    scene.ask()
    done = work("--drain", "sh", "-c", r"printf 'no\033[2J' >&2; exit 3")
    assert f"failed  {Words('en').cause('executor_error')}: CommandFailed: sh exited" in done.stdout
    assert done.stderr == ""
    assert r"no\x1b[2J" in done.stdout


def test_a_pause_is_logged_when_it_begins_and_by_the_next_worker(scene):
    for _ in range(4):
        scene.ask()
    first, second = work("--drain", "false").stdout, work("--drain", "false").stdout
    assert (first.count("is paused until"), first.endswith("Ran 3 Turns.\n")) == (1, True)
    assert "peerturn resume session-1" in second


def read_up_to(worker, text):
    assert any(text in line for line in worker.stdout)


def test_the_first_ctrl_c_lets_the_running_turn_finish(scene, start, tmp_path):
    running, waiting = scene.say().key, scene.say().key
    worker = start("sh", "-c", f"{FAMILY}; echo Done")
    child = family(tmp_path)[1]
    worker.send_signal(signal.SIGINT)
    read_up_to(worker, "A second Ctrl-C interrupts it.")
    os.kill(int(child), signal.SIGKILL)
    assert worker.wait() == 0
    assert [scene.runtime.turn(key).state for key in (running, waiting)] == ["completed", "queued"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_second_ctrl_c_or_a_sigterm_interrupts_the_running_turn(scene, start, tmp_path, number):
    running, waiting = scene.ask().turn_key, scene.say().key
    worker = start("sh", "-c", FAMILY)
    pids = family(tmp_path)
    if number == signal.SIGINT:
        worker.send_signal(number)
        read_up_to(worker, "A second Ctrl-C")
    worker.send_signal(number)
    read_up_to(worker, f"failed  {Words('en').cause('shutdown')}")
    assert (worker.communicate()[1], worker.returncode, alive(pids)) == ("", 0, [])
    assert [scene.runtime.turn(key).cause for key in (running, waiting)] == ["shutdown", None]


def test_a_command_that_finished_while_the_worker_was_suspended_is_not_failed(
    scene, start, tmp_path
):
    key = scene.say().key
    worker = start("--drain", "--turn-timeout", "2", "sh", "-c", f"{FAMILY}; echo Done")
    pids = family(tmp_path)
    worker.send_signal(signal.SIGSTOP)
    os.kill(int(pids[1]), signal.SIGKILL)
    until(lambda: not alive(pids) and time.time() > scene.runtime.turn(key).started_at + 2.1)
    worker.send_signal(signal.SIGCONT)
    worker.wait()
    assert (scene.runtime.turn(key).state, scene.runtime.turn(key).output) == ("completed", "Done")


def test_it_needs_no_sighup(scene):
    program = "import signal; del signal.SIGHUP; import peerturn.cli as c; c.main()"
    key = scene.say().key
    subprocess.run([sys.executable, "-c", program, "work", "--drain", "cat"], check=True)
    assert scene.runtime.turn(key).state == "completed"


def test_a_drain_that_is_cut_short_does_not_report_success(scene, start, tmp_path):
    scene.say()
    worker = start("--drain", "sh", "-c", FAMILY)
    family(tmp_path)
    worker.terminate()
    assert worker.wait() == 130


def test_the_same_trouble_is_not_logged_over_and_over(capsys):
    log = TerminalLines()
    for created, text in [(0, "busy"), (1, "busy"), (2, "other"), (61, "busy")]:
        log.handle(logging.makeLogRecord({"msg": text, "levelno": 30, "created": created}))
    assert capsys.readouterr().err.split()[1::2] == ["busy", "other", "busy"]


def test_a_killed_workers_turn_is_held_until_its_program_is_gone(scene, start, tmp_path):
    key = scene.say().key
    worker = start("sh", "-c", f"trap 'sleep 0.3; echo > cleaned; exit' TERM; {FAMILY}")
    pids = family(tmp_path)
    assert len(alive(pids)) == 2
    worker.kill()
    until(scene.runtime.recover)
    assert (alive(pids), (tmp_path / "cleaned").exists()) == ([], True)
    assert scene.runtime.turn(key).cause == "holder_lost"


def test_without_the_codex_extra_it_says_what_to_install(scene):
    program = "import sys; sys.modules['websockets'] = None; import peerturn.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", program, "work"], capture_output=True, text=True)
    assert (done.returncode, "needs the codex extra" in done.stderr) == (1, True)


def test_only_the_sessions_named_are_served(scene, tmp_path):
    served, other = scene.say().key, scene_in(scene.runtime, tmp_path, "session-2").say().key
    work("--drain", "--session", "session-1", "cat")
    assert [scene.runtime.turn(key).state for key in (served, other)] == ["completed", "queued"]


def test_the_start_of_a_session_id_serves_as_the_id(scene):
    key = scene.say().key
    work("--drain", "--session", "sess", "cat")
    assert scene.runtime.turn(key).state == "completed"


def test_one_command_is_not_taken_for_several_executors(scene, path, tmp_path):
    Runtime(path, executors=["codex", "other"]).close()
    key = scene_in(scene.runtime, tmp_path, "session-2", executor="other").say().key
    done = work("--drain", "cat")
    assert (done.returncode, "--executor" in done.stderr) == (1, True)
    keys = key, scene.say().key
    work("--drain", "--executor", "other", "cat")
    assert [scene.runtime.turn(key).state for key in keys] == ["completed", "queued"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["no-such-program"], "not a program"),
        (["--executor", "other"], "Give a command"),
        (["--executor", "typo", "cat"], "'typo' is not listed"),
        (["--codex-settings", __file__], "is not TOML"),
        (["--codex-settings", __file__, "cat"], "is for Codex"),
        (["--session", "typo", "cat"], "typo"),
        (["--concurrency", "0", "cat"], "concurrency must be"),
    ],
)
def test_bad_arguments_cost_no_turn(scene, arguments, complaint):
    key = scene.say().key
    done = work("--drain", *arguments)
    assert (done.returncode, done.stderr[:6], complaint in done.stderr) == (1, "Error:", True)
    assert scene.runtime.turn(key).state == "queued"
