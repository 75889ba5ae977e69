import json
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from peerturn import testing
from peerturn.cli import main
from peerturn.transports.mcp_server import mcp_server
from support.entry_points import WHO, mcp_client, mcp_process, peerturn
from support.terminal import answer_next

ASK = ["ask", "Is it safe?", "--wait=0"]
ALLOWED = [*ASK, *WHO, "--job", "Ship the invoice fix"]


def run(*arguments, **env):
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)


def test_it_needs_no_store_and_running_out_of_time_is_no_error(path):
    done = run(*ASK, "--json")
    assert (done.exit_code, json.loads(done.stdout)["stage"]) == (0, "awaiting_grant")
    assert "peerturn allow CONVERSATION job-" in run(*ASK).stderr


def test_it_prints_a_harmless_conclusion_and_the_command_that_consumes_it(scene):
    assert run(*ALLOWED).stderr.startswith("[queued]")
    answer_next(scene, "Yes.\n\x1b[2J")
    done = run(*ALLOWED)
    assert (done.exit_code, done.stdout) == (0, "adopt: Checked.\n\nYes.\n\\x1b[2J\n")
    assert run(*shlex.split(done.stderr.partition(": peerturn ")[2])).exit_code == 0
    assert scene.requester.agenda().items == ()


def test_a_failed_request_has_its_own_exit_status(scene):
    run(*ALLOWED)
    scene.conversation.claim().finish("Looks fine.")
    done = run(*ALLOWED)
    assert (done.exit_code, done.stdout) == (3, "")
    assert "invalid_answer: answer is not in the output" in done.stderr


def test_a_withheld_answer_is_worth_a_repeat_and_is_no_failure_once_released(scene):
    run(*ALLOWED)
    with scene.conversation.claim() as claim:
        scene.conversation.revoke("parent-1")
        claim.finish(testing.answer(claim))
    assert "Repeat this call unchanged" in run(*ALLOWED).stderr
    scene.conversation.allow("parent-1")
    scene.conversation.release(claim.request_id)
    assert run(*ALLOWED).stderr.startswith("[read] ")


def test_running_out_of_time_for_an_answer_that_is_saved_is_no_failure(scene):
    run(*ALLOWED)
    with scene.conversation.claim() as claim:
        scene.conversation.disconnect()
        claim.finish(testing.answer(claim))
    done = run(*ALLOWED, "--wait=0.01")
    assert (done.exit_code, done.stdout) == (0, "")
    assert done.stderr.startswith("Waiting for session-1 to answer (disconnected)")
    assert "Its answer is saved" in done.stderr


@pytest.mark.parametrize("job", ["by-hand", "Opened by hand"])
def test_a_source_opened_by_hand_is_found_however_many_jobs_came_before(scene, job):
    with scene.runtime.transaction():
        for number in range(150):
            scene.requester.open_source(f"job-{number}", f"Question {number}")
    scene.requester.open_source("by-hand", "Opened by hand")
    scene.conversation.allow("by-hand")
    assert run(*ASK, *WHO, "--job", job).stderr.startswith("[queued]")


def test_a_job_that_is_a_sources_id_finds_its_result_after_the_source_has_closed(scene):
    command = *ASK, *WHO, "--job", "parent-1"
    run(*command)
    answer_next(scene)
    scene.requester.close_source("parent-1")
    assert "It holds." in run(*command).stdout


def test_the_id_of_another_requesters_source_is_only_words(scene):
    assert run(*ASK, "--job", "parent-1").stderr.startswith("[awaiting_grant]")
    assert scene.conversation.requests() == []


@pytest.mark.parametrize(
    ("arguments", "field"), [(["-"], "purpose"), (["Why?", "--context", "-"], "context")]
)
def test_a_dash_is_read_from_stdin(scene, arguments, field):
    command = ["ask", *arguments, *ALLOWED[2:]]
    CliRunner().invoke(main, command, input="From\na pipe\n", catch_exceptions=False)
    [request] = scene.conversation.requests()
    assert getattr(request.brief, field) == "From\na pipe"


