"""What each command does, what it refuses, and what it leaves alone."""

import json
import os
import re
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from peerturn import Blocker, Runtime, testing
from peerturn.cli.app import COMMANDS
from peerturn.persistence import schema
from peerturn.relay.naming import conversation_name
from support import stored
from support.terminal import answer_next, data, finish, run, shown, suggested

OPEN = "source", "open", "fix-1", "--goal-id", "goal", "--agent-id", "agent", "--purpose", "Fix it"
LOOKING = ["status", "show a", "history", "transcript s", "sources", "grants", "wait a", "verify"]
CHANGING = ["allow s p -y", "revoke s p", "say s hi", "stop t", "disconnect s", "recover"]
CHANGING += ["source close p", "end-goal g", "prune --older-than 1d", "executors --remove x"]


def refusal(*arguments, status=1):
    done = run(*arguments, status=status)
    assert done.stdout == ""
    return done.stderr


def test_a_thread_can_be_put_behind_a_grant_without_python(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("connect", "billing", "--thread", "thr_1", "--title", "Billing")
    run(*OPEN)
    run("allow", "bill", "fix", "--yes")
    with Runtime(path) as runtime:
        identity = runtime.conversation("billing").identity
        [found] = runtime.requester("goal", "agent").discover("fix-1").recipients
    assert (identity.native_thread, identity.executor) == ("thr_1", "codex")
    assert (identity.project, found.title) == (os.path.realpath(tmp_path), "Billing")


def test_connecting_again_keeps_whatever_is_left_out(scene):
    thread = scene.conversation.identity.native_thread
    run("disconnect", "sess")
    assert not scene.conversation.connected
    for again in [], ["--thread", thread], ["--title", "Renamed"]:
        run("connect", "session-1", *again)
        assert scene.conversation.recipient == scene.recipient
    assert "earlier grants do not cover" in shown("connect", "session-1", "--thread", "another")
    assert "to an earlier identity" in shown("grants")


def test_a_name_that_connect_makes_up_is_never_another_threads(runtime, tmp_path):
    taken = conversation_name("script", os.path.realpath(tmp_path), "new")
    runtime.connect(taken, testing.identity("unrelated"))
    run("connect", "--thread", "new", "--executor", "script", "--project", tmp_path)
    threads = {each.identity.native_thread for each in runtime.conversations()}
    assert threads == {"unrelated", "new"}


def test_connect_gives_the_command_for_an_unlisted_executor_and_for_a_twin():
    run(*suggested(shown("connect", "one", "--thread", "t", "--executor", "my agent"))[0])
    assert data("executors") == {"executors": ["codex", "my agent"]}
    run(*suggested(shown("connect", "two", "--thread", "t", "--executor", "my agent"))[0])
    assert data("connect", "two")["unavailable"] is None


def test_a_refused_setup_command_leaves_no_store(path):
    assert "--thread" in refusal("connect", "new")
    assert "SESSION" in refusal("connect", "not an id", "--thread", "t")
    assert "--purpose" in refusal(*OPEN[:-1], " ")
    assert "blank" in refusal("executors", "--add", "")
    assert not path.exists()


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_allow_shows_the_purpose_and_anything_but_yes_allows_nothing(scene, typed):
    run(*OPEN)
    asked = run("allow", "session-1", "fix-1", input=typed, status=1)
    assert re.search("Fix it.*goal/agent.*Allow this source?", asked.stderr, re.DOTALL)
    assert len(scene.conversation.grants()) == 1


def test_allow_does_not_ask_about_what_it_would_refuse(scene):
    scene.conversation.disconnect()
    assert refusal("allow", "session-1", "parent-1").startswith("Error: The conversation cannot")


def test_revoke_works_while_disconnected_and_says_when_there_was_no_grant(scene):
    scene.conversation.disconnect()
    assert data("revoke", "session-1", "parent-1")["state"] == "revoked"
    run(*OPEN)
    assert "never allowed" in shown("revoke", "session-1", "fix-1")


@pytest.mark.parametrize("command", ["source close parent", "end-goal source"])
def test_a_final_step_asks_when_it_is_given_only_a_prefix(scene, command):
    run(*command.split(), input="n\n", status=1)
    assert scene.runtime.source("parent-1").open
    run(*command.split(), "--yes")
    assert not scene.runtime.source("parent-1").open
    assert data("grants")["grants"] == []
    assert [grant["state"] for grant in data("grants", "--all")["grants"]] == ["lapsed"]


def test_say_queues_the_text_unchanged_and_once_for_a_key(scene):
    for _ in range(2):
        run("say", "session-1", "-", "--key", "k", input="\ufeff 你好\nthere ".encode())
    assert [turn.message for turn in scene.conversation.turns()] == [" 你好\nthere "]
    assert "UTF-8" in run("say", "session-1", "-", input=b"\xff", status=1).stderr


def test_stop_ends_a_queued_turn_and_interrupts_a_running_one(scene):
    running, queued = scene.ask(), scene.say()
    scene.conversation.claim()
    assert data("stop", queued.key[:8])["state"] == "cancelled"
    assert "already ended" in shown("stop", queued.key)
    [force] = suggested(shown("stop", running.request_id[:8]))
    assert scene.runtime.turn(running.turn_key).state == "interrupting"
    assert data(*force)["cause"] == "stopped"


def test_stopping_a_failed_turn_says_that_its_saved_answer_is_given_up(scene):
    receipt = scene.ask()
    with scene.conversation.claim() as claim:
        scene.conversation.revoke("parent-1")
        claim.finish(testing.answer(claim))
    assert "will not be published" in shown("stop", receipt.request_id)
    assert "already ended" in shown("stop", receipt.request_id)


def test_db_after_the_command_is_told_where_it_goes(path):
    assert "peerturn --db PATH COMMAND" in refusal("status", "--db", path, status=2)


@pytest.mark.parametrize("command", ["status", "connect a --thread t"])
def test_a_store_that_could_keep_nothing_is_refused(tmp_path, command):
    assert "is a folder" in refusal("--db", tmp_path, *command.split())
    assert "in memory" in refusal("--db", ":memory:", *command.split())


def test_the_commands_for_more_lead_to_everything_that_was_left_out(runtime):
    scenes = [testing.scene(runtime, f"s{number}") for number in range(7)]
    for number in range(45):
        scenes[6].ask(f"<request {number}>")
        scenes[0].requester.open_source(f"source-{number}", f"<source {number}>")
        scenes[0].conversation.allow(f"source-{number}")

    def reached(first, pattern):
        seen, waiting = set(), [first]
        for command in waiting:
            output = shown(*command)
            assert len(output.splitlines()) < 120
            seen.update(re.findall(pattern, output))
            waiting += [c for c in suggested(output) if c[0] == first[0] and c not in waiting]
        return len(seen)

    assert reached(["status"], r"<request \d+>|● s\d") == 45 + 7
    assert reached(["status", "--stage", "queued"], r"<request \d+>|● s\d") == 45 + 1
    assert reached(["transcript", "s6"], r"<request \d+>") == 45
    assert reached(["sources"], r"<source \d+>") == reached(["grants"], r"<source \d+>") == 45
    assert reached(["history", "--after", "0"], r"grant-\d+") == 45 + 7


def test_history_gives_the_latest_events_one_to_a_line(scene):
    finish(scene)
    events = [json.loads(line) for line in shown("history", "--json", "-n", 2).splitlines()]
    assert [event["dest"] for event in events] == ["read", "consumed"]
    assert "Earlier events are left out" in shown("history", "-n", 2)
    assert "left out" not in shown("history")


def test_looking_changes_nothing_and_waits_for_no_writer(scene, path):
    receipt = scene.ask()
    answer_next(scene)
    looks = [["status"], ["history"], ["transcript", "s"], ["sources"], ["grants"], ["verify"]]
    looks += [["show", receipt.request_id], ["wait", receipt.request_id], ["executors"]]
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        before = list(writer.iterdump())
        writer.execute("BEGIN IMMEDIATE")
        for command in [*looks, ["prune", "--older-than", "0s", "--dry-run"]]:
            run(*command)
        writer.execute("ROLLBACK")
        assert list(writer.iterdump()) == before


@pytest.mark.parametrize("command", LOOKING + CHANGING)
def test_a_missing_or_foreign_store_is_a_short_error_and_is_left_alone(command, path):
    assert re.fullmatch("Error: There is no store at .*\n", refusal(*command.split()))
    assert list(path.parent.iterdir()) == []
    path.write_text("Some other file. " * 100)
    assert re.fullmatch("Error: .*not a database.*\n", refusal(*command.split()))
    assert path.read_text() == "Some other file. " * 100


def test_a_store_that_was_cut_short_is_a_short_error(path):
    with Runtime(path) as runtime:
        finish(testing.scene(runtime))
    os.truncate(path, path.stat().st_size // 2)
    for command in LOOKING:
        assert re.fullmatch("Error: .*malformed.*backup.\n", refusal(*command.split()))


@pytest.mark.parametrize(
    "command",
    ["show zz", "wait zz", "stop zz", "status zz", "transcript zz", "allow s zz", "end-goal zz"],
)
def test_an_unknown_id_is_a_short_error(scene, command):
    assert re.fullmatch(r"Error: There is no \w+ zz\. .*\n", refusal(*command.split()))


def test_an_ambiguous_prefix_is_a_short_error_that_lists_the_choices(scene):
    ids = sorted(scene.ask().request_id for _ in range(17))
    one, other = next(pair for pair in pairwise(ids) if pair[0][0] == pair[1][0])
    message = refusal("show", one[0])
    assert re.fullmatch(f"Error: {one[0]} is ambiguous: .*{one[:8]}.*{other[:8]}.*\n", message)


@pytest.mark.parametrize("command", ["status", "recover", "executors --add x"])
def test_any_command_upgrades_an_older_store_and_says_how_far_it_is(path, command, monkeypatch):
    monkeypatch.setattr(schema, "_QUIET_SECONDS", -1)
    stored.load_dump(path)
    assert "Upgrading the store: 0%" in run(*command.split()).stderr
    assert run("verify").stderr == ""


def test_an_error_cannot_steer_the_terminal_either(tmp_path):
    assert r"\x1b[2J\u202e" in refusal("--db", tmp_path / "\x1b[2J\u202e", "status")
    assert r"\x1b[2J\u202e" in refusal("show", "a", "\x1b[2J\u202e", status=2)


def test_the_exit_status_of_wait_tells_the_outcome(scene):
    receipt = scene.ask()
    assert data("wait", receipt.request_id, "--timeout", 0, status=124)["stage"] == "queued"
    scene.conversation.claim().fail("Down")
    assert "Its Turn failed" in shown("wait", receipt.request_id, status=3)
    revised = scene.revise(receipt)
    answer_next(scene, "All is well")
    assert "All is well" in shown("wait", receipt.request_id[:8])
    scene.cancel(revised)
    run("wait", receipt.request_id, status=3)


def test_verify_names_each_problem_and_then_fails(scene, path):
    receipt = scene.ask()
    assert "sound" in shown("verify")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE peerturn_entries SET route = NULL")
    assert "return route" in shown("verify", status=1)
    assert [each["subject"] for each in data("verify", status=1)["problems"]] == [receipt.turn_key]


def test_prune_deletes_only_what_is_old_enough_and_a_dry_run_nothing(path):
    with Runtime(path, clock=lambda: 1_000_000_000.0) as in_2001:
        finish(testing.scene(in_2001))
    with Runtime(path) as runtime:
        scene = testing.scene(runtime)
        finish(scene, "Recent")
        assert data("prune", "--before", "2001-01-01")["requests"] == 0
        assert "Would delete 1 request and" in shown("prune", "--older-than", "30d", "--dry-run")
        assert len(scene.conversation.requests()) == 2
        assert "Deleted 1 request and" in shown("prune", "--before", "2002-01-01T00:00Z")
        assert [view.brief.purpose for view in scene.conversation.requests()] == ["Recent"]


@pytest.mark.parametrize(
    "when", ["", "--older-than 30", "--before soon", "--older-than 1d --before 2020-01-01"]
)
def test_prune_needs_one_clear_cut_off(scene, when):
    finish(scene)
    assert "Give " in refusal("prune", *when.split(), status=2)
    assert len(scene.conversation.requests()) == 1


@pytest.mark.parametrize(
    ("locale", "heading"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "协作请求"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "Collaboration"),
        ({"LANG": "de_DE.UTF-8", "LC_MESSAGES": "zh_SG"}, "协作请求"),
        ({"LANG": "de_DE.UTF-8"}, "Collaboration"),
    ],
)
def test_the_language_follows_the_locale(scene, locale, heading):
    assert shown("status", env={"LC_ALL": None, "LC_MESSAGES": None} | locale).startswith(heading)


def test_colour_adds_to_the_words_and_no_color_takes_it_away(scene):
    scene.ask()
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm"}
    command = "show", scene.ask().request_id
    coloured = shown(*command, env=terminal)
    assert "\x1b[36m" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == shown(*command)
    assert not re.search(r"[\[;]3[0-9]m", shown(*command, env=terminal | {"NO_COLOR": "1"}))


def completions(line):
    request = {"COMP_WORDS": f"peerturn {line}", "COMP_CWORD": str(line.count(" ") + 1)}
    output = shown(env=request | {"_PEERTURN_COMPLETE": "bash_complete"})
    return [each.removeprefix("plain,") for each in output.split()]


def test_the_shell_completes_commands_and_ids(path):
    assert completions("show ") == []
    assert not path.exists()
    with Runtime(path) as runtime:
        receipt = testing.scene(runtime).ask()
    assert completions("sh") == ["show"]
    assert completions("show ") == [receipt.request_id]
    assert completions("allow s") == ["session-1"]
    assert completions("allow session-1 ") == ["parent-1"]


def test_help_lists_every_command_under_its_section():
    sections = [
        f"{title}:\n" + "".join(rf"  {n} .*\n(   .*\n)*" for n in names)
        for title, names in COMMANDS.items()
    ]
    assert re.search("\n".join(sections), shown("--help"))


def test_the_manual_says_what_to_do_about_every_blocker():
    manual = (Path(__file__).parents[2] / "docs/terminal.md").read_text(encoding="utf-8")
    assert [blocker for blocker in Blocker if f"`{blocker}`" not in manual] == []


def keys_in(value):
    if isinstance(value, dict):
        yield from value
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            yield from keys_in(each)


def test_the_manual_names_every_key_of_the_json(scene):
    manual = (Path(__file__).parents[2] / "docs/terminal.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\w+", manual.partition("## JSON")[2]))
    receipt = scene.ask()
    answer_next(scene)
    scene.cancel(receipt)
    looks = ["status", f"show {receipt.request_id}", "transcript s", "sources s", "grants"]
    for command in [*looks, "recover", "verify", "prune --older-than 1d", "connect session-1"]:
        assert set(keys_in(data(*command.split()))) - documented == set(), command
    assert data("status")["conversations"][0]["items"][0]["created_at"].endswith("+00:00")


@pytest.mark.parametrize(("asked", "options"), [(21, []), (3, ["--limit", 2])])
def test_the_command_for_more_shows_other_rows(scene, asked, options):
    for number in range(asked):
        scene.ask(f"<request {number}>")
    first = shown("status", *options)
    [more] = [command for command in suggested(first) if command[0] == "status"]
    assert f"<request {asked - 1}>" not in first
    assert re.findall(r"<request \d+>", shown(*more)) == [f"<request {asked - 1}>"]


def test_only_a_filter_can_match_nothing(scene):
    assert "No requests yet" in shown("status", "--limit", 5)
    assert "Nothing matches" in shown("status", "--stage", "failed")
