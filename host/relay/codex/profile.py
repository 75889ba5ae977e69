"""`--profile`, which Codex's server does not take."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from peerturn.executors.codex.program import codex_home
from peerturn.executors.codex.protocol import Json

_NO_SECRETS = ("name", "base_url", "env_key", "requires_openai_auth", "wire_api")
_PATH_KEYS = ("_dir", "_file", "_json")


def read(name: str) -> Json:
    """Empty if it cannot be read. The UI reads it too, and says what is wrong in Codex's words."""
    home = codex_home().absolute()
    try:
        profile = tomllib.loads((home / f"{name}.config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return _anchored(profile, home)


def provider_arguments(profile: Json) -> Iterator[str]:
    """The server must know the provider, to tell the UI whether a login is needed.

    Other users can read a process's arguments, so all the rest goes with each thread instead.
    """
    if provider := profile.get("model_provider"):
        yield f"--config=model_provider={json.dumps(provider)}"
        described = profile.get("model_providers", {}).get(provider, {})
        for key in filter(described.__contains__, _NO_SECRETS):
            yield f"--config=model_providers.{provider}.{key}={json.dumps(described[key])}"


def merged(lower: Json, upper: Json) -> Json:
    tables = (key for key in upper if all(isinstance(it.get(key), dict) for it in (lower, upper)))
    return lower | upper | {key: merged(lower[key], upper[key]) for key in tables}


def _anchored(profile: Json, home: Path) -> Json:
    """A relative path in a file of Codex's starts from that file's folder."""
    paths = (key for key in profile if key.endswith(_PATH_KEYS) and isinstance(profile[key], str))
    return profile | {key: str(home / os.path.expanduser(profile[key])) for key in paths}
