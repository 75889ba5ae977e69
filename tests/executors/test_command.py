import json
import os
import resource
import signal
import sys
from contextlib import ExitStack

import psutil
import pytest

from peerturn import InvalidInput, Worker
from peerturn.executors.command import CommandExecutor
from peerturn.executors.guarded import run_guarded
from support.patience import until
from support.programs import AGENT, FAMILY, alive, family, scene_in


@pytest.fixture
def scene(runtime, tmp_path):
    return scene_in(runtime, tmp_path)


def human_turn(scene, command, text="Hello", **options):
    key = scene.say(text).key
    Worker(scene.runtime, CommandExecutor(command, **options)).drain()
    return scene.runtime.turn(key)


def test_a_peer_turn_gets_its_input_its_schema_and_its_project(scene, tmp_path):
    receipt = scene.ask("Review the retry policy")
    command = [*AGENT, "--resume", "{thread}", "--schema={schema}", '{"a": "{other}"}']
    Worker(scene.runtime, CommandExecutor(command)).drain()
    seen = json.loads(scene.requester.read()[0].text)
    schema = seen["env"]["PEERTURN_SCHEMA"]
    assert "Review the retry policy" in seen["input"]
    assert seen["arguments"] == [
        "--resume",
        "thread-of-session-1",
        f"--schema={schema}",
        '{"a": "{other}"}',
    ]
    assert seen["env"]["PEERTURN_TURN"] == receipt.turn_key
    assert seen["cwd"] == str(tmp_path.resolve())
    assert not os.path.exists(schema)


def test_a_human_turn_has_no_schema_even_if_the_worker_inherited_one(scene, monkeypatch):
    monkeypatch.setenv("PEERTURN_SCHEMA", "stale.json")
    seen = json.loads(human_turn(scene, [*AGENT, "--schema={schema}", "{session}"]).output)
    assert (seen["arguments"], seen["env"]["PEERTURN_SCHEMA"]) == (["session-1"], "")


def test_text_stays_text_in_the_input_and_the_arguments(runtime, tmp_path):
    text = "$(touch made); `touch made` {project} \\1 协作\r\n"
    scene = scene_in(runtime, tmp_path, native_thread=text)
    seen = json.loads(human_turn(scene, [*AGENT, "{thread}"], text).output)
    assert (seen["input"], seen["arguments"]) == (text, [text])
    assert not (tmp_path / "made").exists()


def test_a_thread_id_never_becomes_an_option(runtime, tmp_path):
    turn = human_turn(scene_in(runtime, tmp_path, native_thread="--all"), [*AGENT, "{thread}"])
    assert (turn.state, "read as an option" in turn.detail) == ("failed", True)


def test_cwd_and_env_can_be_given(scene, tmp_path):
    (other := tmp_path / "other").mkdir()
    seen = json.loads(human_turn(scene, AGENT, cwd=other, env={"PEERTURN_MINE": "1"}).output)
    assert (seen["cwd"], seen["env"]["PEERTURN_MINE"]) == (str(other.resolve()), "1")


def test_pwd_names_the_folder_that_the_command_runs_in(scene, tmp_path):
    assert human_turn(scene, ["printenv", "PWD"]).output == str(tmp_path)


def test_a_missing_project_fails_the_turn_instead_of_running_elsewhere(runtime, tmp_path):
    turn = human_turn(scene_in(runtime, tmp_path / "gone"), AGENT)
    assert (turn.state, "not a folder" in turn.detail) == ("failed", True)


def test_a_program_need_not_read_a_large_input(scene):
    assert human_turn(scene, ["echo", "done"], "x" * 1_000_000).output == "done"


def test_a_byte_order_mark_is_dropped_and_bad_bytes_are_kept_as_escapes(scene):
    assert human_turn(scene, ["printf", r"\357\273\277a\377\r\n"]).output == r"a\xff"


