"""Checksums of stored text, which SQLite has none of. They catch accidents, and not forgeries."""

from zlib import crc32

from peerturn.persistence.sqlite.connection import damaged


def checksum(*texts: str | None) -> int:
    """Stored data depends on it, so it can never change."""
    return crc32("\0".join([text or "" for text in texts]).encode())


def is_intact(stored: object, *texts: str | None) -> bool:
    try:
        return checksum(*texts) == stored
    except TypeError:  # Damage has changed a value's type.
        return False


def require_intact(what: str, owner: object, stored: object, *texts: str | None) -> None:
    """`what` has a `{}` for `owner`, so that the message costs nothing until it is needed."""
    if not is_intact(stored, *texts):
        raise damaged(f"{what.format(owner)} does not match its checksum")
