"""Everything that is shown, in Simplified Chinese."""

from peerturn.render.chinese import commands, panel, views
from peerturn.render.chinese.lifecycle import ACTIONS, CONDITIONS, NAMES, TRIGGERS, next_step

__all__ = ["ACTIONS", "CONDITIONS", "NAMES", "PHRASES", "TRIGGERS", "next_step"]

PHRASES = views.PHRASES | commands.PHRASES | panel.PHRASES
