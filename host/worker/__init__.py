"""The execution loop, and the executor that it calls."""
