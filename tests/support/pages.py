"""Running the examples on a page of a manual.

A page's `python` blocks run as one program, and its `sh` blocks as one script, each in an empty
folder. A block is left out if the line before it is a comment that starts `<!-- not run`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

RUNNERS = {"python": [sys.executable], "sh": ["bash", "-euo", "pipefail"]}
BLOCK = re.compile(r"^(<!-- not run[^\n]*\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def program(page, language):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return "\n".join(code for skipped, kind, code in blocks if kind == language and not skipped)


def run(text, language, folder):
    script = folder / "page"
    script.write_text(text, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [*RUNNERS[language], script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
