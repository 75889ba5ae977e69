"""The relay's processes, with a script in Codex's place."""

import signal
import socket
import tempfile

from peerturn.relay.codex import launch
from peerturn.relay.codex.arguments import share_out
from support.patience import until

STUBBORN = """#!/bin/sh
[ "$1" = app-server ] && exec cat
trap '' TERM
touch "$0.deaf"
exec sleep 600
"""


def test_a_ui_that_ignores_its_signal_does_not_keep_the_relay_from_ending(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "_EXIT_SECONDS", 0.1)
    program = tmp_path / "codex"
    program.write_text(STUBBORN)
    program.chmod(0o700)
    with socket.socket(socket.AF_UNIX) as listener, tempfile.TemporaryFile() as errors:
        launched = launch.Launched(str(program), share_out([]), listener, errors)
        until(program.with_suffix(".deaf").exists)
        launched.close()
    assert launched.ui.returncode == -signal.SIGKILL
