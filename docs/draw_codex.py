"""Regenerates codex.svg, a screen of `peerturn codex`: `python docs/draw_codex.py`.

The real Codex runs in tmux with no network, and a stand-in for the model says the lines below.
"""

import io
import json
import os
import runpy
import sys
import tempfile
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.codex_home import CodexHome
from support.codex_isolation import isolated
from support.model_server import ModelServer, answer, message
from support.open_codex import OpenCodex

PICTURE = Path(__file__).with_name("codex.svg")
STATUS = runpy.run_path(str(Path(__file__).with_name("draw_status.py")))
COLUMNS, ROWS = 100, 30
CONCLUSION = {
    "decision": "adopt",
    "text": "None is. Lines keep full precision, and only `Invoice.total()` rounds.",
    "reason": "We removed the rounding of each line earlier in this conversation.",
}


def conclude(request):
    return [message(json.dumps(json.loads(answer(request)) | CONCLUSION))]


def capture(root):
    home = CodexHome(root, ModelServer())
    home.project = home.project.rename(root / "billing")
    home.configure('tui.show_tooltips = false\ntui.status_line = ["model-with-reasoning"]')
    os.environ.update(home.environment)
    codex = OpenCodex(home, width=COLUMNS, height=ROWS)
    home.model.script += [[message("Done. An invoice is now rounded once, at the end.")], conclude]
    codex.ui.say("Stop rounding each line of an invoice")
    codex.ui.wait_for("at the end.")
    codex.rest()
    codex.introduce_planner()
    codex.ui.wait_for("peerturn allow")
    codex.allow().peer.ask("Check that no total is rounded twice")
    codex.ui.wait_for("Reason:")
    codex.rest()
    codex.ui.type("Now add a test for refunds")
    return codex.ui.picture()


def draw() -> str:
    with tempfile.TemporaryDirectory() as root:
        screen = isolated(partial(capture, Path(root)))
    # Below the composer, Codex warns that it does not know the stand-in.
    shown = screen[: screen.index("\n", screen.index("refunds"))]
    console = Console(file=io.StringIO(), width=COLUMNS, record=True)
    for line in Text.from_ansi(shown).split():
        # tmux does not report the rest of a line that was filled with a colour.
        filling = Style(bgcolor=line.get_style_at_offset(console, 0).bgcolor)
        console.print(line.append(" " * (COLUMNS - line.cell_len), filling))
    svg = console.export_svg(title="peerturn codex", theme=MONOKAI, unique_id="codex")
    return STATUS["self_contained"](svg)


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
