"""The same arguments, given to plain Codex and to `peerturn codex`, reach the model alike."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.codex_ui import Terminal
from support.model_server import heard
from support.open_codex import OpenCodex
from support.patience import SOAK, until

pytestmark = pytest.mark.agents

PROFILE = """\
model = "profiled"
model_reasoning_effort = "low"
model_instructions_file = "words.md"
developer_instructions = "From the profile."
sandbox_mode = "read-only"
web_search = "disabled"
features.goals = false
"""
NAMED = """\
default_permissions = "narrow"
permissions.narrow.filesystem = { ":root" = "read", "/opt" = "none" }
"""
CASES = {
    "flags": ("", "-m other -s read-only -a never --search --disable goals"),
    "profile": ("", "-p work -c model_reasoning_effort=high -c features.multi_agent=false"),
    "named permissions": (NAMED, "-c developer_instructions=Typed"),
    "folders": ("", "-C inner --add-dir ../../more"),
    "resume with flags": ("", "resume --last -s workspace-write --add-dir ../more -a never"),
    "resume with a profile": ("", "resume --last -p work"),
}
MORE_CASES = {
    "nothing": ("", ""),
    "full access": ("", "--dangerously-bypass-approvals-and-sandbox"),
    "review": ("", "--approve-for-me"),
    "flag over named permissions": (NAMED, "-s workspace-write"),
    "roots": ("", '-c sandbox_workspace_write.writable_roots=["/opt"] --add-dir ../more'),
    "resume": ("", "resume --last"),
    "resume with -c": ("", "resume --last -c sandbox_mode=read-only -c approval_policy=never"),
    "resume with full access": ("", "resume --last --yolo -m other"),
    "resume with named permissions": (NAMED, "resume --last"),
    "fork": ("", "fork --last"),
    "fork with flags": ("", "fork --last -s read-only"),
}
RECORDED = ("approval_policy", "approvals_reviewer", "cwd", "model", "effort")


def first_turn(home, command, words):
    """What a prompt given as an argument ran with."""
    ui = Terminal([*command, words], home.project)
    ui.wait_until(lambda _: any(words in heard(each) for each in home.model.requests), words)
    ui.wait_until(lambda screen: "It holds." in screen.partition(words)[2], "the reply")
    ui.wait_until(lambda screen: "esc to interrupt" not in screen, "rest")
    os.killpg(ui.pid, signal.SIGHUP)
    until(lambda: ui.has_ended)
    request = home.model.requests[-1]
    (rollout,) = (each for each in home.folder.rglob("rollout-*") if words in each.read_text())
    records = map(json.loads, rollout.read_text().splitlines())
    context = [each["payload"] for each in records if each["type"] == "turn_context"][-1]
    told = json.dumps(request["input"])
    granted = context["permission_profile"]
    rules = granted.get("file_system", {}).get("entries", [])
    # The UI's own tools come by another way when it has a server apart.
    tools = (each.get("name") or json.dumps(each) for each in request["tools"])
    return {name: context.get(name) for name in RECORDED} | {
        "instructions": request.get("instructions"),
        "developer": [each in told for each in ("From the profile.", "Typed")],
        "tools": {name for name in tools if not re.search("codex_tui|mcp_resource", name)},
        "files": {json.dumps(rule, sort_keys=True) for rule in rules},
        "sandbox": (granted["type"], granted.get("network")),
    }


@pytest.mark.parametrize("case", CASES | MORE_CASES if SOAK else CASES)
def test_arguments_mean_what_they_do_in_plain_codex(home, case):
    config, typed = (CASES | MORE_CASES)[case]
    subprocess.run(["git", "init", "-q", home.project], check=True)
    for folder in (home.project / "inner", home.project.parent / "more"):
        folder.mkdir()
    home.configure(before=config)
    (home.folder / "work.config.toml").write_text(PROFILE)
    (home.folder / "words.md").write_text("The profile's instructions.")
    outcomes = []
    for number, program in enumerate([["codex", "--no-daemon"], ["peerturn", "codex"]]):
        if "--last" in typed:
            first_turn(home, ["codex", "--no-daemon"], f"earlier-{number}")
        outcomes.append(first_turn(home, [*program, *typed.split()], f"prompt-{number}"))
    plain, relayed = outcomes
    assert relayed == plain


def test_permissions_chosen_in_the_ui_replace_the_arguments_in_new_threads(home):
    codex = OpenCodex(home, "--yolo")
    first = codex.conversation
    codex.ui.say("/permissions")
    codex.ui.wait_for("1. Ask for approval")
    codex.ui.press("1")
    codex.ui.wait_until(lambda screen: "1. Ask for approval" not in screen, "the choice made")
    codex.talk("hello")
    codex.ui.say("/new")
    until(lambda: not first.connected)
    (codex.conversation,) = until(codex.connected)
    codex.talk("again")
    (ran_with,) = home.permissions_of_each_turn(codex.conversation.identity.native_thread)
    assert ran_with["approval_policy"] == "on-request"
    assert ran_with["sandbox_policy"]["type"] == "workspace-write"


def test_a_profiles_provider_needs_no_login_and_its_secret_is_in_no_command_line(home):
    provider = home.model.config + 'experimental_bearer_token = "hunter2"\n'
    (home.folder / "local.config.toml").write_text(provider)
    config = home.folder / "config.toml"
    quiet = "features.plugins = false\nfeatures.apps = false"
    config.write_text(config.read_text().replace(home.model.config, quiet))
    ui = home.open_ui("peerturn", "codex", "-p", "local", "hello")
    ui.wait_for("It holds.")
    assert "hunter2" not in subprocess.check_output(["ps", "axww"], text=True)


def test_what_opens_no_conversation_is_plain_codex(home):
    said = subprocess.check_output(["peerturn", "codex", "exec", "--skip-git-repo-check", "hi"])
    assert said == b"It holds.\n"
    assert not os.path.exists(os.environ["PEERTURN_DB"])
