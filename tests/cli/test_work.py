import logging
import signal
import subprocess
import sys

import pytest

from peerturn import Runtime
from peerturn.cli.work import _TerminalLog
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
    human, peer = scene.say("Hello").key, scene.ask("Clear\x1b[2J\nthe screen").turn_key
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
    assert "failed  executor_error: CommandFailed: sh exited with status 3" in done.stdout
    assert r"no\x1b[2J" in done.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_settles_the_running_turn_and_leaves_the_rest_queued(
    scene, start, tmp_path, number
):
    running, waiting = scene.ask().turn_key, scene.say().key
    worker = start("sh", "-c", FAMILY)
    pids = family(tmp_path)
    worker.send_signal(number)
    log, errors = worker.communicate()
    assert (worker.returncode, errors) == (0, "")
    assert f"{running}  failed  executor_error: The worker was shut down." in log
    assert [scene.runtime.turn(key).state for key in (running, waiting)] == ["failed", "queued"]
    until(lambda: not alive(pids))


def test_a_drain_that_is_cut_short_does_not_report_success(scene, start, tmp_path):
    scene.say()
    worker = start("--drain", "sh", "-c", FAMILY)
    family(tmp_path)
    worker.terminate()
    assert worker.wait() == 130


def test_the_same_trouble_is_not_logged_over_and_over(capsys):
    log = _TerminalLog()
    for created, text in [(0, "busy"), (1, "busy"), (2, "other"), (61, "busy")]:
        log.handle(logging.makeLogRecord({"msg": text, "levelno": 30, "created": created}))
    assert capsys.readouterr().err.split()[1::2] == ["busy", "other", "busy"]


def test_a_killed_worker_takes_its_program_with_it(scene, start, tmp_path):
    scene.say()
    worker = start("sh", "-c", FAMILY)
    pids = family(tmp_path)
    assert len(alive(pids)) == 2
    worker.kill()
    until(lambda: not alive(pids))


def test_without_the_codex_extra_it_says_what_to_install(scene):
    program = "import sys; sys.modules['openai_codex'] = None; import peerturn.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", program, "work"], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:27]) == (1, "Error: Codex needs an extra")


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
        (["--session", "typo", "cat"], "typo"),
        (["--concurrency", "0", "cat"], "concurrency must be"),
    ],
)
def test_bad_arguments_cost_no_turn(scene, arguments, complaint):
    key = scene.say().key
    done = work("--drain", *arguments)
    assert (done.returncode, done.stderr[:6], complaint in done.stderr) == (1, "Error:", True)
    assert scene.runtime.turn(key).state == "queued"
