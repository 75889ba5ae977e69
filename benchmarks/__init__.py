"""Timings. `python -m benchmarks` runs them all, and `python -m benchmarks.NAME` runs one."""
