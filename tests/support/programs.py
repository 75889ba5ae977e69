"""Programs for the command executor to run, and ways to watch them."""

import subprocess
import sys
from pathlib import Path

from attrs import evolve

from peerturn import testing
from support.patience import until

AGENT = [sys.executable, "-S", str(Path(__file__).with_name("agent.py"))]
# Writes its own pid and its child's to the file `pids`, and then waits for ever.
FAMILY = "sleep 600 & echo $$ $! > pids.part; mv pids.part pids; wait"


def scene_in(runtime, folder, session_id="session-1", **changes):
    """A scene whose conversation has a real folder as its project."""
    scene = testing.scene(runtime, session_id)
    runtime.connect(session_id, evolve(scene.conversation.identity, project=str(folder), **changes))
    return evolve(scene, recipient=scene.conversation.allow("parent-1").recipient)


def family(folder):
    """The pids of `FAMILY`, once it has started."""
    until((folder / "pids").exists)
    return (folder / "pids").read_text().split()


def alive(pids):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True)
    return [state for state in listing.stdout.split() if not state.startswith(b"Z")]
