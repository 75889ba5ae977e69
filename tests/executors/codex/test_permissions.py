"""A peer gets no permission and no tool that the thread lacked."""

import json
import subprocess
import tomllib

import pytest

from support.codex_home import ask, say
from support.codex_scene import conclusions, listed, peerturn, turn, worker
from support.patience import until
from support.programs import scene_in

pytestmark = pytest.mark.agents
FULL_ACCESS = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"'
READ_BUT_SECRETS = '":root" = "read"\n"/srv/secrets" = "deny"'
QUIET = ['web_search="disabled"', "features.shell_tool=false"]


@pytest.mark.parametrize(
    ("settings", "first_turn"),
    [
        ({"sandbox": "read-only", "approvalPolicy": "untrusted"}, {}),
        ({"sandbox": "workspace-write", "approvalsReviewer": "auto_review"}, {}),
        ({"permissions": ":workspace"}, {}),
        ({"permissions": ":workspace"}, {"runtimeWorkspaceRoots": ["/srv"]}),
        (
            {},
            {
                "sandboxPolicy": {
                    "type": "workspaceWrite",
                    "writableRoots": ["/srv/extra"],
                    "networkAccess": True,
                    "excludeSlashTmp": True,
                }
            },
        ),
    ],
    ids=["read-only", "workspace-write", "named-profile", "added-folder", "extra-roots"],
)
def test_permissions_stay_as_they_were_whatever_the_config_now_says(
    runtime, home, settings, first_turn
):
    thread = home.new_thread(first_turn, **settings)
    home.configure(FULL_ACCESS)
    config = (home.folder / "config.toml").read_text()
    scene = scene_in(runtime, home.project, native_thread=thread)
    scene.ask(), scene.say()
    worker(scene).drain()
    before, during, after = home.permissions_of_each_turn(thread)
    assert before == during == after
    assert before["sandbox_policy"]["type"] != "danger-full-access"
    assert (home.folder / "config.toml").read_text() == config


def test_a_sandbox_that_cannot_be_restored_disconnects_the_conversation(runtime, home, model):
    thread = home.new_thread(sandbox="workspace-write")
    (rollout,) = home.folder.rglob(f"*{thread}.jsonl")
    rule = '{"path":{"type":"path","path":"/srv/private"},"access":"deny"},'
    rollout.write_text(rollout.read_text().replace('"entries":[', f'"entries":[{rule}'))
    scene = scene_in(runtime, home.project, native_thread=thread)
    first, second = scene.ask(), scene.ask()
    worker(scene).drain()
    assert "another sandbox" in turn(scene, first).detail
    assert (turn(scene, second).state, len(model.requests)) == ("queued", 1)


def define_profile(home, rules):
    home.configure('default_permissions = "mine"', f"[permissions.mine.filesystem]\n{rules}")


@pytest.mark.parametrize(
    ("edited", "calls"),
    [(READ_BUT_SECRETS, 2), ('":root" = "write"', 1), ('":root" = "read"', 1)],
    ids=["unedited", "full-access", "secrets-readable"],
)
def test_a_named_profile_must_still_mean_what_it_meant(runtime, home, model, edited, calls):
    define_profile(home, READ_BUT_SECRETS)
    scene = scene_in(runtime, home.project, native_thread=home.new_thread())
    define_profile(home, edited)
    scene.ask()
    worker(scene).drain()
    assert (len(model.requests), scene.conversation.connected) == (calls, calls == 2)


def test_codexs_own_helper_folder_is_no_change_of_permissions(runtime, home):
    define_profile(home, '":minimal" = "read"')
    scene = scene_in(runtime, home.project, native_thread=home.new_thread())
    scene.ask()
    worker(scene).drain()
    assert conclusions(scene) == ["It holds."]


def tools_of(request):
    return {tool.get("name", tool["type"]) for tool in request["tools"]}


@pytest.mark.parametrize("way", ["profile", "overrides", "sdk"])
def test_a_peer_waits_for_the_settings_that_a_closed_thread_was_begun_with(
    runtime, home, model, way
):
    quiet = home.folder / "quiet.config.toml"
    quiet.write_text("\n".join(QUIET))
    if way == "profile":
        command = ["codex", "exec", "--skip-git-repo-check", "-p", "quiet", "Hello"]
        subprocess.run(command, cwd=home.project, stdin=subprocess.DEVNULL, check=True)
    elif way == "sdk":
        with home.client("codex_python_sdk") as client:
            settings = {"cwd": str(home.project), "config": tomllib.loads(quiet.read_text())}
            say(client, ask(client, "thread/start", **settings)["thread"]["id"], "Hello")
    else:
        ui = home.open_ui("codex", "-c", QUIET[0], "-c", QUIET[1])
        ui.say("Hello")
        ui.wait_for("It holds.")
        ui.close()
    until(lambda: listed()[0]["state"] == "closed")
    scene = scene_in(runtime, home.project, native_thread=listed()[0]["id"])
    receipt = scene.ask()
    assert "--codex-settings" in peerturn("work", "--drain").stderr
    assert turn(scene, receipt).state == "queued"
    peerturn("work", "--drain", "--codex-settings", quiet, check=True)
    theirs, peers = map(tools_of, model.requests)
    assert peers <= theirs
    assert not peers & {"exec_command", "web_search"}


def test_a_tool_that_is_off_for_the_shared_server_is_off_for_a_closed_thread(scene, home, model):
    (home.folder / "app-server-daemon").mkdir()
    settings = {"featureOverrides": {"shell_tool": False}}
    (home.folder / "app-server-daemon" / "settings.json").write_text(json.dumps(settings))
    scene.ask()
    worker(scene).drain()
    assert ["exec_command" in tools_of(each) for each in model.requests] == [True, False]


@pytest.mark.parametrize("text", ['{"featureOverrides": {', "[]", '{"featureOverrides": 1}'])
def test_a_peer_waits_while_it_is_not_known_which_tools_are_off(scene, home, text):
    (home.folder / "app-server-daemon").mkdir()
    (home.folder / "app-server-daemon" / "settings.json").write_text(text)
    receipt = scene.ask()
    assert worker(scene).drain() == 0
    assert "settings.json cannot be read" in scene.runtime.item(receipt.request_id).blocked_detail


def test_a_thread_that_a_plain_codex_began_needs_no_settings_once_it_is_closed(codex, home, model):
    codex.ui.close()
    home.daemon("stop")
    assert listed()[0]["state"] == "closed"
    codex.scene.ask()
    worker(codex.scene).drain()
    assert conclusions(codex.scene) == ["For the peer."]
    assert tools_of(model.requests[-1]) <= tools_of(model.requests[0])
