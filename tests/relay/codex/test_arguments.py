"""How the command line is shared out, and what a wrong one is told. No Codex runs here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from peerturn.relay.codex.arguments import opens_a_conversation, share_out


@pytest.mark.parametrize(
    "typed", [["-s", "read-only"], ["-sread-only"], ["-s=read-only"], ["--sandbox=read-only"]]
)
def test_an_option_is_found_however_it_is_spelt(typed):
    shared = share_out(["resume", *typed, "--last"])
    assert (shared.ui, shared.permissions) == (["resume", "--last"], {"sandbox": "read-only"})


def test_a_value_or_a_prompt_that_looks_like_an_option_stays_what_it_is():
    shared = share_out(["-m", "--yolo", "--", "--yolo"])
    assert (shared.ui, shared.permissions) == (["--model=--yolo", "--", "--yolo"], {})


def test_taking_an_option_out_does_not_make_the_prompt_an_image():
    shared = share_out(["-i", "a.png", "b.png", "--yolo", "look"])
    assert shared.ui == ["--image=a.png", "--image=b.png", "look"]


@pytest.mark.parametrize(
    ("typed", "opens"),
    [
        ("", True),
        ("resume --last", True),
        ("-m exec hello", True),
        ("-- exec", True),
        ("-c a=b exec hello", False),
        ("--version", False),
    ],
)
def test_only_what_opens_a_conversation_is_relayed(typed, opens):
    assert opens_a_conversation(typed.split()) is opens


@pytest.mark.parametrize(
    ("typed", "setting", "says"),
    [
        ("--remote unix://", {}, "run plain codex"),
        ("--worktree", {}, "git worktree add"),
        ("-C nowhere", {}, "is not a folder"),
        ("-m", {}, "-m needs a value"),
        ("", {"XDG_RUNTIME_DIR": "x" * 120}, "with a short path"),
        ("", {}, "Cannot run"),
        ("login", {}, "Cannot run"),
    ],
)
def test_what_cannot_start_says_why(typed, setting, says, tmp_path):
    (tmp_path / "codex").touch(0o755)
    (tmp_path / ("x" * 120)).mkdir()
    done = subprocess.run(
        [Path(sys.executable).with_name("peerturn"), "codex", *typed.split()],
        cwd=tmp_path,
        env=os.environ | {"PATH": str(tmp_path)} | setting,
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0
    assert says in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "profile",
    ['model_providers = "x"', 'model_provider = ["x"]', "model_providers.None = 1"],
)
def test_a_profile_with_a_value_of_the_wrong_type_is_left_to_codex(tmp_path, monkeypatch, profile):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "work.config.toml").write_text(profile)
    shared = share_out(["-p", "work"])
    assert (shared.server, shared.ui) == ([], ["--profile=work"])
