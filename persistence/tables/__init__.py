"""The queries, one file for each group of tables."""
