import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from peerturn.cli import main
from peerturn.render.diagrams import diagram
from support.steps import answered, unchanged


def draw(*arguments):
    return CliRunner().invoke(main, ["diagram", *map(str, arguments)], catch_exceptions=False)


def refusal(*arguments):
    result = draw(*arguments)
    assert result.exit_code != 0
    assert result.stdout == ""
    return result.stderr


def test_a_diagram_is_mermaid_by_default_and_needs_no_store(tmp_path):
    assert draw("turn").stdout == diagram("turn", "mermaid")
    assert draw("all", "--format", "table").stdout == diagram("all", "table")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.mmd", b"stateDiagram"), ("a.dot", b"digraph"), ("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG")],
)
def test_a_files_name_gives_the_format(graphviz, tmp_path, name, start):
    assert draw("result", "-o", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_name_that_gives_no_format_is_not_written_without_one(tmp_path):
    notes = tmp_path / "README.md"
    notes.write_text("Mine")
    assert "--format" in refusal("turn", "-o", notes)
    assert notes.read_text() == "Mine"
    draw("turn", "-o", notes, "--format", "table")
    assert notes.read_text() == diagram("turn", "table")


def test_a_png_goes_down_a_pipe_but_never_to_a_terminal(graphviz):
    assert draw("result", "--format", "png").stdout_bytes.startswith(b"\x89PNG\r\n")
    screen, terminal = os.openpty()
    with open(screen), open(terminal) as stdout:
        command = [sys.executable, "-m", "peerturn", "diagram", "result", "--format", "png"]
        done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, b"with -o" in done.stderr) == (2, True)


def test_without_graphviz_a_picture_says_how_to_get_it_and_spoils_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    old = tmp_path / "turn.svg"
    old.write_text("Old")
    assert "apt install graphviz" in refusal("turn", "-o", old)
    assert old.read_text() == "Old"
    assert draw("turn", "--format", "dot").exit_code == 0


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    assert "missing/turn.mmd: No such file" in refusal("turn", "-o", tmp_path / "missing/turn.mmd")


def test_a_unique_prefix_names_the_request_and_drawing_it_marks_nothing(scene, path):
    request_id = answered(scene).request_id
    with unchanged(path):
        drawn = draw("result", "--request", request_id[:6]).stdout
    assert drawn == diagram("result", timeline=scene.runtime.timeline(request_id))


def test_an_unknown_or_ambiguous_request_is_refused(scene):
    initials = [scene.ask().request_id[0] for _ in range(17)]
    assert "zzz" in refusal("turn", "--request", "zzz")
    assert "Type more" in refusal("turn", "--request", max(initials, key=initials.count))


def test_a_missing_store_is_reported_and_not_created(path):
    assert "no store at" in refusal("turn", "--request", "abc")
    assert not path.exists()
