"""Which `codex` to run, where its home is, and whether it is new enough."""

import os
import re
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from peerturn.executors import codex

# The oldest that is tested. Older ones may open a thread without locking it.
LOWEST_VERSION = "0.160.1"


def find_codex(environment: Mapping[str, str] = os.environ) -> str:
    """The person's own, which understands their settings and threads, or else the SDK's."""
    if own := shutil.which("codex", path=environment.get("PATH")):
        return own
    if (bundled := find_spec("codex_cli_bin")) and bundled.origin:
        return str(Path(bundled.origin).with_name("bin") / "codex")
    raise codex.CodexFailed(
        "There is no `codex` on the PATH. Install it, for example with "
        "`npm install --global @openai/codex`."
    )


def codex_home(environment: Mapping[str, str] = os.environ) -> Path:
    return Path(environment.get("CODEX_HOME") or Path.home() / ".codex")


def socket_in(home: Path) -> Path:
    return home / "app-server-control" / "app-server-control.sock"


def has_threads() -> bool:
    """Whether Codex has been used with this home at all."""
    return (codex_home() / "sessions").is_dir() or socket_in(codex_home()).exists()


def require_version(said: str) -> None:
    """`said` is what `codex --version` prints, or the `userAgent` of an app-server."""
    found = re.search(r"\d+\.\d+\.\d+", said)
    if not found or _numbers(found[0]) < _numbers(LOWEST_VERSION):
        raise codex.CodexFailed(
            f"peerturn needs Codex {LOWEST_VERSION} or newer, and this one's version is "
            f"{found[0] if found else 'unknown'}. Update Codex, and restart any that is open."
        )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
