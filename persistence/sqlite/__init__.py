"""Using SQLite safely: the connection, its transactions and its locks."""
