"""The SQLite store. All SQL is here, and no rule of the lifecycle. Not a public API."""
