"""The `peerturn` command."""

from peerturn.cli.app import main

__all__ = ["main"]