def test_a_failure_shows_its_status_and_both_streams_to_the_owner_alone(scene):
    receipt = scene.ask()
    script = "echo private >&2; echo Please log in; exit 3"
    Worker(scene.runtime, CommandExecutor(["sh", "-c", script])).drain()
    turn = scene.runtime.turn(receipt.turn_key)
    assert (turn.state, turn.cause) == ("failed", "executor_error")
    assert turn.detail.endswith("status 3. private\nPlease log in")
    assert "private" not in repr(scene.requester.inspect(receipt.request_id))


def test_endless_output_is_cut_off(scene):
    assert "more than 1,000 bytes" in human_turn(scene, ["yes"], max_bytes=1000).detail


LINUX = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux and its programs.")


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_stream_that_is_opened_by_name_keeps_what_it_had(scene, stream):
    script = f"echo one > /dev/{stream}; echo two > /dev/{stream}; exit 3"
    assert human_turn(scene, ["sh", "-c", script]).detail.endswith("status 3. one\ntwo")


def test_output_larger_than_a_pipe_holds_up_no_command(scene):
    assert human_turn(scene, ["sh", "-c", "seq 500000 >&2; echo Done"]).output == "Done"


@LINUX
def test_a_program_that_exits_without_waiting_for_its_reader_loses_nothing(scene):
    """As Node does at `process.exit`."""
    script = "import os; os.set_blocking(1, False); os.write(1, b'x' * 900_000)"
    assert len(human_turn(scene, [sys.executable, "-S", "-c", script]).output) == 900_000


def run_into(file, script, folder):
    return run_guarded(
        ["sh", "-c", script],
        cwd=str(folder),
        env=dict(os.environ),
        streams=(file, file, file),
        grace=60,
        max_bytes=1000,
        keep_open=(),
        should_stop=lambda: False,
    )


def test_output_past_the_limit_takes_no_room_while_the_command_holds_out(tmp_path):
    script = "trap '' TERM; head -c 5000000 /dev/zero; touch finished"
    with (tmp_path / "output").open("w+b") as file:
        assert run_into(file, script, tmp_path).too_long
    assert (tmp_path / "output").stat().st_size == 1000
    assert (tmp_path / "finished").exists()


@LINUX
def test_output_that_cannot_be_kept_is_an_error_and_not_a_shorter_answer(tmp_path):
    with open("/dev/full", "r+b") as full, pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        run_into(full, "echo Done", tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(FAMILY, id="obeys"),
        pytest.param(f"trap '' TERM; {FAMILY}", id="ignores-sigterm"),
        pytest.param(f"timeout 600 sh -c '{FAMILY}'; :", id="timeout", marks=LINUX),
        pytest.param(f"(setsid sh -c '{FAMILY}' &); sleep 600", id="daemon", marks=LINUX),
    ],
)
def test_all_that_a_command_started_is_gone_before_its_stop_is_confirmed(scene, tmp_path, script):
    receipt = scene.ask()
    with Worker(scene.runtime, CommandExecutor(["sh", "-c", script], grace=0.1)):
        pids = family(tmp_path)
        assert len(alive(pids)) == 2
        scene.cancel(receipt)
        until(lambda: scene.runtime.turn(receipt.turn_key).state == "cancelled")
        assert not alive(pids)


@pytest.mark.parametrize("wrapper", ["exec sh agent", "sh agent | cat"])
def test_an_interrupted_program_may_clean_up_behind_a_wrapper_too(scene, tmp_path, wrapper):
    key = scene.say().key
    (tmp_path / "agent").write_text(f"trap 'sleep 0.1; echo > cleaned; exit' TERM; {FAMILY}")
    with Worker(scene.runtime, CommandExecutor(["sh", "-c", wrapper], grace=60), grace=60):
        family(tmp_path)
        scene.conversation.stop(key)
    assert (tmp_path / "cleaned").exists()


@pytest.mark.parametrize("prefix", ["", pytest.param("setsid", marks=LINUX)])
def test_a_child_left_behind_neither_holds_up_the_turn_nor_outlives_it(scene, prefix):
    assert not alive([human_turn(scene, ["sh", "-c", f"{prefix} sleep 600 & echo $!"]).output])


