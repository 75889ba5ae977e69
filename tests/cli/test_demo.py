import os
import re
import shlex
import signal
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from peerturn import Runtime
from peerturn.cli import main


def peerturn(*arguments, **environment):
    runner = CliRunner(env={"COLUMNS": "80", **environment})
    return runner.invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """A store that the demo has played in, and what it printed."""
    path = tmp_path_factory.mktemp("demo") / "my [demo].db"
    result = peerturn("--db", path, "demo")
    assert result.exit_code == 0
    return path, result.stdout


def test_the_story_tells_each_outcome_in_order(kept):
    _, output = kept
    story = output.partition("Collaboration requests")[0].splitlines()
    assert [line.split(" → ")[1].strip() for line in story if " → " in line] == [
        *("refused, grant_required", "allowed"),
        *("queued", "queued", "completed", "published", "read", "consumed"),
        *("queued", "r1 superseded, r2 queued", "published"),
        *("queued", "queued", "cancelled", "completed"),
        *("queued", "saved-output", "blocked by holder_lost", "published, model calls: 1"),
        *("queued", "revoked", "failed (grant_revoked)", "model calls: 0"),
    ]
    assert f"kills it (exit status {-signal.SIGKILL})" in output


def test_the_kept_store_is_sound_and_private_and_holds_what_the_table_shows(kept):
    path, output = kept
    with Runtime(path, readonly=True) as runtime:
        assert runtime.verify() == []
        views = runtime.conversation("billing").requests()[::-1]
    stages = [view.stage for view in views]
    assert stages == ["consumed", "published", "cancelled", "published", "failed"]
    table = output.partition("Collaboration requests")[2]
    assert [view for view in views if view.request_id[:8] not in table] == []
    assert list(path.parent.glob("*-holder-*")) == []
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_commands_that_it_suggests_name_its_store_and_run(kept):
    path, output = kept
    commands = [shlex.split(line) for line in re.findall(r"\$ (.*)", output.replace("\\\n", ""))]
    assert {tuple(command[:3]) for command in commands} == {("peerturn", "--db", str(path))}
    looks = [command[1:] for command in commands if command[3] not in ("allow", "dismiss", "panel")]
    assert [peerturn(*look).exit_code for look in looks] == [0, 0, 0]


def test_without_the_flag_it_leaves_nothing_behind_and_touches_no_real_store(tmp_path):
    real = tmp_path / "real.db"
    places = dict.fromkeys(["TMPDIR", "HOME", "XDG_DATA_HOME"], str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-m", "peerturn", "demo"],
        env=os.environ | places | {"PEERTURN_DB": str(real), "COLUMNS": "40"},
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert list(tmp_path.iterdir()) == []
    assert set(re.findall(r"\$ peerturn (\S+ \S+)", done.stdout)) == {"--db demo.db"}
    story = done.stdout.partition("Collaboration requests")[0]
    assert "requester" in story
    assert "…" not in story


@pytest.mark.parametrize("content", ["", "My notes"])
def test_an_existing_file_is_refused_and_left_as_it_was(path, content):
    path.write_text(content)
    result = peerturn("--db", path, "demo")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "File exists. Name a new file" in result.stderr
    assert path.read_text() == content


@pytest.mark.parametrize("name", [":memory:", "missing/demo.db", ".", ""])
def test_a_name_that_cannot_be_a_new_file_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    result = peerturn("--db", name, "demo")
    assert (result.exit_code, "leave --db out" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []
