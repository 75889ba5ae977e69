"""How long the tests go on: briefly, or at length when PEERTURN_SOAK=1."""

import os
import time

SOAK = os.environ.get("PEERTURN_SOAK") == "1"
PATIENCE = 600 if SOAK else 60


def until(condition, timeout=PATIENCE):
    """Waits for a true value, which another thread or process is about to cause, and returns it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.002)
    return value
