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
    from peerturn.persistence.store import Store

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

    def read(self) -> "closing[Store]":
        """The store alone and read-only, which spares an overview the import of all `Runtime`."""
        from peerturn.cli.upgrading import upgrade_in_view
        from peerturn.persistence.store import open_store

        upgrade_in_view(self.path, _BUSY_SECONDS)
        return closing(open_store(str(self.path), _BUSY_SECONDS, readonly=True))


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
