"""Checksums of stored text, which SQLite has none of. They catch accidents, and not forgeries."""

from zlib import crc32

from peerturn.machines.errors import DAMAGED, Damaged
from peerturn.persistence.sqlite.connection import damaged

_MATCHES_NOTHING = -1


def checksum(*texts: str | None) -> int:
    """Stored data depends on it, so it can never change."""
    return crc32("\0".join([text or "" for text in texts]).encode())


def new_checksum(*texts: str | None) -> int:
    """For a row that is written again. What was read as damaged stays so."""
    return _MATCHES_NOTHING if any(text is DAMAGED for text in texts) else checksum(*texts)


def is_intact(stored: object, *texts: str | None) -> bool:
    try:
        return checksum(*texts) == stored
    except TypeError:  # Damage has changed a value's type.
        return False


def shown(stored: object, text: str, *beside: str | None) -> str:
    """A text whose row is needed without it, to list it or end it. `beside` share its checksum."""
    return text if is_intact(stored, text, *beside) else DAMAGED


def require_intact(what: str, owner: object, stored: object, *texts: str | None) -> None:
    """`what` has a `{}` for `owner`, so that the message costs nothing until it is needed."""
    if not is_intact(stored, *texts):
        raise _mismatch(what, owner)


def require_whole(what: str, owner: object, text: str | None) -> None:
    """`require_intact`, for a text that has been through `shown`."""
    if text is DAMAGED:
        raise _mismatch(what, owner)


def _mismatch(what: str, owner: object) -> Damaged:
    return damaged(f"{what.format(owner)} does not match its checksum")
