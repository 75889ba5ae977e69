import time


def eventually(condition, seconds=20):
    """Waits for something that another thread or process is about to do."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return outcome
