"""Bringing a store from an earlier release up to date, where its user can see that happen."""

import logging
import sys
from pathlib import Path

from peerturn.persistence.store import upgrade

logger = logging.getLogger("peerturn")


def upgrade_in_view(path: Path, busy_timeout: float) -> None:
    """It raises where there is no store, and says nothing unless the upgrade takes a while."""
    level, progress = logger.level, logging.StreamHandler(sys.stderr)
    logger.addHandler(progress)
    logger.setLevel(logging.INFO)
    try:
        upgrade(str(path), busy_timeout)
    finally:
        logger.removeHandler(progress)
        logger.setLevel(level)