def test_a_suspended_child_may_clean_up_too(scene, tmp_path):
    key = scene.say().key
    (tmp_path / "agent").write_text(f"trap 'echo > cleaned; exit' TERM; {FAMILY}")
    with Worker(scene.runtime, CommandExecutor(["sh", "agent"], grace=5), grace=60):
        (agent := psutil.Process(int(family(tmp_path)[0]))).suspend()
        until(lambda: agent.status() == psutil.STATUS_STOPPED)
        scene.conversation.stop(key)
    assert (tmp_path / "cleaned").exists()


def test_a_stopped_command_leaves_a_person_what_it_had_said(scene, tmp_path):
    key = scene.say().key
    with Worker(scene.runtime, CommandExecutor(["sh", "-c", f"echo So far; {FAMILY}"])):
        family(tmp_path)
        scene.conversation.stop(key)
    [line] = scene.conversation.transcript()
    assert (line.state, line.reply) == ("cancelled", "So far")


def test_an_answer_is_kept_though_its_command_never_exits(scene, tmp_path):
    receipt = scene.ask()
    executor = CommandExecutor(["sh", "-c", f'"$@"; {FAMILY}', "sh", *AGENT])
    with Worker(scene.runtime, executor, grace=0.5):
        family(tmp_path)
    assert until(lambda: scene.runtime.request(receipt.request_id).result)


@pytest.mark.parametrize("wrapper", ["", pytest.param("timeout 60", marks=LINUX)])
def test_a_command_ends_even_if_its_guard_is_killed(scene, tmp_path, wrapper):
    key = scene.say().key
    command = ["sh", "-c", f"{wrapper} sh -c '{FAMILY}'; :"]
    with Worker(scene.runtime, CommandExecutor(command)) as worker:
        pids = family(tmp_path)
        psutil.Process(os.getsid(int(pids[0]))).parent().kill()
        worker.drain()
    assert "lost the process that guarded it" in scene.runtime.turn(key).detail
    until(lambda: not alive(pids))


def test_a_host_with_over_a_thousand_open_files_can_run_a_command(scene):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, limits[1]))
        files.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1024):
            files.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        assert human_turn(scene, ["sh", "-c", "sleep 0.1; echo Done"]).output == "Done"


def test_the_guard_imports_nothing_from_the_project(scene, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend("")
    monkeypatch.setenv("PYTHONPATH", ".")
    (tmp_path / "psutil.py").write_text("raise SystemExit")
    assert human_turn(scene, ["sh", "-c", "sleep 600 & echo Done"]).output == "Done"


def test_a_command_inherits_no_ignored_sigpipe(scene):
    turn = human_turn(scene, ["sh", "-c", "kill -s PIPE $$"])
    assert turn.detail.endswith(f"died of signal {signal.SIGPIPE}.")


def test_a_program_that_cannot_be_started_fails_its_turn_with_the_reason(scene, tmp_path):
    (program := tmp_path / "agent").write_text("#!/no/such/interpreter\n")
    program.chmod(0o755)
    assert f"No such file or directory: '{program}'" in human_turn(scene, [program]).detail


def test_a_turn_that_is_already_stopped_starts_no_program(scene, tmp_path):
    key = scene.say().key
    with scene.conversation.claim() as claim:
        scene.conversation.stop(key)
        with pytest.raises(InterruptedError):
            CommandExecutor(["touch", "ran"]).run(claim)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("cat -u", "must be a list"),
        ([], "is empty"),
        (["cat -u"], "each argument separately"),
        (["cat", "--schema", "{schema}"], "--schema={schema}"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_any_turn(command, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        CommandExecutor(command)


def test_a_command_gets_a_turns_data_as_a_file_and_a_path_in_env_as_text(runtime, tmp_path):
    scene = scene_in(runtime, tmp_path)
    scene.conversation.submit("", key="with-data", data={"image": "a.png"})
    command = ["sh", "-c", 'cat "$PEERTURN_DATA"; echo " in $HOME"']
    Worker(runtime, CommandExecutor(command, env={"HOME": tmp_path})).drain()
    assert runtime.turn("with-data").output == f'{{"image": "a.png"}} in {tmp_path}'
    with pytest.raises(InvalidInput, match="must be text or a path"):
        CommandExecutor(command, env={"RETRIES": 3})
