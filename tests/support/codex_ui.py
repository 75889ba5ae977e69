"""A terminal program in tmux, used as a person uses Codex's UI."""

import shlex
import subprocess
import time
from itertools import count

from support.patience import PATIENCE

# Codex takes an Enter that follows text sooner than this for part of a paste.
_PASTE_SECONDS = 0.2
_names = count()


class Terminal:
    def __init__(self, command, folder, *, width=100, height=40):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-L", f"ui-{next(_names)}"]
        self._run(
            *("set", "-g", "remain-on-exit", "on", ";", "set", "-s", "escape-time", "0", ";"),
            *("new-session", "-d", "-x", width, "-y", height, "-c", folder),
            f"exec {shlex.join(map(str, command))}",
        )

    def screen(self):
        """What it shows, after what has scrolled away, with no blank lines."""
        lines = self._run("capture-pane", "-pJ", "-S", "-").splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip())

    def picture(self):
        """Every cell of the visible screen, with its colours."""
        return self._run("capture-pane", "-peN")

    def wait_for(self, text, times=1):
        return self.wait_until(lambda screen: screen.count(text) >= times, repr(text))

    def wait_until(self, condition, what="that"):
        deadline = time.monotonic() + PATIENCE
        while not condition(screen := self.screen()):
            assert time.monotonic() < deadline, f"The screen never showed {what}:\n{screen}"
            time.sleep(0.05)
        return screen

    def type(self, text):
        """Leaves it in the composer."""
        before = self.screen().count(text[-20:])
        self._run("send-keys", "-l", "--", text)
        self.wait_for(text[-20:], before + 1)
        time.sleep(_PASTE_SECONDS)

    def press(self, *keys):
        """By tmux's names: Enter, Tab, Escape, C-c, y."""
        self._run("send-keys", *keys)

    def say(self, text, key="Enter"):
        self.type(text)
        self.press(key)

    @property
    def pid(self):
        return int(self._run("display", "-p", "#{pane_pid}"))

    @property
    def has_ended(self):
        return self._run("display", "-p", "#{pane_dead}").strip() == "1"

    def close(self):
        self._run("kill-server")

    def _run(self, *arguments):
        return subprocess.check_output([*self._tmux, *map(str, arguments)], text=True)
