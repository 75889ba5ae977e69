"""Codex's configuration as `-c` and `--profile` give it. Its server takes no profile."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from peerturn.executors.codex.program import codex_home
from peerturn.executors.codex.protocol import Json

PERMISSION_KEYS = {
    "approval_policy": "approvalPolicy",
    "approvals_reviewer": "approvalsReviewer",
    "default_permissions": "permissions",
    "sandbox_mode": "sandbox",
}
"""With the parameter of a thread that each one sets."""

_FALLBACKS = ("approval_policy", "sandbox_mode")
_NO_SECRETS = ("name", "base_url", "env_key", "requires_openai_auth", "wire_api")
_PATH_KEYS = ("_dir", "_file", "_json")


def read_profile(name: str) -> Json:
    """Empty if it cannot be read. The UI reads it too, and says what is wrong in Codex's words."""
    home = codex_home().absolute()
    try:
        profile = tomllib.loads((home / f"{name}.config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return _anchored(profile, home)


def parse_value(typed: str) -> object:
    """As Codex reads the value of `-c`: as TOML, or else as it stands."""
    try:
        return tomllib.loads(f"value = {typed}")["value"]
    except ValueError:
        return typed


def for_the_server(profile: Json) -> Iterator[str]:
    """The provider, which decides whether a login is needed, and the permissions to fall back on.

    Other users can read a process's arguments, so all the rest goes with each thread instead.
    """
    provider = profile.get("model_provider")
    described = _table(_table(profile, "model_providers"), str(provider))
    settings = {f"model_providers.{provider}.{key}": described.get(key) for key in _NO_SECRETS}
    settings |= {key: profile.get(key) for key in ("model_provider", *_FALLBACKS)}
    for key, value in settings.items():
        if isinstance(value, str | bool):
            yield f"--config={key}={json.dumps(value, ensure_ascii=False)}"


def merged(lower: Json, upper: Json) -> Json:
    tables = (key for key in upper if all(isinstance(it.get(key), dict) for it in (lower, upper)))
    return lower | upper | {key: merged(lower[key], upper[key]) for key in tables}


def _table(within: Json, key: str) -> Json:
    """Empty if it is something else, of which the UI complains."""
    return found if isinstance(found := within.get(key), dict) else {}


def _anchored(profile: Json, home: Path) -> Json:
    """A relative path in a file of Codex's starts from that file's folder."""
    paths = (key for key in profile if key.endswith(_PATH_KEYS) and isinstance(profile[key], str))
    return profile | {key: str(home / os.path.expanduser(profile[key])) for key in paths}
