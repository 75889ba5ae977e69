"""Timings. Each module is run as `python -m benchmarks.NAME`."""
