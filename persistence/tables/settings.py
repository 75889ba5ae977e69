"""What every process that opens the store must agree on."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from attrs import astuple

from peerturn.machines.errors import InvalidInput
from peerturn.machines.values.limits import Limits
from peerturn.persistence.sqlite.connection import Connection, Row, damaged

_limits = lru_cache(maxsize=8)(Limits)


class Settings:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def runtime_id(self) -> str:
        return str(self._read("runtime_id")[0])

    def limits(self) -> Limits:
        try:
            return _limits(*self._read("queued_peer_turns, revisions, output_bytes"))
        except InvalidInput:
            raise damaged("its limits cannot be read") from None

    def set_limits(self, limits: Limits) -> None:
        self._write("queued_peer_turns = ?, revisions = ?, output_bytes = ?", *astuple(limits))

    def executors(self) -> tuple[str, ...]:
        try:
            return tuple(json.loads(self._read("executors")[0]))
        except (TypeError, ValueError):
            raise damaged("its list of executors cannot be read") from None

    def set_executors(self, executors: Sequence[str]) -> None:
        self._write("executors = ?", json.dumps(executors))

    def pruned_through(self) -> int:
        """The journal is whole after this seq."""
        return int(self._read("pruned_through")[0])

    def note_pruned(self, seq: int) -> None:
        self._write("pruned_through = max(pruned_through, ?)", seq)

    def note_erasure(self) -> None:
        self._write("erasures = erasures + 1")

    def unscrubbed_erasure(self) -> int | None:
        """The number of the last erasure, if the store's files may still hold its text."""
        erasures, scrubbed = self._read("erasures, scrubbed")
        return erasures if erasures != scrubbed else None

    def note_scrubbed(self, erasure: int) -> None:
        self._write("scrubbed = max(scrubbed, ?)", erasure)

    def _read(self, columns: str) -> Row:
        for row in self._db.settled_rows(f"SELECT {columns} FROM peerturn_settings"):
            return row
        raise damaged("its settings are missing")

    def _write(self, assignments: str, *values: Any) -> None:
        self._db.write(f"UPDATE peerturn_settings SET {assignments}", values)
