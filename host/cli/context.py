"""What every command starts from: the store that the user means."""

import os
from pathlib import Path
from typing import Literal

from attrs import frozen

from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import InvalidInput, StoreError
from peerturn.persistence.sqlite.connection import MEMORY


@frozen(eq=False, repr=False)
class Options:
    """The group's options. A command gets them with `@click.pass_obj`."""

    db: str | None
    db_was_typed: bool = False
    """It came from `--db`, so a command that we suggest has to repeat it."""

    @property
    def path(self) -> Path:
        if self.db is not None:
            path = Path(os.path.expanduser(self.db))
            if str(path) == MEMORY:
                raise InvalidInput(
                    "A store in memory would end with the command. Name a file, or leave --db out."
                )
            return path
        import platformdirs  # Late, since it is needed only without --db.

        return platformdirs.user_data_path("peerturn", appauthor=False) / "peerturn.db"

    def open(self, access: Literal["read", "write", "create"]) -> Runtime:
        """Only `create` makes a store, so that a mistyped path is an error and not a new file."""
        if access == "write":
            Runtime(self.path, readonly=True).close()
        elif access == "create" and self.db is None:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise StoreError(
                    f"Cannot create {self.path.parent}: {error.strerror}. Name a store with --db."
                ) from error
        return Runtime(self.path, readonly=access == "read")
