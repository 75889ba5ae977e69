"""The process that the demo kills: it saves the model's answer, says so, and waits."""

import signal
import sys

from peerturn import Runtime, testing


def main(path: str, session_id: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the demo's to report.
    with Runtime(path) as runtime:
        claim = runtime.conversation(session_id).claim()
        assert claim
        print(claim.save_output(testing.answer(claim, "It can be undone.")).state, flush=True)
        sys.stdin.read()  # Returns if the demo dies first, so that nothing is left behind.


if __name__ == "__main__":
    main(*sys.argv[1:])
