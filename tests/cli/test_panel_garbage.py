"""The panel's long searches for cycles wait until no key is being pressed."""

import subprocess
import sys

import pytest

SCRIPT = """
import gc
from peerturn.cli.panel.garbage import Collector

collector, kept = Collector(), []
assert not gc.isenabled()
collector.begin()
for _ in range(30):
    kept += ([] for _ in range(10_000))
    collector.search_if_idle()
busy = gc.get_stats()[2]["collections"]
collector.search_if_idle()
print(busy, gc.get_stats()[2]["collections"])
"""


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Its collector may work in increments.")
def test_a_full_search_is_put_off_while_the_process_is_busy():
    said = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True)
    assert said.stdout.split() == [b"0", b"1"]
