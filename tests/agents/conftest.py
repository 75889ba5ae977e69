from support.codex_fixtures import *  # noqa: F403