def test_a_file_may_be_named_as_a_shell_completes_it(scene):
    run(*ALLOWED, "--file", "./a.py", "--file", "src/")
    [request] = scene.conversation.requests()
    assert [each.ref for each in request.brief.inputs] == ["a.py", "src"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["ask", " "], 1, "question is blank"),
        (["ask", "Why?", "--wait=nan"], 1, "--wait must be zero or more seconds"),
        (["ask", "Why?", "--file=../a.py"], 1, "must be a relative path"),
        (["ask", "-", "--context=-"], 2, "Only one of"),
        (["ask", "Why?", "--goal-id=g"], 2, "Give both --goal-id and --agent-id"),
    ],
)
def test_bad_input_is_refused_before_a_store_is_made(path, arguments, status, words):
    done = run(*arguments)
    assert (done.exit_code, words in done.stderr, path.exists()) == (status, True, False)


def test_each_conversation_of_an_agent_is_one_requester_in_its_shell_and_over_mcp(runtime):
    codex, claude = "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"
    shells = [{codex: "a"}, {codex: "b"}, {claude: "c"}, {codex: "a", claude: "d"}]
    for variables in shells * 2:
        run(*ASK, **variables)
    assert len({source.requester for source in runtime.sources()}) == len(runtime.sources()) == 4
    listed = json.loads(run("manager-inbox", "sources", **shells[0]).stdout)["sources"]
    with mcp_client(mcp_server(lambda: runtime)) as tool:
        assert tool("read_context", {}, thread="a")["sources"] == listed != []


@pytest.mark.parametrize("command", [ALLOWED, ["manager-inbox", "read", *WHO]])
def test_a_named_requester_is_linked_to_the_conversation_that_it_speaks_from(scene, command):
    scene.runtime.connect("own", testing.identity("own-thread"))
    run(*command, CLAUDE_CODE_SESSION_ID="own-thread")
    assert scene.runtime.source("parent-1").session_id == "own"


def test_any_other_program_is_one_requester_however_it_starts_the_command(runtime, path, tmp_path):
    command = shlex.join(peerturn(path, *ASK))
    script = tmp_path / "agent.sh"
    script.write_text(f"x=$({command}; true); bash -c {shlex.quote(f'{command}; true')}; true")
    subprocess.run(["sh", script], check=True)
    assert len(runtime.sources()) == 1
    run(*ASK)
    assert len(runtime.sources()) == 2


def test_a_script_that_is_run_again_goes_on_with_its_own_question(runtime, path, tmp_path):
    script = tmp_path / "nightly"
    script.write_text(f"#!/bin/sh\nx=$({shlex.join(peerturn(path, *ASK))}; true); true")
    script.chmod(0o700)
    for project, sources in ("billing", 1), ("billing", 1), ("docs", 2):
        subprocess.run([script, project], check=True)
        assert len(runtime.sources()) == sources


def test_what_it_suggests_works_from_anywhere(runtime):
    elsewhere = {"CODEX_THREAD_ID": "a"}
    who = shlex.split(run(*ASK).stderr.partition(", add: ")[2])
    conversation = runtime.connect("billing", testing.identity("thread"))
    conversation.allow(runtime.sources()[0].parent_request_id)
    assert run(*ASK, *who, **elsewhere).stderr.startswith("[queued]")
    with conversation.claim() as claim:
        claim.finish(testing.answer(claim))
    consuming = shlex.split(run(*ASK).stderr.partition(": peerturn ")[2])
    assert json.loads(run(*consuming, **elsewhere).stdout)["consumed"]


def test_the_command_that_allows_a_job_names_the_store_that_was_asked_in(tmp_path):
    team = tmp_path / "the team's.db"
    run("--db", str(team), "connect", "billing", "--thread", "t")
    with mcp_client(mcp_process(team)) as tool:
        by_tool = tool("ask", {"question": "Why?", "wait_seconds": 0})["next_step"]
    for step in by_tool, run("--db", str(team), *ASK).stderr:
        command = step.split("`")[3].replace("CONVERSATION", "billing")
        assert "may now ask billing" in run(*shlex.split(command)[1:], "--yes").stdout


@pytest.mark.parametrize("command", [ASK, ["manager-inbox", "read", *WHO]])
def test_in_codexs_shell_a_store_out_of_reach_points_to_mcp(tmp_path, command):
    arguments = "--db", str(tmp_path / "missing" / "store.db"), *command
    assert "codex mcp add" not in run(*arguments).output
    assert "codex mcp add peerturn" in run(*arguments, CODEX_THREAD_ID="a").output
