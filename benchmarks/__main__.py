"""Runs the benchmarks in turn, each as a process. They print the tables of docs/performance.md."""

import argparse
import subprocess
import sys
import time

from benchmarks import stores

PARTS = (
    *("codex", "relay", "acp", "mcp_start", "panel", "entry_points"),
    *("peers", "concurrency", "contention", "latency", "inputs", "scale"),
)
NEEDING_STORES = "panel", "scale"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    stores.add_keep_option(parser)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no {min(unknown)}. Choose from {', '.join(PARTS)}")

    failed = []
    for part in options.parts or PARTS:
        print(f"## python -m benchmarks.{part}\n", flush=True)
        keep = ["--keep", options.keep] if part in NEEDING_STORES else []
        started = time.monotonic()
        if subprocess.call([sys.executable, "-m", f"benchmarks.{part}", *keep]):
            failed.append(part)
        print(f"({part} took {time.monotonic() - started:.0f} s)\n", flush=True)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
