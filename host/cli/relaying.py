"""What `peerturn codex` and `peerturn acp` both start from."""

from functools import partial

from peerturn.cli.context import Options
from peerturn.relay.store import PATIENCE_SECONDS, LazyStore


def lazy_store(options: Options) -> LazyStore:
    # The person runs a suggested command elsewhere, perhaps without this folder or PEERTURN_DB.
    named = () if options.db is None else ("--db", str(options.path.absolute()))
    return LazyStore(
        partial(options.open, "create", busy_timeout=PATIENCE_SECONDS), ("peerturn", *named)
    )
