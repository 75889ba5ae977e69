"""What every command starts from: the store that the user means.

The library is imported when it is first used, so that a command can start a program before that.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import peerturn

if TYPE_CHECKING:
    from peerturn.handles.runtime import Runtime
    from peerturn.persistence.readable import ReadableStore

_BUSY_SECONDS = 10.0


class Options(NamedTuple):
    """The group's options. A command gets them with `@click.pass_obj`."""

    db: str | None
    db_was_typed: bool = False
    """It came from `--db`, so a command that we suggest has to repeat it."""

    @property
    def path(self) -> Path:
        if self.db is not None:
            path = Path(os.path.expanduser(self.db))
            if str(path) == ":memory:":
                raise peerturn.InvalidInput(
                    "A store in memory would end with the command. Name a file, or leave --db out."
                )
            return path
        import platformdirs  # Late, since it is needed only without --db.

        return platformdirs.user_data_path("peerturn", appauthor=False) / "peerturn.db"

    @property
    def typed_db(self) -> str | None:
        """The store, if a suggested command has to name it."""
        return str(self.path) if self.db_was_typed else None

    def open(
        self, access: Literal["read", "write", "create"], *, busy_timeout: float = _BUSY_SECONDS
    ) -> "Runtime":
        """Only `create` makes a store, so that a mistyped path is an error and not a new file."""
        from peerturn.cli.upgrading import upgrade_in_view
        from peerturn.handles.runtime import Runtime
        from peerturn.machines.errors import StoreError

        if access != "create":
            upgrade_in_view(self.path, busy_timeout)
        elif os.path.exists(self.path):
            with suppress(StoreError):  # It may be a file that is yet to become a store.
                upgrade_in_view(self.path, busy_timeout)
        elif self.db is None:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise StoreError(
                    f"Cannot create {self.path.parent}: {error.strerror}. Name a store with --db."
                ) from error
        return Runtime(self.path, readonly=access == "read", busy_timeout=busy_timeout)

    def read(self) -> "closing[ReadableStore]":
        """For an overview, which on `Listing` alone is spared the import of all that writes."""
        from peerturn.persistence.readable import ReadableStore

        store = ReadableStore(str(self.path), busy_timeout=_BUSY_SECONDS)
        if not store.was_current:
            from peerturn.cli.upgrading import upgrade_in_view

            store.close()
            upgrade_in_view(self.path, _BUSY_SECONDS)
            store = ReadableStore(str(self.path), busy_timeout=_BUSY_SECONDS)
        return closing(store)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turns an import that fails into the command that installs what it needs."""
    try:
        yield
    except ImportError as error:
        raise peerturn.UsageError(
            f"This command needs the {extra} extra ({error.msg}). "
            "Install peerturn again with it. From a checkout, that is "
            'pipx install --force ".[all]", or in an environment of your own, '
            f'pip install ".[{extra}]"'
        ) from None
