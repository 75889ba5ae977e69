"""Keeps a search that goes page by page from going round for ever in a damaged file."""

from typing import TypeVar

from peerturn.persistence.sqlite.connection import damaged

Key = TypeVar("Key", int, str)


def onward(last: Key, reached: Key, *, descending: bool = False) -> Key:
    """Where the next page starts. SQLite trusts the order of its trees, so it is checked here."""
    if type(reached) is type(last) and (last > reached if descending else last < reached):
        return reached
    raise damaged("its rows are out of order")
