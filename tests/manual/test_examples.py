import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PRINTS = {
    "minimal_host.py": [
        "The requester got: adopt. Yes. Round once, after the conversion.",
        "Owner: Is the build green?",
        "  The build is green.",
        "Collaborator: Can the export round a total twice?",
        "  Yes. Round once, after the conversion.",
    ],
    "machines_only.py": [
        "answered: published",
        "rambling: failed, invalid_answer",
        "withdrawn: cancelled",
        "revoked: failed, grant_revoked",
    ],
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_prints_what_it_should(name, tmp_path):
    command = [sys.executable, "-X", "dev", EXAMPLES / name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.splitlines()) == (0, "", PRINTS[name])


def test_no_example_goes_without_a_test():
    tested_apart = {"asyncio_host.py", "codex_host.py"}  # In test_chat_host.py, and with Codex.
    assert {path.name for path in EXAMPLES.glob("*.py")} == {*PRINTS, *tested_apart}
