"""Runs the real Codex binary, which must reach nothing but the stand-in for its model.

So the tests are in `codex_offline.py`, which pytest does not collect by itself, and are run from
here in a network namespace that has only loopback.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def obstacle():
    if not find_spec("openai_codex"):
        return "The codex extra is not installed."
    try:
        subprocess.run([*OFFLINE, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        return f"No network namespace can be made here: {error}"
    return None


@pytest.mark.timeout(600)
def test_the_real_codex_passes_its_tests_offline(tmp_path):
    if reason := obstacle():
        (pytest.fail if os.environ.get("PEERTURN_REQUIRE_ALL") == "1" else pytest.skip)(reason)
    tests = Path(__file__).with_name("codex_offline.py")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--durations=5", tests]
    # No account, key or proxy of the developer's goes with it.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    done = subprocess.run(
        [*OFFLINE, *command, f"--basetemp={tmp_path / 'offline'}"],
        env=environment,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
