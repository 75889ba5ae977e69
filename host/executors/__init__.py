"""Ready-made executors: `peerturn.executors.command` and `peerturn.executors.codex`."""
