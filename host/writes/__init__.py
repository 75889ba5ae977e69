"""Each change to a store, in three steps: load the facts, ask the machines, store."""
