"""What `peerturn codex` and `peerturn acp` both start from."""

from functools import partial

from peerturn.cli.arguments import command_from_elsewhere
from peerturn.cli.context import Options
from peerturn.relay.store import PATIENCE_SECONDS, LazyStore


def lazy_store(options: Options) -> LazyStore:
    opener = partial(options.open, "create", busy_timeout=PATIENCE_SECONDS)
    return LazyStore(opener, command_from_elsewhere(options))
