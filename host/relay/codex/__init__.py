"""`peerturn codex`: a relay between Codex's own UI and an app server of its own."""
