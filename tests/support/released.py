"""The released source, taken from this repository's history."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

from support.tools import need

ROOT = Path(__file__).parents[2]
VERSION_1 = "cccffc7"


def check_out(folder):
    done = subprocess.run(["git", "archive", VERSION_1], cwd=ROOT, capture_output=True)
    need(done.returncode == 0, f"needs a clone that has the commit {VERSION_1}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def environment(checkout):
    """One in which Python imports the released package."""
    package = checkout / "site" / "peerturn"
    package.parent.mkdir()
    (checkout / "host").rename(package)
    for layer in ("machines", "persistence", "render"):
        (checkout / layer).rename(package / layer)
    return os.environ | {"PYTHONPATH": str(package.parent)}
